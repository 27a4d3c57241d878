"""Whether categories differ in the distances to their centroids (Anderson, 2006), as in `betadisper`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.runtime.run import Run
from proximap.statistics.grouping import Grouping
from proximap.statistics.permanova import Squares
from proximap.statistics.regression import standardized


@dataclass(frozen=True)
class DispersionTest:
    """Each result is a share of the distances' variation that lies between categories."""

    squares: Squares
    grouping: Grouping
    distances: Floats

    @classmethod
    def of(cls, squares: Squares, grouping: Grouping) -> Self | None:
        """None if the distances vary within no category, as in categories of two objects."""
        distances = _distances(squares.within / grouping.sizes[grouping.codes], grouping)
        varies = np.abs(distances - grouping.means(distances)).max() > 1e-10 * distances.max()
        return cls(squares, grouping, distances) if varies else None

    @property
    def explained(self) -> float:
        return _explained(self.distances, self.grouping)

    def permuted(self, orders: Integers) -> Floats:
        """For each order of the residuals, as in vegan's `permutest`."""
        return self.grouping.between(self._residuals, orders)[:, 0]

    def regrouped(self, orders: Integers, run: Run) -> Floats:
        """For each order of the categories, with their centroids found anew.

        Within strata only this has the right size, where categories are spread unevenly over them.
        """
        means = self.squares.means_within(self.grouping, orders, run)
        groupings = (Grouping(self.grouping.names, self.grouping.codes[order]) for order in orders)
        return np.array(
            [_explained(_distances(own, each), each) for own, each in zip(means, groupings, strict=True)]
        )

    @cached_property
    def _residuals(self) -> Floats:
        return standardized(self.distances - self.grouping.means(self.distances))[:, None]


def _distances(means_within: Floats, grouping: Grouping) -> Floats:
    """On non-Euclidean data a squared distance can be negative. It counts as zero, as in vegan."""
    squares = means_within - grouping.means(means_within) / 2
    return np.sqrt(np.where(squares > 1e-14 * means_within, squares, 0))


def _explained(distances: Floats, grouping: Grouping) -> float:
    between = grouping.means(offsets := distances - distances.sum() / len(distances))
    return float(between @ between / (offsets @ offsets or 1))
