"""Sums of squares from dissimilarities alone (Anderson, 2001), as in vegan's `adonis2`.

A set of n objects has the sum of squares Σδ²/n over its pairs, whether or not δ is Euclidean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.permutations import COLUMNS, ROWS, TILE, sum_pairs, sum_squares
from proximap.pairs.dense import Dense
from proximap.runtime.layout import aligned_empty, aligned_zeros, frozen
from proximap.runtime.run import Run, blocks
from proximap.statistics.grouping import Grouping

PAIRS_PER_CALL = 4e6  # About 20 ms for a batch of permutations.


@dataclass(frozen=True)
class Squares:
    """The squared dissimilarities among some objects, in map units."""

    pairs: Dense
    objects: Integers
    total: float  # Their sum of squares; NaN if a pair is missing.
    within: Floats  # Each one's Σδ² to the others of its group.

    @classmethod
    def of(cls, pairs: Dense, objects: Integers, groups: Integers, run: Run) -> Self:
        sums, values, of_all = np.empty((2, pairs.size)), frozen(pairs.values), np.full(pairs.size, -1)
        of_all[objects] = groups
        run.map(lambda rows: sum_squares(values, pairs.unit, of_all, *rows, sums), blocks(*values.shape))
        return cls(pairs, objects, float(sums[0, objects].sum()) / (2 * len(objects)), sums[1, objects])

    def explained_by_numbers(self, rows: Floats, run: Run) -> Floats:
        """Return R² for each row of standardized values x: xᵀ·B·x over the trace of the Gram matrix B."""
        return -_totals(self._sums(rows, run, if_equal=False), len(rows)) / self.total

    def explained_by_groups(self, grouping: Grouping, orders: Integers, run: Run) -> Floats:
        """Return R² for each permutation of the categories."""
        return 1 - _totals(self._sums(_codes_of(grouping, orders), run), len(orders)) / self.total

    def means_within(self, grouping: Grouping, orders: Integers, run: Run) -> Floats:
        """Return for each permutation each object's mean δ² to its category's members, itself included."""
        sums = self._sums(_codes_of(grouping, orders), run, whole_rows=True)
        return sums.mT.reshape(-1, sums.shape[1])[: len(orders), self.objects]

    def _sums(self, codes: Floats, run: Run, *, if_equal: bool = True, whole_rows: bool = False) -> Floats:
        size, values = self.pairs.size, frozen(self.pairs.values)
        rows = self.objects if len(self.objects) < size else slice(size)  # The others keep the code 0.
        permuted = aligned_zeros((-(-len(codes) // TILE), -(-size // ROWS) * ROWS, TILE), np.float64)
        sums = np.zeros(permuted.shape if whole_rows else (len(permuted), ROWS, TILE))
        for tile, (first, last) in zip(permuted, blocks(len(codes), 1, TILE), strict=True):
            tile[rows, : last - first] = codes[first:last].T
        room = aligned_empty((ROWS, COLUMNS), np.float64)
        for columns in blocks(size, 1, max(PAIRS_PER_CALL // (size * COLUMNS), 1) * COLUMNS):
            run.report()
            sum_pairs(values, self.pairs.unit, permuted, if_equal, whole_rows, columns, room, sums)
        return sums


def _codes_of(grouping: Grouping, orders: Integers) -> Floats:
    """Return each object's category code in each permutation.

    A code is the weight of the category's pairs, 1/size, which may differ among permutations.

    The last bits tell categories of equal size apart.
    """
    count = len(grouping.names)
    cells = grouping.codes.take(orders) + count * np.arange(len(orders))[:, None]
    bits = (1 / np.bincount(cells.ravel())).view(np.int64) + np.tile(np.arange(count), len(orders))
    return bits.view(np.float64).take(cells)


def _totals(sums: Floats, count: int) -> Floats:
    """Sum the kernel's output over the objects, for each of `count` permutations."""
    return np.asarray(sums.sum(axis=1)).ravel()[:count]
