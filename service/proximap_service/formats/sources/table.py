"""A source as rows of cells. Its methods take line numbers and columns from a plan, and guess nothing."""

from abc import abstractmethod
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap_service.formats.errors import place
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.cells import Cell, shown
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.numbers import Numbers, Where
from proximap_service.formats.sources.sample import Sample
from proximap_service.formats.sources.source import Source

BATCH_CELLS = 50_000
TOO_SHORT = "A cell is lacking at {place}: the table has {needed:,} columns. Give each row all its cells."


@dataclass(frozen=True)
class Body:
    """The rows of a table whose columns each hold one kind of thing.

    Attributes:
        lines: Where they stand.
        length: How many cells each has, with any empty ones at its end.
        needed: How many of those a row must have.
        too_short: The message about a row that has fewer.
        labels: A column whose cells are expected to differ, so that looking for repeats would waste time.
    """

    lines: range
    length: int
    needed: int
    too_short: str = TOO_SHORT
    labels: int | None = None

    def fitted(self, number: int, cells: Sequence[Cell]) -> Sequence[Cell]:
        """Return a row with exactly `length` cells, or refuse it."""
        if len(cells) == self.length:
            return cells
        extra = next((at for at in range(self.length, len(cells)) if shown(cells[at])), None)
        if extra is not None:
            raise InputError(
                f"There is a cell too many at {place(number, extra)}: the table has {self.needed:,} columns. "
                "Quote any cell that holds the delimiter."
            )
        if len(cells) < self.needed:
            raise InputError(
                self.too_short.format(line=number, place=place(number, len(cells)), needed=self.needed)
            )
        return [*cells, *[""] * self.length][: self.length]


@dataclass(frozen=True)
class Batch:
    """Some rows: their line numbers, their numbers row by row, and their text column by column."""

    lines: Integers
    values: Floats
    texts: list[TextColumn]


class Table(Source):
    """A subclass gives `sample` and `rows`, and may have quicker ways to do the rest.

    Attributes:
        delimiter: What parts the cells. It is a tab if they are stored apart.
        numbers: Reads those that are written as text.
        has_comments: Whether a line that starts with `#` may be a comment.
    """

    delimiter = "\t"
    numbers: Numbers
    has_comments = True

    @cached_property
    def sample(self) -> Sample:
        return self._sampled()

    def from_line(self, number: int) -> Self:
        table = super().from_line(number)
        vars(table).pop("sample", None)
        return table

    @abstractmethod
    def _sampled(self) -> Sample: ...

    @abstractmethod
    def rows(self, lines: range) -> Iterator[tuple[int, Sequence[Cell]]]:
        """Yield the number and the cells of each of these lines that holds something."""

    def settled(self, options: FileOptions) -> FileOptions:
        """Return the options, with those filled in that this kind of file leaves no doubt about."""
        return options

    def values(self, cells: Sequence[Cell], where: Where) -> Floats:
        """Convert cells to numbers. Those that are stored as numbers never pass through text."""
        with suppress(TypeError):
            return np.frombuffer(array("d", cells))  # type: ignore[type-var]
        written = [at for at, cell in enumerate(cells) if isinstance(cell, str) and cell]
        values = np.array([np.nan if isinstance(cell, str) else cell for cell in cells])
        if written:
            texts = [str(cells[at]) for at in written]
            values[written] = self.numbers.of_cells(texts, lambda index: where(written[index]))
        return values

    def labelled_rows(self, lines: range, lead: int) -> Iterator[tuple[int, str, Floats]]:
        """Yield each row's number, label and values. `lead` is 1 if a label stands first, and else 0."""
        for number, cells in self.rows(lines):
            values = self.values(cells[lead:], partial(_place_after, number, lead))
            yield number, shown(cells[0]) if lead else "", values

    def batches(self, body: Body, numeric: list[int], textual: list[int]) -> Iterator[Batch]:
        """Yield these columns of the body's rows, some rows at a time."""
        rows = self.rows(body.lines)
        while some := list(islice(rows, BATCH_CELLS // body.length + 1)):
            lines = np.array([number for number, _ in some])
            cells = [cell for row in some for cell in body.fitted(*row)]
            yield self._batch_of(lines, cells, body.length, numeric, textual)

    def _batch_of(
        self, lines: Integers, cells: Sequence[Cell], length: int, numeric: list[int], textual: list[int]
    ) -> Batch:
        """Pick columns from rows of `length` cells that are laid end to end."""
        count = len(numeric)
        chosen: list[Cell] = [""] * (count * len(lines))
        for index, column in enumerate(numeric):
            chosen[index::count] = cells[column::length]
        values = self.values(chosen, lambda at: place(lines[at // count], numeric[at % count]))
        texts = [TextColumn.of(cells[column::length]) for column in textual]
        return Batch(lines, values.reshape(len(lines), count), texts)


def _place_after(number: int, lead: int, index: int) -> str:
    return place(number, lead + index)
