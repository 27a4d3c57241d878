"""A table whose columns have names and types, as in Parquet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap_service.formats.sources.cells import Cell
from proximap_service.formats.sources.column import TextColumn

FIRST_ROW_LINE = 2  # Line 1 is the header.


@dataclass(frozen=True)
class StoredTable(Sequence[list[Cell]]):
    """A table of named columns, each of numbers or of text.

    `texts` holds the columns of text by their index, and `numbers` all the others, in order. As a sequence,
    it is the header and then the rows. Each is put together when it is asked for.
    """

    names: list[str]
    numbers: Floats
    texts: dict[int, TextColumn]

    def __len__(self) -> int:
        return len(self.numbers) + 1

    def __getitem__(self, index: Any) -> Any:
        if index == 0:
            return self.names
        cells = self.numbers[index - 1].tolist()
        for column in sorted(self.texts):
            cells.insert(column, self.texts[column][index - 1])
        return cells

    @property
    def text_columns(self) -> frozenset[int]:
        """The columns that are stored as text. Empty if all are, since their types then tell nothing."""
        return frozenset(self.texts if len(self.texts) < len(self.names) else ())

    def values(self, columns: Sequence[int], lines: range) -> Floats:
        """Return columns of numbers, which must be in rising order."""
        rows, places = self.numbers[_rows(lines)], [self._places[column] for column in columns]
        is_run = bool(places) and places[-1] - places[0] == len(places) - 1
        return rows[:, places[0] : places[-1] + 1] if is_run else np.take(rows, places, axis=1)

    def column(self, column: int, lines: range) -> TextColumn:
        """Return any column as text."""
        if column in self.texts:
            return self.texts[column].sliced(_rows(lines))
        return TextColumn.of_numbers(self.numbers[_rows(lines), self._places[column]])

    @cached_property
    def _places(self) -> dict[int, int]:
        """Where each column of numbers is in `numbers`."""
        columns = (column for column in range(len(self.names)) if column not in self.texts)
        return {column: place for place, column in enumerate(columns)}


def _rows(lines: range) -> slice:
    return slice(lines.start - FIRST_ROW_LINE, lines.stop - FIRST_ROW_LINE)
