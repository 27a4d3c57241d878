"""Notes and totals below a table. A line that could be a row, even a damaged one, is never taken for one."""

import re
from collections.abc import Iterator
from copy import copy
from functools import partial
from itertools import pairwise, takewhile

import numpy as np

from proximap_service.formats.margins.summaries import statistic_named, summarises
from proximap_service.formats.sources.block import EMPTY, Block
from proximap_service.formats.sources.cells import is_missing, is_number, is_word, plain, rough
from proximap_service.formats.text.sheet import NOTE_LINES, PATTERN_CELLS, Line, Sheet

NOTE_CHARACTERS = 1000
CONTEXT_LINES = 3  # A row of totals, and the two rows that show a triangle's direction.
HEADER_LINES = 8
LETTERS = re.compile(r"\W*+[^\W\d]\D*")
MARKER = re.compile(r"[*†‡©(\[]|[a-z]\.\s|[^\d:=]{1,40}(?::(?:\s|$)|\s?=)", re.IGNORECASE)


def without_notes(sheet: Sheet) -> Sheet:
    if sheet.text.stored:  # Typed columns have no room for notes.
        return sheet
    text = sheet.text.filtered(partial(_cut_notes, sheet))
    if sheet.is_whole:
        return sheet.with_text(text) if _count_notes(sheet, sheet.head) else sheet
    if not _is_surely_a_row(sheet, sheet.head[-1]):
        return sheet.with_text(text)
    trimmed = copy(sheet)
    trimmed.text = text
    return trimmed


def _cut_notes(sheet: Sheet, blocks: Iterator[Block]) -> Iterator[Block]:
    """Holds back the last lines, until it is known whether the file ends with them."""
    held = Block([], [])
    for block in blocks:
        if len(block.lines) > NOTE_LINES + CONTEXT_LINES:
            ready, held = held, block
        else:
            ready, held = _split_off_tail(Block([*held.numbers, *block.numbers], [*held.lines, *block.lines]))
        if ready.lines:
            yield ready
    ready, (numbers, lines) = _split_off_tail(held)
    end = len(lines)
    if lines and not _is_surely_a_row(sheet, sheet.line(numbers[-1], lines[-1])):
        end -= _count_notes(sheet, list(map(sheet.line, numbers, lines)))
    for number, line in zip(numbers[end:], lines[end:], strict=True):
        sheet.text.pass_over(number, line)
    if end:
        yield Block([*ready.numbers, *numbers[:end]], [*ready.lines, *lines[:end]])


def _split_off_tail(block: Block) -> tuple[Block, Block]:
    """The tail has the last lines that are short enough for notes, and a few more."""
    last = block.lines[: -NOTE_LINES - 1 : -1]
    short = list(takewhile(lambda line: len(line.rstrip(EMPTY)) < NOTE_CHARACTERS, last))
    at = max(0, len(block.lines) - len(short) - CONTEXT_LINES)
    return Block(block.numbers[:at], block.lines[:at]), Block(block.numbers[at:], block.lines[at:])


def _count_notes(sheet: Sheet, tail: list[Line]) -> int:
    first = len(tail)
    while first > 1 and _may_be_note(sheet, tail, first - 1):
        first -= 1
    while first < len(tail) and _may_be_row(sheet, tail, first):
        first += 1
    return len(tail) - first if any(any(line.numeric) for line in tail[:first]) else 0


def _is_surely_a_row(sheet: Sheet, line: Line) -> bool:
    is_numbers = 2 * sum(line.numeric) > len(line.numeric) > 5
    return (is_numbers or sheet.is_like_a_row(line)) and not _is_summary(sheet, line)


def _may_be_note(sheet: Sheet, tail: list[Line], index: int) -> bool:
    line = tail[index]
    if _is_surely_a_row(sheet, line):
        return False
    if _is_summary(sheet, line):
        return True
    words = [word for cell in line.cells[: line.width] for word in cell.split()]
    numbers = sum(map(is_number, words))
    if not any(map(_is_letters, words)) or 2 * numbers > len(words):
        return False
    if _is_marked(sheet, line) or (sum(line.numeric) < 2 and _is_set_apart(sheet, tail, index)):
        return True
    may_have_slips = line.width == sheet.typical.width and (any(line.numeric) or line.width < 4)
    return not may_have_slips and (_is_prose(sheet, line) or _is_bare(sheet, line))


