"""Distances to spatial medians, from dissimilarities alone, as vegan's `betadisper` finds them.

Dissimilarities that are not Euclidean have principal coordinates with real and with imaginary axes. A
category has a median on each set of axes, and the squared distance to the second is taken from that to the
first (Anderson, 2006).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.dense import Dense
from proximap.runtime.run import Run

ROUNDING = 1e-12  # Of an eigenvalue or a squared distance, as a share of the largest.
TOLERANCE, MAX_STEPS = 1e-11, 1000


@dataclass(frozen=True)
class Medians:
    """The squared distances among some objects on the real axes, and on the imaginary ones if any."""

    real: Floats
    imaginary: Floats | None

    @classmethod
    def of(cls, pairs: Dense, objects: Integers) -> Self:
        squares = np.square(pairs.values[np.ix_(objects, objects)] * pairs.unit, dtype=np.float64)
        np.fill_diagonal(squares, 0)
        means = squares.mean(axis=0)
        values, vectors = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
        if not (is_imaginary := values < -ROUNDING * values[-1]).any():
            return cls(squares, None)
        axes = vectors[:, is_imaginary] * np.sqrt(-values[is_imaginary])
        products = axes @ axes.T
        imaginary = products.diagonal() + products.diagonal()[:, None] - 2 * products
        return cls(squares + imaginary, imaginary)

    def distances(self, codes: Integers, run: Run, steps: int = MAX_STEPS) -> Floats:
        """Return each object's distance to its category's median, for each row of the categories' `codes`.

        A squared distance that comes out negative counts as zero, as in vegan.
        """
        squares = np.zeros(codes.shape)
        for code in range(codes.max() + 1):
            run.report()
            objects = np.flatnonzero((codes == code).any(axis=0))
            is_member, block = codes[:, objects] == code, np.ix_(objects, objects)
            own = _squares_to_median(self.real[block], is_member, steps)
            if self.imaginary is not None:
                own -= _squares_to_median(self.imaginary[block], is_member, steps)
            squares[:, objects] += own * is_member
        return np.sqrt(np.where(squares > ROUNDING * squares.max(axis=1, keepdims=True), squares, 0))


def _squares_to_median(squares: Floats, is_member: np.ndarray, steps: int) -> Floats:
    """Return the squared distances to the median of each row's members, by Weiszfeld's (1937) iteration.

    From the centroid, each step goes to the members' mean weighted by 1/distance. The mean with weights w is
    at the squared distances Δw − wᵀΔw/2, so no coordinates are needed.
    """
    weights = is_member / is_member.sum(axis=1, keepdims=True)
    for _ in range(steps + 1):
        found = weights @ squares
        spread = np.vecdot(found, weights)[:, None] / 2
        found -= spread
        # The median may be one of the members, whose weight must stay finite.
        floor = ROUNDING**2 * found.max(axis=1, keepdims=True).clip(ROUNDING**2)
        before, weights = weights, is_member / np.sqrt(np.maximum(found, floor))
        weights /= weights.sum(axis=1, keepdims=True)
        if np.abs(weights - before).max() < TOLERANCE:
            break
    return np.asarray(found)
