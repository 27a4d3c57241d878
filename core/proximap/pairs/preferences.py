"""Pairs of a rater and an object."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.listed import Listed


@dataclass(frozen=True)
class Preferences:
    """The raters' values, as pairs of a rater and an object.

    Objects are numbered first, and raters after them. `pairs` are sorted by rater, then by value.
    """

    pairs: Listed
    objects: int

    @classmethod
    def of(cls, table: Floats, weights: Floats | None) -> Self:
        """Build the pairs from a table with a row for each rater, and NaN where a value is missing."""
        order = np.argsort(table, axis=1, kind="stable")
        raters, places = np.nonzero(~np.isnan(np.take_along_axis(table, order, 1)))
        cells, (count, objects) = (raters, order[raters, places]), table.shape
        kept = None if weights is None else weights[cells]
        return cls(Listed.of(objects + count, objects + raters, cells[1], table[cells], kept), objects)

    @property
    def raters(self) -> int:
        return self.pairs.size - self.objects

    @cached_property
    def counts(self) -> Integers:
        return self.pairs.degrees[self.objects :]

    @cached_property
    def starts(self) -> Integers:
        """Where each rater's pairs begin, and where the last one's end."""
        return np.append(0, np.cumsum(self.counts))

    @cached_property
    def is_new_value(self) -> np.ndarray:
        """Whether each pair begins a run of one rater's equal values."""
        is_new = np.diff(self.pairs.values, prepend=np.nan) != 0
        is_new[self.starts[:-1][self.counts > 0]] = True
        return np.asarray(is_new)

    @cached_property
    def levels(self) -> Integers:
        """How many different values each rater gave."""
        return self.by_rater(self.is_new_value.astype(np.float64)).astype(np.int64)

    @cached_property
    def ranks(self) -> Floats:
        """Each pair's place among its rater's, from 0 to 1. Ties share their mean place."""
        runs = np.flatnonzero(self.is_new_value)
        lengths = np.diff(runs, append=self.pairs.known)
        middles = (runs + lengths / 2).repeat(lengths) - self.starts[:-1].repeat(self.counts)
        return np.asarray(middles / self.counts.repeat(self.counts))

    def as_ranks(self) -> Self:
        return replace(self, pairs=replace(self.pairs, values=self.ranks, length=1.0))

    def by_rater(self, values: Floats) -> Floats:
        return self.pairs.by_object(values)[self.objects :]

    def of_raters(self, chosen: Integers) -> Self:
        """Return the preferences of the `chosen` raters only, renumbered.

        `chosen` must be in rising order.
        """
        numbers = np.full(self.pairs.size, -1)
        numbers[self.objects + chosen] = self.objects + np.arange(len(chosen))
        kept = self.pairs.taking(numbers[self.pairs.first] >= 0)
        pairs = replace(kept, size=self.objects + len(chosen), first=numbers[kept.first].astype(np.uint32))
        return replace(self, pairs=pairs)


@dataclass(frozen=True)
class Panel:
    """All raters. `preferences` holds only those whose values can place them."""

    preferences: Preferences
    placed: Integers
    size: int
    labels: list[str] | None
