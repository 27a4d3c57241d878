"""Text whose cells are parted by a delimiter."""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError, LimitError
from proximap_service.formats.errors import UnreadableError, place
from proximap_service.formats.sources.arrow_csv import Parsed, parse_block
from proximap_service.formats.sources.block import Block, numbered_lines
from proximap_service.formats.sources.cells import MISSING, NUMBER, Cell, is_number, is_word, split_lines
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.lines import COMMENT, MAY_BE_ROW, Text
from proximap_service.formats.sources.numbers import Numbers, Where
from proximap_service.formats.sources.sample import (
    FURTHER_ROWS,
    Numbered,
    Row,
    Sample,
    first_lines,
    last_lines,
    rows_of,
)
from proximap_service.formats.sources.table import Batch, Body, Table

ARROW_BYTES = 1 << 22  # A smaller file is read sooner than pyarrow is imported.
ARROW_COLUMNS = 40  # With more, simdjson is quicker on the numbers of each row.
ROW_END = "7e299"  # Stands between the rows' numbers, and so shows whether each row has all of its own.

QUOTED = r'"(?:[^"]|"")*+"'
VALUE = rf"[-+−.]?\d|(?i:inf|{'|'.join(map(re.escape, sorted(filter(None, MISSING))))})(?!\S)"
FIRST_CELL = {mark: re.compile(rf" *((?:{QUOTED})?[^{mark}]*+)[{mark}]?") for mark in "\t;|,"}
# Between spaces, a name such as New York runs on until the first value.
FIRST_CELL[" "] = re.compile(rf"\s*({QUOTED}|[\d.]++(?!\S)|\S*+(?:\s++(?!{VALUE})\S++)*+)")


