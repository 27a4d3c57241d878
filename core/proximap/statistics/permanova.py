"""Sums of squares from dissimilarities alone (Anderson, 2001 and 2006), as in `adonis2` and `betadisper`.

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

    def explained_by_numbers(self, values: Floats, orders: Integers, run: Run) -> Floats:
        """R² of each order of standardized values x. It is xᵀ·B·x over the trace of the Gram matrix B."""
        return -self._sums(values, orders, run, if_equal=False) / self.total

    def explained_by_groups(self, grouping: Grouping, orders: Integers, run: Run) -> Floats:
        """R² of each order of the categories."""
        # A category's code is its pairs' weight, 1/size. The last bits tell those of equal size apart.
        codes = ((1 / grouping.sizes).view(np.int64) + np.arange(len(grouping.sizes))).view(np.float64)
        return 1 - self._sums(codes[grouping.codes], orders, run, if_equal=True) / self.total

    def distances_to_centroids(self, grouping: Grouping) -> Floats:
        """On non-Euclidean data a squared distance can be negative. It counts as zero, as in vegan."""
        means = self.within / grouping.sizes[grouping.codes]
        squares = means - grouping.means(means) / 2
        return np.sqrt(np.where(squares > 1e-14 * means, squares, 0))

    def _sums(self, codes: Floats, orders: Integers, run: Run, *, if_equal: bool) -> Floats:
        size, tiles = self.pairs.size, -(-len(orders) // TILE)
        rows = self.objects if len(self.objects) < size else slice(size)  # The others keep the code 0.
        permuted = aligned_zeros((tiles, -(-size // ROWS) * ROWS, TILE), np.float64)
        for tile, (first, last) in zip(permuted, blocks(len(orders), 1, TILE), strict=True):
            tile[rows, : last - first] = codes.take(orders[first:last]).T
        room, sums, values = aligned_empty((ROWS, COLUMNS), np.float64), np.zeros(tiles * TILE), frozen(self.pairs.values)
        for columns in blocks(size, 1, max(PAIRS_PER_CALL // (size * COLUMNS), 1) * COLUMNS):
            run.report()
            sum_pairs(values, self.pairs.unit, permuted, if_equal, *columns, room, sums)
        return sums[: len(orders)]
