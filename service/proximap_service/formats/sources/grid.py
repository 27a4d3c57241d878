"""Tables that are stored cell by cell: a workbook's sheet, and the columns of Parquet and Arrow."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import Any

import numpy as np
import orjson

from proximap.arrays import Floats
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import MARKS, FileOptions
from proximap_service.formats.sources.block import EMPTY, Block
from proximap_service.formats.sources.cells import Cell, shown
from proximap_service.formats.sources.lines import COMMENT, MAY_BE_ROW
from proximap_service.formats.sources.numbers import Numbers
from proximap_service.formats.sources.sample import (
    FURTHER_ROWS,
    NOTE_LINES,
    ROWS_ABOVE_NOTES,
    Numbered,
    Sample,
    first_lines,
    last_lines,
    rows_of,
)
from proximap_service.formats.sources.stored import FIRST_ROW_LINE, StoredTable
from proximap_service.formats.sources.table import Batch, Body, Table
from proximap_service.formats.sources.workbook import SheetCells

NUMBER_CHARACTERS = 25
DAY = datetime.timedelta(days=1)


class Grid(Table):
    """A table whose cells are stored one by one. `cells` has a row for each line, from the first."""

    def __init__(
        self, kind: str, cells: Sequence[Sequence[Cell]], size: int, budget: Budget, skip_lines: int
    ):
        super().__init__(size, budget, skip_lines)
        self.kind, self._cells = kind, cells
        self._shown_rows: dict[int, list[str]] = {}

    def raw_lines(self, length: int | None = None) -> Iterator[Numbered]:
        left = self.size if length is None else length
        for number in range(self._skip + 1, len(self._cells) + 1):
            if left <= 0:
                return
            if line := self._line(number)[1].replace("\n", " ")[:left].strip():
                left -= len(line)
                yield number, line

    def rows(self, lines: range) -> Iterator[tuple[int, Sequence[Cell]]]:
        for number in self._filled(lines):
            yield number, self._cells[number - 1]

    def _filled(self, lines: range) -> Sequence[int]:
        """Return the numbers of the lines in this range that hold something."""
        return range(max(lines.start, self._skip + 1), min(lines.stop, len(self._cells) + 1))

    def _sampled(self) -> Sample:
        for number in range(1, min(self._skip, len(self._cells)) + 1):
            self.pass_over(*self._line(number))
        if not (filled := self._filled(range(len(self._cells) + 1))):
            raise UnreadableError("The table is empty.")
        head = first_lines(map(self._line, filled))
        last = filled[-ROWS_ABOVE_NOTES - NOTE_LINES * self.has_comments :]
        tail = last_lines([Block(last, [self._line(number)[1] for number in last])])[0]
        rows = rows_of(head, tail, len(filled), lambda lines: [self._shown(number) for number, _ in lines])
        return Sample(rows, "\t", self.kind, further=partial(self._column, filled[:FURTHER_ROWS]))

    def _column(self, lines: Sequence[int], column: int) -> list[str]:
        return ["".join(map(shown, self._cells[number - 1][column : column + 1])) for number in lines]

    def _shown(self, number: int) -> list[str]:
        if number not in self._shown_rows:
            runs = groupby(self._cells[number - 1], type)
            self._shown_rows[number] = [
                cell for kind, run in runs for cell in (_numbers(run) if kind is float else map(shown, run))
            ]
        return self._shown_rows[number]

    def _line(self, number: int) -> Numbered:
        return number, "\t".join(self._shown(number))


class Sheet(Grid):
    """A sheet of a workbook."""

    def __init__(self, sheet: SheetCells, options: FileOptions, budget: Budget):
        rows, size = list(sheet.rows), 0
        kinds = [set(map(type, row)) for row in rows]
        are_durations = _has_mostly_times(rows, kinds)
        for at, row in enumerate(rows):
            if kinds[at] - {float, str}:
                rows[at] = row = [_typed(cell, are_durations) for cell in row]
            size += len(row) + sum(len(cell) for cell in row if type(cell) is str)
            budget.check(size)  # One long string may be shared by many cells.
        super().__init__("xlsx", rows, NUMBER_CHARACTERS * size, budget, options.skip_lines or 0)
        numbers = (cell for row in rows for cell in row if type(cell) is float)
        has_fractions = not all(map(float.is_integer, islice(numbers, 10_000)))
        self.numbers = Numbers("\t", MARKS[options.decimal] or ("." if has_fractions else None))
        self.name, self._hidden = sheet.name, sheet.hidden_columns

    def _filled(self, lines: range) -> list[int]:
        return [number for number in super()._filled(lines) if self._holds_something(number)]

    def _holds_something(self, number: int) -> bool:
        row = self._cells[number - 1]
        if self.has_comments and row and isinstance(row[0], str) and row[0].startswith(("#", "`")):
            line = self._line(number)[1].rstrip("\t")
            if COMMENT.match(line) and not MAY_BE_ROW.match(line):
                self.pass_over(number, line)
                return False
        return any(not isinstance(cell, str) or cell.strip(EMPTY) for cell in row)

    def _sampled(self) -> Sample:
        return replace(super()._sampled(), hidden_columns=self._hidden)


class Stored(Grid):
    """A table of Parquet or Arrow. Line 1 has the names of its columns."""

    has_comments = False

    def __init__(self, kind: str, table: StoredTable, options: FileOptions, budget: Budget):
        size = NUMBER_CHARACTERS * len(table) * len(table.names) + sum(map(len, table.names))
        super().__init__(kind, table, size, budget, int(options.header is False))
        self.numbers, self._table = Numbers("\t", "." if table.numbers.size else None), table

    def settled(self, options: FileOptions) -> FileOptions:
        starts_with_labels = self._table.text_columns == {0} and options.input == "distances"
        row_labels = True if starts_with_labels and options.row_labels is None else options.row_labels
        return replace(options, header=options.header is not False, row_labels=row_labels)

    def labelled_rows(self, lines: range, lead: int) -> Iterator[tuple[int, str, Floats]]:
        if not self._are_numbers(columns := range(lead, len(self._table.names)), lines):
            return super().labelled_rows(lines, lead)
        labels = self._table.column(0, lines).cells() if lead else [""] * len(lines)
        return zip(lines, labels, self._table.values(columns, lines), strict=True)

    def batches(self, body: Body, numeric: list[int], textual: list[int]) -> Iterator[Batch]:
        if not self._are_numbers(numeric, lines := body.lines):
            return super().batches(body, numeric, textual)
        texts = [self._table.column(column, lines) for column in textual]
        return iter([Batch(np.arange(lines.start, lines.stop), self._table.values(numeric, lines), texts)])

    def _column(self, lines: Sequence[int], column: int) -> list[str]:
        rows = range(FIRST_ROW_LINE, lines[-1] + 1)
        return [self._table.names[column]] * (lines[0] < FIRST_ROW_LINE) + self._table.column(
            column, rows
        ).cells()

    def _are_numbers(self, columns: Sequence[int], lines: range) -> bool:
        return lines.start >= FIRST_ROW_LINE and self._table.texts.keys().isdisjoint(columns)

    def _sampled(self) -> Sample:
        return replace(super()._sampled(), has_margins=False, text_columns=self._table.text_columns)


def _numbers(run: Iterable[Cell]) -> list[str]:
    """Return floats as the text of a sample, five times as fast as `shown` would."""
    return (
        f"{orjson.dumps(list(run)).decode()[1:-1]},".replace(".0,", ",").replace("null", "NA").split(",")[:-1]
    )


def _has_mostly_times(rows: list[list[Any]], kinds: list[set[type]]) -> bool:
    """Tell whether times outnumber plain numbers, as in a table of travel times, and so are no moments."""
    if not any(datetime.time in each for each in kinds):
        return False
    types = [type(cell) for row in rows for cell in row]
    return types.count(datetime.time) > types.count(float) + types.count(int)


def _typed(value: Any, are_durations: bool) -> Cell:
    """Return a number, or else the text that a spreadsheet shows. A duration is in days, as it is stored."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.time) and are_durations:
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        return value / DAY
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value if isinstance(value, float) else str(getattr(value, "value", value))
