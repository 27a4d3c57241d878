"""How well a map fits: its stress, and each object's share of it."""

import math

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.objectives.base import Scored
from proximap.pairs.base import EXACT, Sums
from proximap.results import Evaluation, Stress
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run


def in_map_units(coordinates: Floats, length: float) -> Floats:
    """Return coordinates in map units and in the kernels' layout.

    They are taken about the first object, so that a far-off origin costs no digits.
    """
    return by_axis((coordinates - coordinates[0]) / length)


def evaluation_of(scored: Scored, coordinates: Floats, run: Run) -> Evaluation:
    """Return a map's raw stress, normalized stress and Stress-1, and each object's share in percent."""
    points = in_map_units(coordinates, scored.length)
    sums = scored.measure(points, run)
    raw = float(sums.shares.sum() / 2)
    if raw and not sums.norm:
        raise InputError("All dissimilarities are zero, so only a map of one dot has a normalized stress.")
    if not math.isfinite(raw * scored.stress_unit):
        raise InputError("The stress of `coordinates` overflows. Use a larger unit.", field="coordinates")
    stress = Stress(
        raw * scored.stress_unit,
        raw and raw / sums.norm,
        _stress1(scored, points, sums, run),
        scored.sampled_pairs,
    )
    return Evaluation(stress, sums.shares * (50 / raw if raw > EXACT * sums.norm else 0))


def _stress1(scored: Scored, points: Floats, sums: Sums, run: Run) -> float:
    """Return Kruskal's Stress-1. For every transform, his f(δ) is a multiple of the disparities."""
    raw, extent = float(sums.shares.sum() / 2), float(np.abs(points).max())
    if not raw:
        return 0.0
    if not extent:  # The formula gives 0/0, and one dot explains nothing.
        return 1.0
    for attempt in range(3):
        residual, squares = raw - sums.cross**2 / sums.norm, raw + 2 * sums.cross + sums.norm
        if residual > 1e-4 * raw or raw <= EXACT * sums.norm or attempt == 2:
            break
        # Nearly all this stress is the map's size, and subtracting that would leave only rounding.
        ratio = 1 + sums.cross / sums.norm
        points = points / (ratio if ratio > 1e-4 else np.abs(points).max())
        sums = scored.measure(points, run)
        raw = float(sums.shares.sum() / 2)
    return math.sqrt(min(max(residual, 0) / squares, 1)) if squares > 0 else 1.0
