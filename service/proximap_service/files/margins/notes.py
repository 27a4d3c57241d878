"""Notes and totals below a table. A line that could be a row, even a damaged one, is never taken for one."""

import re
from collections.abc import Iterator
from copy import copy
from functools import partial
from itertools import pairwise, takewhile

import numpy as np

from proximap_service.files.margins.summaries import statistic_named, summarises
from proximap_service.files.matrices.names import plain
from proximap_service.files.text.cells import is_number, is_word, rough
from proximap_service.files.text.lines import EMPTY, Block
from proximap_service.files.text.sheet import NOTE_LINES, Line, Sheet

NOTE_CHARACTERS = 1000
CONTEXT_LINES = 3  # A row of totals, and the two rows that show a triangle's direction.
MARKER = re.compile(r"[*†‡©(\[]|[a-z]\.\s|[^\d:=]{1,40}(?::(?:\s|$)|\s?=)", re.IGNORECASE)


def without_notes(sheet: Sheet) -> Sheet:
    text = sheet.text.filtered(partial(_cut_notes, sheet))
    if sheet.is_whole:
        return sheet.with_text(text) if _count_notes(sheet, sheet.head) else sheet
    if _may_be_note(sheet, sheet.head, len(sheet.head) - 1):
        return sheet.with_text(text)
    trimmed = copy(sheet)
    trimmed.text = text
    return trimmed


def _cut_notes(sheet: Sheet, blocks: Iterator[Block]) -> Iterator[Block]:
    """Holds back the last few lines, until it is known whether the file ends with them."""
    numbers: list[int] = []
    lines: list[str] = []
    for block in blocks:
        numbers, lines = numbers + block.numbers, lines + block.lines
        short = takewhile(
            lambda line: len(line.rstrip(EMPTY)) < NOTE_CHARACTERS, lines[: -NOTE_LINES - 1 : -1]
        )
        if (free := len(lines) - len(list(short)) - CONTEXT_LINES) > 0:
            yield Block(numbers[:free], lines[:free])
            numbers, lines = numbers[free:], lines[free:]
    end = len(lines) - _count_notes(sheet, list(map(sheet.line, numbers, lines)))
    for number, line in zip(numbers[end:], lines[end:], strict=True):
        sheet.text.pass_over(number, line)
    if end:
        yield Block(numbers[:end], lines[:end])


def _count_notes(sheet: Sheet, tail: list[Line]) -> int:
    first = len(tail)
    while first > 1 and _may_be_note(sheet, tail, first - 1):
        first -= 1
    while first < len(tail) and _may_be_row(sheet, tail, first):
        first += 1
    return len(tail) - first if any(any(line.numeric) for line in tail[:first]) else 0


def _may_be_note(sheet: Sheet, tail: list[Line], index: int) -> bool:
    line = tail[index]
    if _is_summary(sheet, line):
        return True
    if sum(line.numeric) > len(line.numeric) / 2 and len(line.numeric) > 5:
        return False
    words = [word for cell in line.cells[: line.width] for word in cell.split()]
    numbers = sum(map(is_number, words))
    if sheet.is_like_a_row(line) or not any(map(is_word, words)) or 2 * numbers > len(words):
        return False
    if _is_marked(sheet, line) or (sum(line.numeric) < 2 and _is_set_apart(sheet, tail, index)):
        return True
    may_have_slips = line.width == sheet.typical.width and (any(line.numeric) or line.width < 4)
    return not may_have_slips and (_is_prose(sheet, line) or _is_bare(sheet, line))


