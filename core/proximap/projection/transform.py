"""A map's fitted transform as a short monotone curve, and the disparities that it gives new values."""

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.operations.scoring import in_map_units
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import Listed
from proximap.pairs.sampled import Sampled
from proximap.results import FittedTransform

LEVELS = 128  # An ordinal curve is within 1/LEVELS of the disparities' range at every known value.
SMALL_VALUES = 32  # Further knots, crowded towards the smallest values, which a weighting stresses.
FEW_TIES, NARROW = 32, 0.02  # The latter is a share of the largest disparity.


def fitted_transform(
    pairs: PairSet | Sampled, coordinates: Floats, options: Options
) -> FittedTransform | None:
    """The transform that suits `coordinates` best. `pairs` are the model's objective."""
    if options.transform == "ratio":
        return None
    if not isinstance(pairs, Listed) or not pairs.norm:  # All objects are alike, so nothing was fitted.
        return FittedTransform(np.array([0.0, 1.0]), np.array([0.0, 1.0]))
    values, disparities = pairs.values, pairs.fit(in_map_units(coordinates, pairs.length)).disparities
    if options.transform == "interval":
        ends = [values.argmin(), values.argmax()]
        return FittedTransform(values[ends], disparities[ends] * pairs.length)
    knots = np.unique(values[_telling_pairs(disparities)])
    # An ordinal fit keeps its pairs in order of value, so each knot's ties lie between two of these.
    edges = np.stack([values.searchsorted(knots, side) for side in ("left", "right")], axis=1).ravel()
    edges = edges[edges < len(values)]
    ranges = [extreme.reduceat(disparities, edges)[::2] for extreme in (np.minimum, np.maximum)]
    levels = np.maximum.accumulate(np.stack(ranges, axis=1).ravel()) * pairs.length
    knots, rises = np.repeat(knots, 2), np.diff(levels) > 0
    corners = np.append(True, rises) | np.append(rises, True)
    curve = np.unique([knots[corners], levels[corners]], axis=1)
    return FittedTransform(*np.ascontiguousarray(curve))


def _telling_pairs(disparities: Floats) -> Integers:
    """The pairs on both sides of each of a number of evenly spaced levels, or all if they are few."""
    count = len(disparities)
    if count <= 2 * LEVELS:
        return np.arange(count)
    crossings = disparities.searchsorted(np.linspace(disparities.min(), disparities.max(), LEVELS + 1))
    ranks = np.geomspace(1, count, SMALL_VALUES).astype(np.int64)
    return np.concatenate([crossings - 1, crossings, ranks - 1, [count - 1]]).clip(0, count - 1)


def disparity_range(curve: FittedTransform, options: Options, values: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest disparity of each value. They are one array unless a value joins a tie."""
    knots, levels = curve.dissimilarity, curve.disparity
    if options.transform == "interval":
        slope = (levels[-1] - levels[0]) / ((knots[-1] - knots[0]) or np.inf)
        line = levels[0] + slope * (values - knots[0])
        # Below the smallest known value it falls to zero, or the intercept would part a copy from its twin.
        below = values < knots[0]
        ceiling = levels[0] * (values[below] / knots[0])
        line[below] = line[below].clip(0).clip(max=ceiling)
        return line, line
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
