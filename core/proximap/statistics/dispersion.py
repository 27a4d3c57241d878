"""Whether categories differ in the distances to their centres (Anderson, 2006), as in `betadisper`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.runtime.run import Run
from proximap.statistics.grouping import Grouping
from proximap.statistics.medians import Medians
from proximap.statistics.permanova import Squares
from proximap.statistics.regression import standardized

# Steps towards each permutation's medians. The observed order gets as many, so the test keeps its size.
REGROUPED_STEPS = 3


@dataclass(frozen=True)
class DispersionTest:
    """A test of equal dispersion.

    Its statistic is the share of the distances' variation between categories.
    """

    squares: Squares
    medians: Medians | None  # Without them, the centres are centroids.
    grouping: Grouping
    distances: Floats

    @classmethod
    def of(cls, squares: Squares, medians: Medians | None, grouping: Grouping, run: Run) -> Self | None:
        """Build the test. Return None if no category's distances vary, as in categories of two."""
        if medians:
            distances = medians.distances(grouping.codes[None], run)[0]
        else:
            distances = _to_centroids(squares.within / grouping.sizes[grouping.codes], grouping)
        varies = np.abs(distances - grouping.means(distances)).max() > 1e-10 * distances.max()
        return cls(squares, medians, grouping, distances) if varies else None

    @property
    def explained(self) -> float:
        return _explained(self.distances, self.grouping)

    def permuted(self, orders: Integers) -> Floats:
        """Return the statistic for each permutation of the residuals, as in vegan's `permutest`."""
        return self.grouping.between(self._residuals, orders)[:, 0]

    def regrouped(self, orders: Integers, run: Run) -> Floats:
        """Return the statistic for each permutation of the categories, with their centres found anew.

        With strata only this has the right size, where categories are spread unevenly over them.
        """
        groupings = [self.grouping.reordered(order) for order in orders]
        if self.medians:
            distances = list(self.medians.distances(self.grouping.codes[orders], run, REGROUPED_STEPS))
        else:
            means = self.squares.means_within(self.grouping, orders, run)
            distances = list(map(_to_centroids, means, groupings))
        return np.array(list(map(_explained, distances, groupings)))

    @cached_property
    def _residuals(self) -> Floats:
        return standardized(self.distances - self.grouping.means(self.distances))[:, None]


def _to_centroids(means_within: Floats, grouping: Grouping) -> Floats:
    """Return each object's distance to its category's centroid, from its mean δ² within the category.

    On non-Euclidean data a squared distance can be negative. It counts as zero, as in vegan.
    """
    squares = means_within - grouping.means(means_within) / 2
    return np.sqrt(np.where(squares > 1e-14 * means_within, squares, 0))


def _explained(distances: Floats, grouping: Grouping) -> float:
    between = grouping.means(offsets := distances - distances.sum() / len(distances))
    return float(between @ between / (offsets @ offsets or 1))
