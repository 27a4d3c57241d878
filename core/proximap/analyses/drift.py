"""The asymmetry of a square as an arrow at each object (Borg and Groenen, 2005, section 23.5)."""

import numpy as np
import scipy

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.results import Drift
from proximap.runtime.run import blocks


def analyse(solved: Solved) -> Drift:
    """Return each object's drift vector, and the share of the squares that is skew-symmetric.

    Only the pairs that are known both ways round count.
    """
    skew, pairs = solved.problem.skew, solved.problem.pairs
    assert skew is not None  # `prepare` has checked both.
    assert pairs is not None
    points = (solved.result.coordinates - solved.result.coordinates[0]) / pairs.length

    def of_rows(block: tuple[int, int]) -> tuple[Floats, Floats]:
        own, is_known = points[slice(*block)], ~np.isnan(skew[slice(*block)])
        halves = np.where(is_known, skew[slice(*block)] / pairs.length, 0)
        distances = scipy.spatial.distance.cdist(own, points)
        factors = halves / np.where(distances > 1e-12, distances, np.inf)
        sums = factors @ points - factors.sum(axis=1, keepdims=True) * own
        means = np.where(is_known, np.nan_to_num(pairs.rows(np.arange(*block))), 0)
        squares = np.array([np.vdot(halves, halves), np.vdot(means, means)], np.float64)
        return sums / is_known.sum(axis=1, keepdims=True).clip(1), squares

    vectors, squares = zip(*solved.run.map(of_rows, blocks(*skew.shape)), strict=True)
    skewed, symmetric = np.sum(squares, axis=0)
    return Drift(np.concatenate(vectors) * pairs.length, float(skewed / (skewed + symmetric or 1)))
