"""Which character parts the cells of a text."""

import csv
import re
from collections import Counter

from proximap.errors import InputError, quoted
from proximap_service.formats.options import DELIMITERS, FileOptions
from proximap_service.formats.sources.cells import filled_width, is_number, split_lines
from proximap_service.formats.sources.lines import COMMENT

QUOTED = re.compile(r'"(?:[^"]|"")*+"')
DIGIT = re.compile(r"\d")
UNSPLIT_NUMBERS = re.compile(r"[\d.,]++[;|\s]++[\d.,;|\s]++")
SPACED_PAIR = re.compile(r"\S++ ++\S++ ++\d++")  # What "a b 0,5" has before its comma.
ANY_DELIMITER = re.compile(r"[,;|\s]+")
LINES, LINE_CHARACTERS = 8, 3000


def delimiter_of(lines: list[str]) -> str:
    """Return the delimiter that splits most lines cleanly. Spaces also occur in names, so they count half."""
    plain = [line for line in lines if not COMMENT.match(line)] or lines
    with_digits = list(filter(DIGIT.search, plain))
    rows = with_digits if 4 * len(with_digits) >= len(plain) else plain
    rows = [line[:LINE_CHARACTERS].replace("\n", " ") for line in rows[-LINES:]]
    rows = [QUOTED.sub(lambda cell: cell[0] if is_number(cell[0][1:-1]) else '"text"', row) for row in rows]
    present = [each for each in DELIMITERS.values() if any(each in row for row in rows)]
    if len(present) < 2:
        return (*present, ",")[0]
    scores = {each: _clean_lines(rows, each) for each in present}
    return max(present, key=lambda each: scores[each] / 2 + 0.1 if each == " " else scores[each])


def is_one_column(lines: list[str], options: FileOptions) -> bool:
    """Tell whether each line is one number with a decimal comma, which looks just like two whole numbers.

    Only `decimal` settles that. Without it, a file is refused if one of its lines has no second cell.
    """
    filled = [line.strip() for line in lines if line.strip() and not COMMENT.match(line)]
    cut = [line for line in filled if "," in line]
    if not cut or not all(line.count(",") == 1 and is_number(line) for line in cut):
        return False
    if options.decimal is None and 3 <= len(cut) < len(filled):  # Fewer may be a small matrix.
        raise InputError(
            f"A line such as {quoted(cut[0])} could be one number with a decimal comma, or two whole "
            "numbers. Pass decimal=comma for the first, or delimiter=comma for the second.",
            field="decimal",
        )
    return options.decimal == "comma"


def _clean_lines(lines: list[str], delimiter: str) -> int:
    """Count the lines that have a number standing alone or the usual width, less those left half split."""
    try:
        rows = [list(map(str.strip, split_lines([line], delimiter)[0])) or [""] for line in lines]
    except csv.Error:
        return 0
    widths, total = Counter(map(len, rows)), 0
    for row in rows:
        cells, last = row[:6] + row[6:][-2:], row[filled_width(row) - 1]
        # A label may be "10, 20", but a comma cuts "1;2,5" into "1;2" and "5".
        unsplit = filter(UNSPLIT_NUMBERS.fullmatch, cells if delimiter == "," else cells[len(row) > 2 :])
        is_cut_decimal = delimiter == "," and len(row) == 2 and SPACED_PAIR.fullmatch(row[0])
        ends_unsplit = not is_number(last) and sum(map(is_number, ANY_DELIMITER.split(last)[-2:])) > 1
        if any(delimiter == "," or not is_number(cell) for cell in unsplit):
            total -= 1
        elif len(row) > 1 and not is_cut_decimal and not ends_unsplit:
            # A tab is no part of any text, so it needs no other sign.
            total += any(map(is_number, cells)) or delimiter == "\t" or 2 * widths[len(row)] > len(rows)
    return total
