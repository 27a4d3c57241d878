"""Tables that are stored cell by cell, shown as lines of tab-separated text.

So one set of rules finds the layout of a CSV file, a workbook and a Parquet file. A line is a row.
"""

import datetime
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

from proximap_service.formats.budget import Budget
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.block import EMPTY, Block
from proximap_service.formats.sources.lines import BLOCK_CHARACTERS, COMMENT, Text
from proximap_service.formats.sources.stored import StoredTable, number_cells, text_cell
from proximap_service.formats.sources.workbook import SheetCells


class Grid(Text):
    """`lines` has one for each row, from the first, and `size` is roughly their total length.

    `decimal` is the mark with which numbers were written, if any has one.
    """

    def __init__(
        self, kind: str, lines: Sequence[str], size: int, budget: Budget, skip_lines: int, decimal: str | None
    ):
        super().__init__(io.BytesIO(), "utf-8", budget, skip_lines)
        self.kind, self.size = kind, size
        self._lines, self._decimal = lines, decimal

    def settle(self, options: FileOptions) -> FileOptions:
        settled = {"delimiter": "tab", "decimal": options.decimal or self._decimal}
        return replace(options, **settled)  # type: ignore[arg-type]

    def raw_lines(self, length: int | None = None) -> Iterator[tuple[int, str]]:
        left = self.size if length is None else length
        for number, line in self._numbered(1):
            if left <= 0:
                return
            if line := line[:left].strip():
                left -= len(line)
                yield number, line

    def _blocks(self, first: int) -> Iterator[Block]:
        lines, size = dict[int, str](), 0
        for number, line in self._numbered(first):
            if COMMENT.match(line) and self.is_comment(number, line):
                self.pass_over(number, line)
            elif line.lstrip(EMPTY):
                lines[number] = line
                size += len(line)
            # The first block is short, as it is often the only one that is looked at.
            if size > BLOCK_CHARACTERS or (number == first + 64 and lines):
                self.budget.take(0)
                yield Block(list(lines), list(lines.values()))
                lines, size = {}, 0
        if lines:
            yield Block(list(lines), list(lines.values()))

    def _numbered(self, first: int) -> Iterable[tuple[int, str]]:
        for number, line in enumerate(islice(self._lines, self._skip), 1):
            self.pass_over(number, line.rstrip())
        rows = range(max(first - 1, self._skip), len(self._lines))
        return ((row + 1, self._lines[row]) for row in rows)


class StoredGrid(Grid):
    def __init__(self, kind: str, table: StoredTable, budget: Budget, options: FileOptions):
        size = 25 * len(table) * len(table.names) + sum(map(len, table.names))
        skipped = int(options.header is False)
        super().__init__(kind, table, size, budget, skipped, "point" if table.numbers.size else None)
        self.stored = table
        self._starts_with_labels = list(table.texts) == [0] and table.holds_text(0)

    def settle(self, options: FileOptions) -> FileOptions:
        options = replace(super().settle(options), header=options.header is not False)
        is_open = options.row_labels is None and options.input == "distances"
        return replace(options, row_labels=True) if is_open and self._starts_with_labels else options


def grid_of(sheet: SheetCells, options: FileOptions, budget: Budget) -> Grid:
    lines, size, has_fractions = [], 0, False
    for row in sheet.rows:
        cells = []
        for kind, run in groupby(row, type):
            if kind is float:
                numbers = number_cells(list(run))
                has_fractions = has_fractions or "." in numbers
                cells.append(numbers.replace(".", ",") if options.decimal == "comma" else numbers)
            else:
                cells += map(text_cell if kind is str else _other_cell, run)
        lines.append("\t".join(cells))
        size += len(lines[-1]) + 1
        budget.check(size)  # One long string may be shared by many cells.
    return Grid("xlsx", lines, size, budget, options.skip_lines or 0, "point" if has_fractions else None)


def _other_cell(value: Any) -> str:
    """As a spreadsheet shows a truth value or an error; a date or time in ISO form."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return text_cell(str(getattr(value, "value", value)))
