"""Objects in categories, and the variation between the categories' means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.permutations import sum_between_groups


@dataclass(frozen=True)
class Grouping:
    names: list[str]  # Sorted.
    codes: Integers  # Each object's place in `names`.

    @classmethod
    def of(cls, categories: Sequence[str]) -> Self:
        names = sorted(set(categories))
        places = {name: place for place, name in enumerate(names)}
        return cls(names, np.fromiter(map(places.__getitem__, categories), np.int64, len(categories)))

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.codes)

    def reordered(self, order: Integers) -> "Grouping":
        """Return the grouping in which each object has the category of its entry in `order`."""
        return Grouping(self.names, self.codes[order])

    def means(self, values: Floats) -> Floats:
        """Return for each object the mean of `values` in its category."""
        return np.asarray(np.bincount(self.codes, values) / self.sizes)[self.codes]

    def between(self, columns: Floats, orders: Integers) -> Floats:
        """Return the sum of squares between categories, for each permutation (row) and centred column."""
        room, found = np.zeros((len(self.names), columns.shape[1])), np.zeros((len(orders), columns.shape[1]))
        sum_between_groups(np.ascontiguousarray(columns), self.codes, 1 / self.sizes, orders, room, found)
        return found