class Delimited(Table):
    """A table in delimited text.

    `head` is the first lines of `text`, and `mark` the decimal mark if it is known.
    """

    def __init__(self, text: Text, head: list[Numbered], delimiter: str, mark: str | None):
        super().__init__(text.size, text.budget, 0)
        self.skipped, self.delimiter, self.numbers = text.skipped, delimiter, Numbers(delimiter, mark)
        self.text, self._head = text.with_comments(self._is_comment), head

    def raw_lines(self, length: int | None = None) -> Iterator[Numbered]:
        return self.text.raw_lines(length)

    def rows(self, lines: range) -> Iterator[tuple[int, Sequence[Cell]]]:
        for block in self.blocks(lines):
            yield from zip(block.numbers, self._split(list(zip(*block, strict=True))), strict=True)

    def blocks(self, lines: range) -> Iterator[Block]:
        """Yield the non-empty lines in this range, in blocks and not yet split into cells."""
        for block in self.text.blocks(lines.start):
            if block.numbers[-1] < lines.stop:
                yield block
                continue
            if end := bisect_right(block.numbers, lines[-1]):
                yield Block(block.numbers[:end], block.lines[:end])
            return

    def values(self, cells: Sequence[Cell], where: Where) -> Floats:
        return self.numbers.of_cells(cells, where)  # type: ignore[arg-type]

    def labelled_rows(self, lines: range, lead: int) -> Iterator[tuple[int, str, Floats]]:
        for number, text in numbered_lines(self.blocks(lines)):
            label, rest = self.label_and_rest(number, text) if lead else ("", text)
            empty_cells = int(text.endswith(self.delimiter))
            yield number, label, self._run(number, rest, lead) if rest else np.full(empty_cells, np.nan)

    def label_and_rest(self, number: int, text: str) -> tuple[str, str]:
        """Return a line's first cell, and the others still unsplit."""
        first = FIRST_CELL[self.delimiter].match(text)
        assert first is not None  # Every part of the pattern is optional.
        label = self._split([(number, first[1])])[0][0] if first[1].startswith('"') else first[1]
        return label.strip(), text[first.end() :]

    def batches(self, body: Body, numeric: list[int], textual: list[int]) -> Iterator[Batch]:
        suits_arrow = self.size > ARROW_BYTES and body.length <= ARROW_COLUMNS
        for block in self.blocks(body.lines):
            lines, shape = _line_numbers(block), (body.length, numeric, textual)
            parsed = suits_arrow and parse_block(
                block, self.delimiter, self.numbers.mark, body, numeric, textual
            )
            if parsed := parsed or self._with_numbers_unsplit(block, *shape):
                yield Batch(lines, *parsed)
                continue
            cells: Sequence[Cell] = self._end_to_end(block.lines, body.length) or [
                cell
                for number, row in zip(
                    block.numbers, self._split(list(zip(*block, strict=True))), strict=True
                )
                for cell in body.fitted(number, row)
            ]
            yield self._batch_of(lines, cells, *shape)

    def _sampled(self) -> Sample:
        has_doubts = any(COMMENT.match(text) for _, text in self._head)
        head = first_lines(numbered_lines(self.text.blocks())) if has_doubts else self._head
        if not head:
            raise UnreadableError("The file has only comments.")
        rows = rows_of(head, *last_lines(self.text.blocks()), self._split)
        return Sample(rows, self.delimiter, text_columns=self._quoted_columns(rows), further=self._further)

    def _further(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for cells in self._further_rows]

    @cached_property
    def _further_rows(self) -> list[list[str]]:
        first_block = islice(self.text.blocks(), 1)
        return self._split(list(islice(numbered_lines(first_block), FURTHER_ROWS)))

    def _quoted_columns(self, rows: list[Row]) -> frozenset[int]:
        """Find the columns of numbers in quotation marks, if other columns have them bare, as R writes."""
        rows = rows[1:12]
        if not any('"' in row.text for row in rows):
            return frozenset()
        number = re.compile(rf'"([-+.\d][^"{self.delimiter}]*+)"')
        marked = self._split([(row.number, number.sub(r'"\1\1x"', row.text)) for row in rows])
        quoted, bare = set[int](), set[int]()
        for row, cells in zip(rows, marked, strict=True):
            for column, (kind, cell) in enumerate(zip(row.kinds, cells, strict=False)):
                if kind == NUMBER:
                    (bare if is_number(cell) else quoted).add(column)
        return frozenset(quoted - bare if bare else ())

    def _is_comment(self, number: int, text: str) -> bool:
        """Tell whether a line that starts like a comment is one. "# 1,0,5" is a row if others are made so."""
        if not self.has_comments or not MAY_BE_ROW.match(text):
            return self.has_comments
        row, plain = Row(number, 0, text, self._split([(number, text)])[0]), self._without_comments
        if plain.is_spaced:
            return row.width > 1
        if (
            f"{self.delimiter} " in re.sub(QUOTED, "", text)
            and f"{self.delimiter} " not in plain.typical.text
        ):
            return True  # It is prose.
        if len(row.cells) == len(plain.typical.cells) and (row.numbers or plain.is_like_a_row(row)):
            return False
        is_ragged = len({len(each.cells) for each in plain.rows[-4:]}) > 1
        return not (is_ragged or row.width == 1) or any(map(is_word, row.cells[1:]))

    @cached_property
    def _without_comments(self) -> Sample:
        lines = [line for line in self._head if not COMMENT.match(line[1])] or self._head
        return Sample(rows_of(lines, [], len(lines), self._split), self.delimiter)

    def _split(self, lines: list[Numbered]) -> list[list[str]]:
        """Return the cells of each line, without the blanks around them."""
        try:
            rows = split_lines([text for _, text in lines], self.delimiter)
        except csv.Error as error:
            if "field limit" in str(error):
                number = max(lines, key=lambda line: len(line[1]))[0]
                raise LimitError(
                    f"A cell on line {number} is far too long for a label or a number."
                ) from None
            rows = []  # A line break that, with this delimiter, is outside the quotes.
        if len(rows) == len(lines):
            return [list(map(str.strip, row)) or [""] for row in rows]
        if len(lines) > 1:  # A stray quotation mark must not join its line with the next.
            return [self._split([line])[0] for line in lines]
        raise InputError(f"A quotation mark on line {lines[0][0]} is never closed.")

    def _run(self, number: int, text: str, first_column: int) -> Floats:
        """Convert all the cells of `text` to numbers."""
        text = " ".join(text.split()) if self.delimiter == " " and ("  " in text or "\t" in text) else text
        values = self.numbers.of_run(text.strip(" "), self.delimiter)
        if values is None:
            cells = self._split([(number, text)])[0]
            values = self.numbers.of_cells(cells, lambda index: place(number, first_column + index))
        return values

    def _end_to_end(self, lines: Sequence[str], length: int) -> list[str] | None:
        """Return the lines' cells, or None unless each has `length`. One long row splits quickest."""
        joined = f"{self.delimiter}\0{self.delimiter}".join(lines)
        try:
            (cells,) = split_lines([joined], self.delimiter)
        except csv.Error:
            return None
        ends = cells[length :: length + 1]
        are_marks_at_ends = ends.count("\0") == joined.count("\0") == len(ends)
        if len(cells) + 1 != (length + 1) * len(lines) or not are_marks_at_ends:
            return None
        del cells[length :: length + 1]
        return cells

    def _with_numbers_unsplit(
        self, block: Block, length: int, numeric: list[int], textual: list[int]
    ) -> Parsed | None:
        """Parse many plain numbers side by side at once, and split only the cells around them."""
        if len(numeric) < 5 or numeric[-1] - numeric[0] + 1 != len(numeric):
            return None
        mark, before, after = self.delimiter, numeric[0], length - 1 - numeric[-1]
        runs, around = [], []
        for line in block.lines:
            rest = line.split(mark, before)[-1]
            runs.append(run := rest.rsplit(mark, after)[0])
            around.append(f"{line[: len(line) - len(rest)]}0{rest[len(run) :]}")
        text = f"{mark}{ROW_END}{mark}".join(runs) + mark + ROW_END
        values = None if mark == " " and "  " in f" {text} " else self.numbers.of_run(text, mark)
        cells = self._end_to_end(around, width := before + 1 + after)
        if values is None or cells is None or len(values) != len(runs) * (len(numeric) + 1):
            return None
        values = values.reshape(len(runs), -1)
        is_end = values == float(ROW_END)
        if not is_end[:, -1].all() or np.count_nonzero(is_end) != len(runs):
            return None
        starts = (column - (column > before) * (len(numeric) - 1) for column in textual)
        return values[:, :-1], [TextColumn.of(cells[start::width]) for start in starts]


def _line_numbers(block: Block) -> Integers:
    span = np.arange(block.numbers[0], block.numbers[-1] + 1)
    return span if len(span) == len(block.numbers) else np.array(block.numbers)
