"""A map's fitted transform as a short monotone curve, and the disparities that it gives new values."""

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import Listed
from proximap.pairs.sampled import Sampled
from proximap.results import FittedTransform
from proximap.scoring import in_map_units

LEVELS = 128  # An ordinal curve is within 1/LEVELS of the disparities' range at every known value.
SMALL_VALUES = 32  # Further knots, crowded towards the smallest values, which a weighting stresses.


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