def _may_be_row(sheet: Sheet, tail: list[Line], index: int) -> bool:
    """For the line under the last sure row. It may be a triangle's end, or an object with no values."""
    line, above = tail[index], tail[max(0, index - 2) : index]
    (label, values), rows = _label_and_values(sheet, line), [_label_and_values(sheet, row) for row in above]
    is_summary = _is_summary(sheet, line)
    header = next((line for line in sheet.head[:8] if _names(sheet, line, rows[-1][0])), None)
    if header and sheet.options.input == "distances":
        return _names(sheet, header, label)
    counts = [len(row) for _, row in rows] + [len(values)]
    if is_summary and values and (values[-1] == 0 or values[-1:] == rows[-1][1][-2:-1]):
        return True  # It ends on the diagonal.
    steps = {after - before for before, after in pairwise(counts)}
    is_upper_end = (
        counts[-1] == 0 and rows[-1][1][:1] in ([0], [1], [100]) and rows[0][1][:1] == rows[-1][1][:1]
    )
    if steps in ({1}, {-1}) and rows[-1][0] and not is_upper_end and not _is_marked(sheet, line):
        return True
    if is_summary or _is_marked(sheet, line) or _is_prose(sheet, line) or _is_set_apart(sheet, tail, index):
        return False
    # A word or two may be what is left of a row, unless the matrix above would show the loss.
    is_matrix = sheet.options.input == "distances" and max(counts) > 1
    return not (is_matrix and (counts[0] >= counts[-2] or not is_word(above[-1].cells[0])))


def _is_summary(sheet: Sheet, line: Line) -> bool:
    """Rows of features that are complete are left to their reader, which can check the arithmetic."""
    name = next(filter(None, line.cells), "")
    if sheet.options.input == "points":
        return statistic_named(name) is not None and len(line.cells) < sheet.typical.width
    if statistic_named(name) is not None:
        is_pair = line.width > 2 and is_word(line.cells[1]) and statistic_named(line.cells[1]) is None
        return not is_pair and (line.width != 3 or sum(sheet.typical.numeric) > 1 or not line.cells[1])
    return _adds_up_a_square(sheet, line)


def _adds_up_a_square(sheet: Sheet, line: Line) -> bool:
    """In a symmetric matrix, the sums of the first columns are those of the first rows."""
    rows = [row for row in sheet.head[: sheet.start + 4] if row.number < line.number][-3:]
    lead = int(not line.numeric[:1] or not line.numeric[0])
    if len(rows) < 3 or line.width < lead + 4 or any(row.width != line.width for row in rows):
        return False
    offset = next((at for at, cell in enumerate(rows[0].cells[lead : lead + 4]) if rough(cell) == 0), None)
    if offset is None:
        return False
    claimed = np.array(list(map(rough, line.cells[lead + offset : lead + offset + 3])))
    table = np.array([list(map(rough, row.cells[lead : row.width])) for row in rows[: len(claimed)]])
    return summarises("", claimed, table.T)


def _is_marked(sheet: Sheet, line: Line) -> bool:
    return MARKER.match(line.text.lstrip(EMPTY)) is not None and not MARKER.match(sheet.typical.text)


def _is_prose(sheet: Sheet, line: Line) -> bool:
    """Three words or more, in one cell unless the delimiter is part of the sentence."""
    words = " ".join(line.cells).split()
    mark = sheet.delimiter.strip(" ") + " "
    is_one_text = line.width == 1 or mark == " " or (mark in line.text and mark not in sheet.typical.text)
    return is_one_text and sum(map(is_word, words)) > max(2, len(words) // 2)


def _is_bare(sheet: Sheet, line: Line) -> bool:
    return not any(line.numeric) and (line.width == 1 or sheet.delimiter == " ")


def _is_set_apart(sheet: Sheet, tail: list[Line], index: int) -> bool:
    """Whether an empty line comes between it and the last row of numbers, in a single-spaced file."""
    spacing = min((after.number - line.number for line, after in pairwise(sheet.head)), default=1)
    for before, line in reversed(list(pairwise(tail[: index + 1]))):
        if line.number - before.number - before.text.count("\n") > spacing:
            return True
        if sum(before.numeric) > 1 or sheet.is_like_a_row(before):
            break
    return False


def _label_and_values(sheet: Sheet, line: Line) -> tuple[str, list[float]]:
    label, rest = sheet.label_and_rest(line.number, line.text)
    cells = sheet.line(line.number, rest).cells if rest.strip() else []
    return label, [rough(cell) for cell in cells if cell and not is_word(cell)]


def _names(sheet: Sheet, line: Line, label: str) -> bool:
    """Whether the line is a header that has this label."""
    if not is_word(label) or line.width < 3 or any(line.numeric[1:]) or line.cells[0] == label:
        return False
    names = set(map(plain, line.cells))
    return plain(label) in names or (sheet.delimiter == " " and set(map(plain, label.split())) <= names)
