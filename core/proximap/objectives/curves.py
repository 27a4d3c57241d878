"""A map's fitted transform as a short monotone curve, and the disparities that it gives new values."""

from itertools import product

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.results import FittedTransform

LEVELS = 128  # A curve is within 1/LEVELS of the disparities' range at every known value.
SMALL_VALUES = 32  # Further knots, crowded towards the smallest values, which a weighting stresses.
FEW_TIES = 32  # With more ties than this, the narrow ones get a single disparity.
NARROW = 0.02  # A tie is narrow if its range is below this share of the largest disparity.


def through(values: Floats, disparities: Floats) -> FittedTransform:
    """Return a short monotone curve through the pairs' disparities. The pairs must be sorted by value."""
    knots = np.unique(values[_knot_pairs(disparities)])
    # Each knot's ties lie between two of these.
    edges = np.stack([values.searchsorted(knots, side) for side in ("left", "right")], axis=1).ravel()
    edges = edges[edges < len(values)]
    ranges = [extreme.reduceat(disparities, edges)[::2] for extreme in (np.minimum, np.maximum)]
    levels = np.maximum.accumulate(np.stack(ranges, axis=1).ravel())
    knots, rises = np.repeat(knots, 2), np.diff(levels) > 0
    corners = np.append(True, rises) | np.append(rises, True)
    curve = np.unique([knots[corners], levels[corners]], axis=1)
    return FittedTransform(*np.ascontiguousarray(curve))


def _knot_pairs(disparities: Floats) -> Integers:
    """Choose the pairs that give the knots: those beside evenly spaced disparity levels, or all if few."""
    count = len(disparities)
    if count <= 2 * LEVELS:
        return np.arange(count)
    crossings = disparities.searchsorted(np.linspace(disparities.min(), disparities.max(), LEVELS + 1))
    ranks = np.geomspace(1, count, SMALL_VALUES).astype(np.int64)
    return np.concatenate([crossings - 1, crossings, ranks - 1, [count - 1]]).clip(0, count - 1)


def interpolated(curve: FittedTransform, values: Floats) -> tuple[Floats, Floats]:
    """Return the lowest and highest disparity that the curve gives each value.

    The two are one array unless a value joins a tie.
    """
    knots, levels = curve.dissimilarity, curve.disparity
    if knots[0] > 0:
        knots, levels = np.insert(knots, 0, 0), np.insert(levels, 0, 0)
    ties = np.flatnonzero(np.diff(knots) == 0)
    if len(ties) > FEW_TIES:  # A range costs rounds of placement, and the middle of a narrow one will do.
        narrow = levels[ties + 1] - levels[ties] < NARROW * levels[-1]
        ends, levels = np.stack([ties[narrow], ties[narrow] + 1], axis=1), levels.copy()
        levels[ends], ties = levels[ends].mean(axis=1, keepdims=True), ties[~narrow]
    # Beyond the largest known value, disparities grow in proportion.
    highest = np.interp(values, knots, levels) * np.maximum(values / knots[-1], 1)
    if not len(ties):
        return highest, highest
    nearest = ties[knots[ties].searchsorted(values).clip(max=len(ties) - 1)]
    tied = knots[nearest] == values
    return np.where(tied, levels[nearest], highest), np.where(tied, levels[nearest + 1], highest)


def subset_inverses(gram: Floats) -> Floats:
    """Return for each subset of a basis the inverse of its normal equations, with zeros for the rest."""
    # Uneven weights can make some functions far smaller than others, which would then pass for zero.
    subsets = np.array(list(product((0, 1), repeat=len(gram)))) / np.sqrt(gram.diagonal().clip(1e-280))
    scales = subsets[:, :, None] * subsets[:, None]
    return np.ascontiguousarray(np.linalg.pinv(gram * scales, rtol=1e-12, hermitian=True) * scales)
