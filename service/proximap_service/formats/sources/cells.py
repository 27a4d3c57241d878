"""What a cell, or a run of cells, looks like."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence

MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "-", "–", "—", ".", "?"])
GROUPING = " \xa0\u202f\u2009'’"
NUMBER = re.compile(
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
    """Whether it is one under either decimal mark."""
    return NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def is_whole(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < 20


def is_quantity(cell: str) -> bool:
    return is_number(cell) and not (cell[0] == "0" and zero_padded([cell]))


def mostly_words(cells: Sequence[str]) -> bool:
    """Whether they are names, some of which may look like numbers, and not numbers with a typo."""
    return sum(map(is_word, cells)) > sum(map(is_quantity, cells))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether they are 0, 1, 2, … or 1, 2, 3, …, as the default names of pandas and R are."""
    start = int(bool(cells) and cells[0] == "1")
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def zero_padded(cells: Sequence[str]) -> bool:
    """Whether they are codes such as 007, which nobody writes for a quantity."""
    is_even = all(is_whole(cell) and len(cell) == len(cells[0]) for cell in cells)
    return is_even and any(cell[0] == "0" and cell.strip("0") for cell in cells)


def rough(cell: str) -> float:
    """A value that is good enough to tell layouts apart before the decimal mark is known; else NaN."""
    try:
        return float(cell.replace(",", "" if "." in cell else "."))
    except ValueError:
        return float("nan")


def is_mirrored(corner: list[list[str]]) -> bool:
    """Whether the rows are symmetric with a constant diagonal, as the start of a distance matrix is."""
    is_symmetric = corner == list(map(list, zip(*corner, strict=False)))
    return is_symmetric and len({cells[row] for row, cells in enumerate(corner)}) == 1


def plain(name: str) -> str:
    """A name without what R's `make.names`, or a typist, changes in a header."""
    return re.sub(r"^x(?=[\W\d_])|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def filled_width(cells: Sequence[str]) -> int:
    """How many there are without the empty ones at the end."""
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def in_quotes(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


def joined(cells: Sequence[str], delimiter: str) -> str:
    """As a line of CSV."""
    csv.writer(line := io.StringIO(), delimiter=delimiter).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
