"""A column of text in which rows that are equal may share one string."""

from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from proximap.arrays import Integers


@dataclass(frozen=True)
class TextColumn:
    """Row i holds `words[codes[i]]`. A word may be listed twice, or be in no row."""

    words: list[str]
    codes: Integers

    @classmethod
    def of(cls, cells: list[str]) -> Self:
        """The cells, without the blanks around them."""
        words = list(dict.fromkeys(cells))
        codes = np.arange(len(cells))
        if len(words) < len(cells):
            codes = np.fromiter(map(dict(zip(words, count())).__getitem__, cells), np.int64, len(cells))
        return cls(list(map(str.strip, words)), codes)

    def __getitem__(self, row: int) -> str:
        return self.words[int(self.codes[row])]

    def from_row(self, row: int) -> Self:
        return type(self)(self.words, self.codes[row:])

    def cells(self) -> list[str]:
        if np.array_equal(self.codes, np.arange(len(self.codes))):
            return self.words[: len(self.codes)]
        return list(np.array(self.words, object)[self.codes].tolist())
