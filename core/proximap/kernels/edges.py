"""Passes over a list of pairs: for data with few known pairs, and for fits of a transform."""

import math
from typing import NamedTuple

from proximap.arrays import Ends, Floats
from proximap.kernels.compiler import routine, specialised
from proximap.kernels.transforms import RATIO, Fit, fit_transform, weight_at


class EdgeWork(NamedTuple):
    """Pairs, with room for their distances and disparities."""

    first: Ends
    second: Ends
    norm: float  # Σw·δ²
    fit: Fit
    penalties: Floats  # Empty, or for each axis the factor of a penalty on Σw·gap² along it.


@specialised
def _measure(work: EdgeWork, points: Floats, axes: int) -> None:
    for pair in range(len(work.first)):
        squares = 0.0
        for axis in range(axes):
            squares += (points[axis, work.first[pair]] - points[axis, work.second[pair]]) ** 2
        work.fit.distances[pair] = math.sqrt(squares)


@specialised
def _push(work: EdgeWork, points: Floats, slope: Floats, axes: int) -> float:
    fit, stress = work.fit, 0.0
    for pair in range(len(work.first)):
        i, j, distance = work.first[pair], work.second[pair], fit.distances[pair]
        error = distance - fit.disparities[pair]
        strength = weight_at(fit.weights, pair) * error
        stress += strength * error
        if distance == 0:  # Coincident points part along the first axis.
            slope[0, i] += min(strength, 0.0)
            slope[0, j] -= min(strength, 0.0)
            continue
        factor = strength / distance
        for axis in range(axes):
            push = factor * (points[axis, i] - points[axis, j])
            slope[axis, i] += push
            slope[axis, j] -= push
    return stress


@routine
def _penalise(work: EdgeWork, positions: Floats, slope: Floats, factor: float) -> float:
    """The penalty along one axis."""
    penalty = 0.0
    for pair in range(len(work.first)):
        i, j = work.first[pair], work.second[pair]
        gap = positions[i] - positions[j]
        push = factor * weight_at(work.fit.weights, pair) * gap
        penalty += push * gap
        slope[i] += push
        slope[j] -= push
    return penalty


def edge_slope(work: EdgeWork, points: Floats, slope: Floats) -> float:
    """The map's stress and slope, with the disparities that suit it best."""
    fit = work.fit
    _measure(work, points, 2) if len(points) == 2 else _measure(work, points, len(points))
    if fit.kind != RATIO:
        squares = fit_transform(fit)
        scale = math.sqrt(work.norm / squares) if squares > 0 else 0.0
        for pair in range(len(work.first)):
            fit.disparities[pair] = fit.disparities[pair] * scale if scale else fit.values[pair]
    slope.fill(0)
    stress = _push(work, points, slope, 2) if len(points) == 2 else _push(work, points, slope, len(points))
    for axis, factor in enumerate(work.penalties):
        if factor:
            stress += _penalise(work, points[axis], slope[axis], factor)
    return stress
