"""Delimited text: its delimiter, its first lines, and where the titles end and the numbers begin."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import cast

from proximap.arrays import Floats
from proximap.errors import InputError, LimitError
from proximap_service.formats.errors import UnreadableError, place
from proximap_service.formats.options import Delimiter, FileOptions
from proximap_service.formats.sources.block import Block, numbered_lines
from proximap_service.formats.sources.cells import MISSING, filled_width, is_missing, is_number, is_word
from proximap_service.formats.sources.lines import COMMENT, MAY_BE_ROW, Text
from proximap_service.formats.sources.numbers import Numbers

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
MARKS = {"point": ".", "comma": ",", None: None}
HEAD_LINES, HEAD_CHARACTERS, FEWEST_HEAD_LINES = 60, 100_000, 6
PATTERN_CELLS = 50
NOTE_LINES = 30  # The most lines of notes below a table.
EXCEL_DELIMITER = re.compile(r'"?sep=([\t;|, ])"?[\t;, ]*', re.IGNORECASE)
DIGIT = re.compile(r"\d")
UNSPLIT_NUMBERS = re.compile(r"[\d.,]++[;|\s]++[\d.,;|\s]++")
SPACED_PAIR = re.compile(r"\S++ ++\S++ ++\d++")  # What "a b 0,5" has before its comma.

QUOTED = r'"(?:[^"]|"")*+"'
VALUE = rf"[-+−.]?\d|(?i:inf|{'|'.join(map(re.escape, sorted(filter(None, MISSING))))})(?!\S)"
FIRST_CELL = {mark: re.compile(rf" *((?:{QUOTED})?[^{mark}]*+)[{mark}]?") for mark in "\t;|,"}
# Between spaces, a name such as New York runs on until the first value.
FIRST_CELL[" "] = re.compile(rf"\s*({QUOTED}|[\d.]++(?!\S)|\S*+(?:\s++(?!{VALUE})\S++)*+)")


@dataclass(frozen=True)
class Line:
    """A line and its cells, of which those past `width` are empty."""

    number: int
    text: str
    cells: list[str]
    width: int

    @cached_property
    def numeric(self) -> tuple[bool, ...]:
        """Which of its first cells are numbers."""
        return tuple(map(is_number, self.cells[: min(self.width, PATTERN_CELLS)]))


class Sheet:
    """`head` is the first lines, and `head[start]` the first of them that holds data."""

    def __init__(self, text: Text, options: FileOptions):
        self.options = options = text.settle(options)
        self.source_column: Callable[[int], int] = lambda column: column
        lines, self.is_whole = _first_lines(text)
        declared = EXCEL_DELIMITER.fullmatch(lines[0][1]) if lines else None
        self.text = text.from_line(lines.pop(0)[0] + 1 if declared else 1)
        if not lines:
            raise UnreadableError("The file is empty.")
        if options.delimiter:
            self.delimiter = DELIMITERS[options.delimiter]
        else:
            self.delimiter = declared[1] if declared else _likely_delimiter([line for _, line in lines])
        self.numbers = Numbers(self.delimiter, MARKS[options.decimal])
        self.head = [self.line(*line) for line in lines]
        self._drop_comments()
        self.start = self._first_data()
        self.last_line = self.head[-1]  # Of a long file, only once `first_cells` has reached it.

    def with_text(self, text: Text) -> "Sheet":
        """The same table after a change to its lines."""
        name = next(name for name, mark in DELIMITERS.items() if mark == self.delimiter)
        sheet = Sheet(text, replace(self.options, delimiter=cast(Delimiter, name)))
        sheet.source_column, sheet.text.is_comment = self.source_column, self.text.is_comment
        return sheet

    @cached_property
    def typical(self) -> Line:
        """A row with the most common pattern of numbers and text; of several, with the most numbers."""
        lines = [line for line in self.head if not COMMENT.match(line.text)] or self.head
        # A pattern needs three lines to count as common: a triangle's last row and a note may share one.
        counts = Counter(line.numeric for line in lines)
        return max(
            lines, key=lambda line: (any(line.numeric), max(2, counts[line.numeric]), sum(line.numeric))
        )

    def is_like_a_row(self, line: Line) -> bool:
        """Whether it is as wide as the typical row, and has values under its numbers, its label aside."""
        values = list(compress(line.cells[1:], self.typical.numeric[1:]))
        is_wide = len(line.cells) >= self.typical.width and line.width > 1
        return is_wide and any(values) and not any(map(is_word, values))

    def pass_titles(self, first: int, header: int | None = None) -> None:
        """List the lines above `head[first]` as passed over, but for the header, given by its number."""
        for line in self.head[:first]:
            if line.number != header:
                self.text.pass_over(line.number, line.text)

    def place(self, number: int, column: int) -> str:
        """Where a cell stands in the file, which differs if columns were moved or left out."""
        return place(number, self.source_column(column))

    def line(self, number: int, text: str) -> Line:
        cells = list(map(str.strip, self.rows([number], [text])[0])) or [""]
        return Line(number, text, cells, filled_width(cells))

    def rows(self, numbers: Sequence[int], lines: Sequence[str]) -> list[list[str]]:
        return split_rows(numbers, lines, self.delimiter)

    def cells(self, lines: Sequence[str], width: int) -> list[str] | None:
        """Their cells end to end, or None unless each has `width`. One long row splits quicker than many."""
        joined = f"{self.delimiter}\0{self.delimiter}".join(lines)
        try:
            (cells,) = _split([joined], self.delimiter)
        except csv.Error:
            return None
        ends = cells[width :: width + 1]
        are_marks_at_ends = ends.count("\0") == joined.count("\0") == len(ends)
        if len(cells) + 1 != (width + 1) * len(lines) or not are_marks_at_ends:
            return None
        del cells[width :: width + 1]
        return cells

    def label_and_rest(self, number: int, text: str) -> tuple[str, str]:
        """A line's first cell, and the others still unsplit."""
        first = FIRST_CELL[self.delimiter].match(text)
        assert first is not None  # Every part of the pattern is optional.
        label = self.rows([number], [first[1]])[0][0] if first[1].startswith('"') else first[1]
        return label.strip(), text[first.end() :]

    def values(self, number: int, text: str, first_column: int) -> Floats:
        """All the cells of `text`, as numbers."""
        text = " ".join(text.split()) if self.delimiter == " " and ("  " in text or "\t" in text) else text
        values = self.numbers.of_run(text.strip(" "), self.delimiter)
        if values is None:
            cells = self.rows([number], [text])[0]
            values = self.numbers.of_cells(cells, lambda index: self.place(number, first_column + index))
        return values

    def blocks(self, first: Line) -> Iterable[Block]:
        """The lines from `first` on. A short file is not read again."""
        if not self.is_whole:
            return self.text.blocks(first.number)
        lines = [line for line in self.head if line.number >= first.number]
        return [Block([line.number for line in lines], [line.text for line in lines])]

    def lines(self, first: Line) -> Iterator[tuple[int, str]]:
        return numbered_lines(self.blocks(first))

    def first_cells(self) -> Iterator[tuple[int, str]]:
        """Each line's number and first cell."""
        first = self.head[0]
        if (stored := self.text.stored) and not self.is_whole:
            lines = range(first.number + 1, len(stored) + 1)
            yield first.number, first.cells[0]
            yield from zip(lines, stored.column(0, lines.start).cells(), strict=True)
            number, text = len(stored), stored[len(stored) - 1]
        else:
            for number, text in self.lines(first):
                yield number, self.label_and_rest(number, text)[0]
        if not self.is_whole:
            self.last_line = self.line(number, text)

    def is_set_apart(self, index: int) -> bool:
        """Whether an empty line follows `head[index]`, in a file that is not double-spaced."""
        steps = [after.number - line.number for line, after in zip(self.head, self.head[1:], strict=False)]
        return index < len(steps) and steps[index] > self.head[index].text.count("\n") + min(steps)

    def _drop_comments(self) -> None:
        """Of the lines such as "# 1,0,5", keep those that are made like the rows."""
        self.text.is_comment = lambda number, text: (
            not (MAY_BE_ROW.match(text) and self._is_row(self.line(number, text)))
        )
        for line in [line for line in self.head if COMMENT.match(line.text) and not self._is_row(line)]:
            self.text.pass_over(line.number, line.text)
            self.head.remove(line)
        if not self.head:
            raise UnreadableError("The file has only comments.")

    def _is_row(self, line: Line) -> bool:
        if self.delimiter == " ":
            return line.width == 1
        is_prose = f"{self.delimiter} " in line.text and f"{self.delimiter} " not in self.typical.text
        if len(line.cells) == len(self.typical.cells) and (any(line.numeric) or self.is_like_a_row(line)):
            return not is_prose
        is_ragged = len({len(row.cells) for row in self.head[-4:] if not COMMENT.match(row.text)}) > 1
        return (is_ragged or line.width == 1) and not is_prose and not any(map(is_word, line.cells[1:]))

    def _first_data(self) -> int:
        holds_data = (index for index, line in enumerate(self.head) if not _is_heading(line))
        start = next(holds_data, None)
        if start is None:
            raise UnreadableError(
                f"There is no row of numbers in lines {self.head[0].number} to {self.head[-1].number}. "
                "Send a table; if this is one, name its `delimiter`, or pass its titles with `skip_lines`."
            )
        if self.options.skip_lines is not None:
            return start
        # A title may hold a number too ("Table 1", "Year,2024"), if a header or an empty line ends it.
        index = start
        for following in holds_data:
            if not self._may_be_title(self.head[index]):
                break
            grows = self.head[following].width == self.head[index].width + 1  # As a triangle's rows do.
            is_apart = self.is_set_apart(index) and not (grows and index)
            if following > index + 1 or is_apart or self._is_sentence(self.head[index]):
                start = following
            index = following
        return start

    def _may_be_title(self, line: Line) -> bool:
        """It starts with a word, holds one value at most, and is not made like the rows further down."""
        words = list(map(is_word, line.cells[: min(line.width, 50)]))
        if not words[0] or words.count(False) > 1:
            return False
        rows = [row for row in self.head[-8:] if row.number > line.number]
        if line.width != max(row.width for row in rows):
            return True
        return self.delimiter == " " and all(list(map(is_word, row.cells[:50])) != words for row in rows)

    def _is_sentence(self, line: Line) -> bool:
        return self.delimiter == " " and line.width != self.head[-1].width and is_word(line.cells[-1])


