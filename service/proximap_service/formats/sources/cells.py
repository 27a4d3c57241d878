"""What a cell, or a run of cells, looks like."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence

Cell = str | float  # A number is a float only if it was stored as one.

NUMBER, WORD, GAP, BLANK = "nw- "  # The kinds of cells.
MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "-", "–", "—", ".", "?"])
# Fewer than among numbers, since `None`, `-` and `Na` are categories too.
NO_CATEGORY = frozenset(["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"])
LINEAGE = re.compile(r"taxon(?:omy)?|(?:consensus ?)?lineage", re.IGNORECASE)  # The name of such a column.
ERRORS = frozenset(
    ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"]
)
GROUPING = " \xa0\u202f\u2009'’"
NUMBER_PATTERN = re.compile(
    rf"[-+−]?(?:(?:\d++[.,]?\d*+|[.,]\d++)(?:e[-+]?\d++)?"
    rf"|[1-9]\d{{0,2}}([.,{GROUPING}])\d{{3}}(?:\1\d{{3}})*+(?:(?!\1)[.,]\d*+)?|inf|infinity)",
    re.ASCII | re.IGNORECASE,
)
# The names of a column of remarks.
REMARKS = re.compile(
    r"(?:remark|comment|note|footnote|annotation|remarque|commentaire|nota|comentario)s?"
    r"|(?:bemerkung|anmerkung)(?:en)?|kommentare?|observaciones",
    re.IGNORECASE,
)


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return NUMBER_PATTERN.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Tell whether a cell is a number, or a spreadsheet's error that stands where one should."""
    return NUMBER_PATTERN.fullmatch(cell) is not None or cell in ERRORS


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and not is_value(cell) and not is_missing(cell)


def kind_of(cell: str) -> str:
    """Return one of `NUMBER`, `WORD`, `GAP` and `BLANK`."""
    if NUMBER_PATTERN.fullmatch(cell) or cell in ERRORS:
        return NUMBER
    return BLANK if not cell else GAP if cell.lower() in MISSING else WORD


def shown(cell: Cell) -> str:
    """Return a cell as text. A whole number has no `.0`, since it may be a label."""
    if isinstance(cell, str):
        return cell.strip()
    return repr(cell).removesuffix(".0") if cell == cell else "NA"


def is_whole(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < 20


def is_quantity(cell: str) -> bool:
    return is_number(cell) and not (cell[0] == "0" and zero_padded([cell]))


def mostly_words(cells: Sequence[str]) -> bool:
    """Tell whether the cells are names, some of which may look like numbers, and not numbers with a typo."""
    numbers = list(filter(NUMBER_PATTERN.fullmatch, cells))
    if len(numbers) == len(cells):
        return False
    others = set(cells).difference(numbers)
    non_words = {cell for cell in others if cell.lower() in MISSING or cell in ERRORS}
    codes = sum(zero_padded([cell]) for cell in numbers if cell[0] == "0")
    return len(cells) - len(numbers) - sum(map(non_words.__contains__, cells)) > len(numbers) - codes


def counts_up(cells: Sequence[str]) -> bool:
    """Tell whether the cells are 0, 1, 2, … or 1, 2, 3, …, as the default names of pandas and R are."""
    start = int(bool(cells) and cells[0] == "1")
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def zero_padded(cells: Sequence[str]) -> bool:
    """Tell whether the cells are codes such as 007, which nobody writes for a quantity."""
    is_even = all(is_whole(cell) and len(cell) == len(cells[0]) for cell in cells)
    return is_even and any(cell[0] == "0" and cell.strip("0") for cell in cells)


def rough(cell: str) -> float:
    """Return a value that is good enough to tell layouts apart before the decimal mark is known; else NaN."""
    try:
        return float(cell.replace(",", "" if "." in cell else "."))
    except ValueError:
        return float("nan")


def is_mirrored(corner: list[list[str]]) -> bool:
    """Tell whether the rows are symmetric with a constant diagonal, as the start of a distance matrix is."""
    is_symmetric = corner == list(map(list, zip(*corner, strict=False)))
    return is_symmetric and len({cells[row] for row, cells in enumerate(corner)}) == 1


def plain(name: str) -> str:
    """Return a name without what R's `make.names`, or a typist, changes in a header."""
    return re.sub(r"^x(?=[\W\d_])|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def filled_width(cells: Sequence[str]) -> int:
    """Count the cells, without the empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def in_quotes(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


def split_lines(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    """Return the cells of each line, as CSV has them. A space stands for any run of spaces and tabs."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
