"""A column of text in which rows that are equal may share one string."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap_service.formats.sources.cells import Cell, shown


@dataclass(frozen=True)
class TextColumn:
    """Row i holds `words[codes[i]]`. A word may be listed twice, or be in no row."""

    words: list[str]
    codes: Integers

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> Self:
        """Return the cells as text, without the blanks around them."""
        words = list(dict.fromkeys(cells))
        codes = np.arange(len(cells))
        if len(words) < len(cells):
            codes = np.fromiter(map(dict(zip(words, count())).__getitem__, cells), np.int64, len(cells))
        try:
            return cls(list(map(str.strip, words)), codes)  # type: ignore[arg-type]
        except TypeError:
            return cls(list(map(shown, words)), codes)

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Self:
        distinct, codes = np.unique(numbers, return_inverse=True)
        return cls(list(map(shown, distinct.tolist())), codes)

    def __getitem__(self, row: int) -> str:
        return self.words[int(self.codes[row])]

    def sliced(self, rows: slice) -> Self:
        return type(self)(self.words, self.codes[rows])

    def cells(self) -> list[str]:
        if len(self.words) >= len(self.codes) and np.array_equal(self.codes, np.arange(len(self.codes))):
            return self.words[: len(self.codes)]
        if len(self.words) > len(self.codes):
            return list(map(self.words.__getitem__, self.codes.tolist()))
        cells: list[str] = np.array(self.words, object).take(self.codes).tolist()
        return cells