def split_rows(numbers: Sequence[int], lines: Sequence[str], delimiter: str) -> list[list[str]]:
    """The cells of each line. `numbers` are the lines', for a message."""
    try:
        rows = _split(lines, delimiter)
    except csv.Error as error:
        if "field limit" in str(error):
            number = max(zip(map(len, lines), numbers, strict=True))[1]
            raise LimitError(f"A cell on line {number} is far too long for a label or a number.") from None
        rows = []  # A line break that, with this delimiter, is outside the quotes.
    if len(rows) != len(lines):
        where = f"on line {numbers[0]}" if len(lines) == 1 else f"in lines {numbers[0]} to {numbers[-1]}"
        raise InputError(f"A quotation mark {where} is never closed.")
    return rows


def _first_lines(text: Text) -> tuple[list[tuple[int, str]], bool]:
    """The head of the file, and whether that is all of it."""
    lines: list[tuple[int, str]] = []
    size = 0
    for line in numbered_lines(text.blocks()):
        if len(lines) == HEAD_LINES or (size > HEAD_CHARACTERS and len(lines) >= FEWEST_HEAD_LINES):
            return lines, False
        lines.append(line)
        size += len(line[1])
    return lines, True


def _is_heading(line: Line) -> bool:
    if any(map(is_number, line.cells)):
        return False
    if line.width <= 1:
        return True
    is_units = not line.cells[0] and set(line.cells) == {"", "-"}
    return is_units or not all(map(is_missing, line.cells[1:]))


def _split(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _likely_delimiter(lines: list[str]) -> str:
    """The one that leaves numbers standing alone in most lines. Spaces also occur in names, so count half."""
    rows = [line for line in lines if DIGIT.search(line) and not COMMENT.match(line)] or lines
    lines = [line[:3000].replace("\n", " ") for line in rows[-8:]]
    together = "".join(lines)

    def score(delimiter: str) -> float:
        total = 0
        for row in _split(lines, delimiter):
            cells = list(map(str.strip, row[:6] + row[6:][-2:]))
            unsplit = filter(UNSPLIT_NUMBERS.fullmatch, cells)
            is_cut_decimal = delimiter == "," and len(cells) == 2 and SPACED_PAIR.fullmatch(cells[0])
            total += len(cells) > 1 and any(map(is_number, cells)) and not is_cut_decimal
            total -= 2 * any(delimiter == "," or not is_number(cell) for cell in unsplit)
        return total / 2 + 0.1 if delimiter == " " else total

    present = [delimiter for delimiter in DELIMITERS.values() if delimiter in together]
    return max(present, key=score) if len(present) > 1 else (*present, ",")[0]
