"""What the readers of tables with one kind of thing in each column share."""

import unicodedata
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Integers
from proximap.errors import InputError
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import place
from proximap_service.formats.plan import ColumnsPlan, Frame
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.table import Batch, Body, Table


def batches_of(
    plan: ColumnsPlan, table: Table, numeric: list[int], textual: list[int], **about_body: Any
) -> Iterator[Batch]:
    """Yield these columns of the plan's rows, and refuse a value in a column that was taken for blank."""
    blank = sorted({*plan.blank} - {*numeric, *textual})
    for batch in table.batches(
        Body(plan.frame.lines, plan.length, plan.needed, **about_body), numeric, textual + blank
    ):
        for column, cells in zip(blank, batch.texts[len(textual) :], strict=True):
            if any(cells.words) and (filled := [at for at, cell in enumerate(cells.cells()) if cell]):
                raise InputError(
                    f"There is a value at {place(batch.lines[filled[0]], column)}, in a column that "
                    "starts out empty. Remove it, or fill in that column."
                )
        yield Batch(batch.lines, batch.values, batch.texts[: len(textual)])


class Gathered:
    """The rows of all batches in one array of `height` rows, which is made when the first batch comes."""

    def __init__(self, height: int):
        self.rows: Any = None
        self._height, self._filled = height, 0

    def append(self, rows: NDArray[Any]) -> None:
        start, self._filled = self._filled, self._filled + len(rows)
        if len(rows) == self._height:  # A stored table is a single batch, and needs no copy.
            self.rows = np.require(rows, requirements=("C", "W"))
            return
        if not start:
            self.rows = np.empty((self._height, *rows.shape[1:]), rows.dtype)
        self.rows[start : self._filled] = rows


class LineNumbers(Gathered):
    """The line of each row. Where no line between the rows is passed over, that takes no array."""

    def __init__(self, frame: Frame):
        super().__init__(frame.height)
        self.rows = frame.lines if len(frame.lines) == frame.height else None

    def append(self, rows: NDArray[Any]) -> None:
        if not isinstance(self.rows, range):
            super().append(rows)


def as_it_looks(label: str) -> str:
    """Return one spelling for labels that look alike. An accent has two, and so has a space."""
    return label if label.isascii() else unicodedata.normalize("NFC", label).replace("\xa0", " ")


class Numbering:
    """Numbers names in the order in which they first appear. Those with the same `key` share a number."""

    def __init__(self, noun: str, budget: Budget, key: Callable[[str], str] = as_it_looks):
        self.names: list[str] = []
        self._noun, self._budget, self._key = noun, budget, key
        self._by_name: dict[str, int] = {}
        self._by_key: dict[str, int] = {}

    def numbers_of(self, texts: list[TextColumn], lines: Integers, columns: list[int]) -> list[Integers]:
        """Return the number in each cell. `lines` and `columns` are where the cells stand."""
        known = [self._known(text.words) for text in texts]
        if any((numbers < 0).any() for numbers in known):
            self._add(texts, known, lines, columns)
            known = [self._known(text.words) for text in texts]
        return [numbers.take(text.codes) for numbers, text in zip(known, texts, strict=True)]

    def _known(self, words: list[str]) -> Integers:
        return np.fromiter(map(self._by_name.get, words, repeat(-1)), np.int64, len(words))

    def _add(
        self, texts: list[TextColumn], known: list[Integers], lines: Integers, columns: list[int]
    ) -> None:
        first_cells: list[tuple[int, int, str]] = []
        for side, (text, numbers) in enumerate(zip(texts, known, strict=True)):
            rows = np.full(len(numbers), len(lines))
            np.minimum.at(rows, text.codes, np.arange(len(lines)))
            unknown = np.flatnonzero((numbers < 0) & (rows < len(lines)))
            first_cells += zip(
                rows[unknown].tolist(), repeat(side), map(text.words.__getitem__, unknown.tolist())
            )
        first_cells.sort()
        new = list(dict.fromkeys(name for _, _, name in first_cells))

        def where(index: int) -> str:
            row, side = next((row, side) for row, side, name in first_cells if name == new[index])
            return f"at {place(lines[row], columns[side])}"

        if "" in new:
            raise InputError(
                f"The {self._noun} {where(new.index(''))} is empty. Fill it in, or remove that line."
            )
        self._budget.take_labels(new, where)
        for name in new:
            self._by_name[name] = number = self._by_key.setdefault(self._key(name), len(self.names))
            if number == len(self.names):
                self.names.append(name)