def _may_be_row(sheet: Sheet, tail: list[Line], index: int) -> bool:
    """For the line under the last sure row. It may be a triangle's end, or an object with no values."""
    line, is_summary = tail[index], _is_summary(sheet, tail[index])
    *above, (label, values) = (_label_and_values(sheet, row) for row in tail[max(0, index - 2) : index + 1])
    last_label, last_values = above[-1]
    header = next((line for line in sheet.head[:HEADER_LINES] if _names(sheet, line, last_label)), None)
    if header and _names(sheet, header, label):
        return True
    if is_summary and not header and values and values[-1] in (0, *last_values[-2:-1]):
        return True  # It ends on the diagonal.
    if _is_marked(sheet, line) or (header and not values):
        return False
    if last_label and _continues_a_triangle([row for _, row in above], values):
        return True
    if is_summary or _is_prose(sheet, line) or _is_set_apart(sheet, tail, index):
        return False
    # A word or two may be what is left of a row, unless the matrix above would show the loss.
    is_matrix = sheet.options.input == "distances" and sheet.typical.numeric[1:3] == (True, True)
    return not is_matrix or (len(above[0][1]) < len(last_values) and is_word(last_label))


def _continues_a_triangle(above: list[list[float]], values: list[float]) -> bool:
    steps = {len(after) - len(before) for before, after in pairwise([*above, values])}
    ended_on_diagonal = not values and above[-1] in ([0], [1], [100]) and above[0][:1] == above[-1]
    return steps in ({1}, {-1}) and not ended_on_diagonal


def _is_summary(sheet: Sheet, line: Line) -> bool:
    """Rows of features that are complete are left to their reader, which can check the arithmetic."""
    name = next(filter(None, line.cells), "")
    if sheet.options.input == "points":
        return statistic_named(name) is not None and len(line.cells) < sheet.typical.width
    if statistic_named(name) is not None:
        if line.width < 3 or not all(line.cells[:2]) or statistic_named(line.cells[1]):
            return True
        return not is_word(line.cells[1]) and sum(sheet.typical.numeric) > 1  # Else it is a pair.
    return rough(line.cells[line.width - 1]) != 0 and _adds_up_a_square(sheet, line)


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
    if any(rough(cell) > claimed[0] for cell in rows[0].cells[lead:PATTERN_CELLS]):
        return False  # Too small to be a sum; skip the adding.
    table = np.array([list(map(rough, row.cells[lead : row.width])) for row in rows[: len(claimed)]])
    return summarises("", claimed, table.T)


def _is_marked(sheet: Sheet, line: Line) -> bool:
    return MARKER.match(line.text.lstrip(EMPTY)) is not None and not MARKER.match(sheet.typical.text)


def _is_prose(sheet: Sheet, line: Line) -> bool:
    """Three words or more, in one cell unless the delimiter is part of the sentence."""
    cells, mark = list(filter(None, line.cells)), sheet.delimiter.strip(" ") + " "
    is_cut = mark == " " or (mark in line.text and mark not in sheet.typical.text)
    if is_cut or len(cells) == 1:
        words = " ".join(cells).split()
        return sum(map(_is_letters, words)) > max(2, len(words) // 2)
    return not any(line.numeric) and len(cells) < sum(sheet.typical.numeric) and len(cells[0].split()) > 3


def _is_letters(word: str) -> bool:
    """A malformed number, such as 1.2.3 or 5x, does not count as a word."""
    return LETTERS.fullmatch(word) is not None and not is_missing(word)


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
    if not is_word(label) and is_word(line.cells[line.width - 1]):  # Labels are at the right.
        label, rest = line.cells[line.width - 1], line.text
    cells = sheet.line(line.number, rest).cells if rest.strip() else []
    return label, [rough(cell) for cell in cells if cell and not is_word(cell)]


def _names(sheet: Sheet, line: Line, label: str) -> bool:
    """Whether the line is a header that has this label."""
    if sheet.options.input == "points" or not is_word(label):
        return False
    if line.width < 3 or any(line.numeric[1:]) or line.cells[0] == label:
        return False
    names = set(map(plain, line.cells))
    return plain(label) in names or (sheet.delimiter == " " and set(map(plain, label.split())) <= names)
