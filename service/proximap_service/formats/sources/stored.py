"""A table whose columns have names and types, as in Parquet.

Its first rows are shown as text to find the layout. Its numbers are then taken as they are stored.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import orjson

from proximap.arrays import Floats
from proximap_service.formats.sources.cells import in_quotes
from proximap_service.formats.sources.column import TextColumn

NEEDS_QUOTES = re.compile(r'["\t\r\n]')
FIRST_ROW_LINE = 2  # Line 1 is the header.


@dataclass(frozen=True)
class StoredTable(Sequence[str]):
    """`texts` holds the columns of text by their index, and `numbers` all the others, in order.

    As a sequence, it is the table's lines. Each is written when it is asked for.
    """

    names: list[str]
    numbers: Floats
    texts: dict[int, TextColumn]

    def __len__(self) -> int:
        return len(self.numbers) + 1

    def __getitem__(self, index: Any) -> Any:
        if index == 0:
            return "\t".join(map(_cell, self.names))
        numbers = self.numbers[index - 1].tolist()
        return "\t".join(
            _cell(self.texts[run][index - 1]) if isinstance(run, int) else number_cells(numbers[run])
            for run in self._runs
        )

    def holds_text(self, column: int) -> bool:
        """If all columns are stored as text, their types tell nothing."""
        return column in self.texts and len(self.texts) < len(self.names)

    def has_numbers(self, columns: Sequence[int], first_line: int) -> bool:
        """Whether `values` can give these."""
        return first_line >= FIRST_ROW_LINE and all(map(self._places.__contains__, columns))

    def values(self, columns: Sequence[int], first_line: int) -> Floats:
        """Columns of numbers, in rising order, from a line on."""
        rows = self.numbers[first_line - FIRST_ROW_LINE :]
        places = [self._places[column] for column in columns]
        is_run = bool(places) and places[-1] - places[0] == len(places) - 1
        return rows[:, places[0] : places[-1] + 1] if is_run else np.take(rows, places, axis=1)

    def column(self, column: int, first_line: int) -> TextColumn:
        """Any column from a line on, as text."""
        row = first_line - FIRST_ROW_LINE
        if column in self.texts:
            return self.texts[column].from_row(row)
        distinct, codes = np.unique(self.numbers[row:, self._places[column]], return_inverse=True)
        return TextColumn(number_cells(distinct.tolist()).split("\t"), codes)

    @cached_property
    def _places(self) -> dict[int, int]:
        """Where each column of numbers is in `numbers`."""
        columns = (column for column in range(len(self.names)) if column not in self.texts)
        return {column: place for place, column in enumerate(columns)}

    @cached_property
    def _runs(self) -> list[int | slice]:
        """The parts of a line: a column of text, or neighbouring columns of `numbers`."""
        runs: list[int | slice] = []
        for is_text, (*columns,) in groupby(range(len(self.names)), self.texts.__contains__):
            runs += columns if is_text else [slice(self._places[columns[0]], self._places[columns[-1]] + 1)]
        return runs


def text_cell(text: str) -> str:
    return in_quotes(text) if NEEDS_QUOTES.search(text) else text


def number_cells(numbers: list[float]) -> str:
    """Joined by tabs. Each reads back exactly, and a whole one has no `.0`, since it may be a label."""
    cells = orjson.dumps(numbers).decode()[1:-1]
    if "null" in cells:
        cells = ",".join(map(repr, numbers)).replace("nan", "NA")
    return f"{cells},".replace(".0,", ",")[:-1].replace(",", "\t")


def _cell(text: str) -> str:
    """Such a table has no comments, so a cell that would start one is quoted."""
    cell = text_cell(text)
    return f'"{cell}"' if cell.startswith(("#", "`")) else cell
