"""Drawing each row of counts down to one depth, several times over, as vegan's `avgdist` does.

A sample with more reads shows more taxa, and its proportions are less noisy, so groups that differ only in
depth can differ significantly even as proportions. Reads are drawn without replacement. Later steps and the
metric apply to each draw, and the dissimilarities are averaged over the draws. Averaging smooths deep samples
more than shallow ones, so some bias remains where the shallow group is also the small one.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers, Reals

MOST_DRAWS = 25
# All draws together have at most this many cells, and this many pairs of rows. So the points that are too
# many for a matrix get one draw, and their features are plain rows, as trees and principal axes need.
MOST_CELLS = 5000**2
MOST_READS = 10**9 - 1  # In a row. Beyond it numpy's hypergeometric variates lose precision.
VARIATE_COST = 12  # How many single reads can be picked in the time of one hypergeometric variate.


def draw_count(rows: int, columns: int) -> int:
    """Return how many draws a table gets. More only smooth its distances: tests hold their size with one."""
    return min(max(MOST_CELLS // max(rows * max(rows, columns), 1), 1), MOST_DRAWS)


def totals_of(counts: Reals) -> Floats:
    return np.asarray(counts.sum(axis=1, dtype=np.float64))


def default_depth(counts: Reals) -> int:
    """Return the smallest row sum that is at least a tenth of the median, and is not zero."""
    totals = totals_of(counts)
    usable = totals[totals >= max(np.median(totals) / 10, 1)]
    return int(usable.min()) if len(usable) else 1


@dataclass(frozen=True)
class Rarefying:
    """Draws `depth` reads from a row, `draws` times. The draws depend on its counts and the seed alone.

    So they are the same in any order, on any thread, and when a mapped sample is sent again as a new one.
    """

    depth: int
    draws: int
    seed: int

    def __call__(self, rows: Reals) -> Floats:
        """Return the rarefied rows, shaped (rows, draws, columns), or (rows, columns) for one draw."""
        drawn = np.zeros((len(rows), self.draws, rows.shape[1]))
        for row, out in zip(rows, drawn, strict=True):
            columns, counts = self.draw(row)
            out[:, columns] = counts
        return drawn if self.draws > 1 else drawn[:, 0]

    def draw(self, row: Reals, *, keep: bool = False) -> tuple[Integers, NDArray[np.number]]:
        """Return the columns that have reads, and each draw's counts in them. A shallow row is scaled up."""
        counts = row[columns := np.flatnonzero(row != 0)].astype(np.int64)
        if (total := int(counts.sum())) <= self.depth:
            return columns, counts * (self.depth / max(total, 1))
        key = int.from_bytes(hashlib.sha256(columns.tobytes() + counts.tobytes()).digest()[:16])
        if key in self._kept:
            return columns, self._kept[key]
        is_few = total + self.draws * self.depth < VARIATE_COST * self.draws * len(counts)
        drawn = np.random.default_rng([self.seed, key]).multivariate_hypergeometric(
            counts, self.depth, self.draws, method="count" if is_few else "marginals"
        )
        if keep:
            self._kept[key] = drawn.astype(np.int32)
        return columns, drawn

    @cached_property
    def _kept(self) -> dict[int, NDArray[np.int32]]:
        """The cache of draws, by a hash of the row's counts.

        A solve passes over its rows several times, and drawing is the dearest part of a pass.
        """
        return {}
