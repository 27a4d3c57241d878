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
    loss_scale: float  # As in a `Row`.
    resized: Floats  # Empty, or room for one factor: the map is then scored at the size that suits it best.


@specialised
def _measure(work: EdgeWork, points: Floats, axes: int) -> None:
    for pair in range(len(work.first)):
        squares = 0.0
        for axis in range(axes):
            squares += (points[axis, work.first[pair]] - points[axis, work.second[pair]]) ** 2
        work.fit.distances[pair] = math.sqrt(squares)


@routine
def _best_size(fit: Fit) -> float:
    cross = squares = 0.0
    for pair, distance in enumerate(fit.distances):
        cross += weight_at(fit.weights, pair) * distance * fit.disparities[pair]
        squares += weight_at(fit.weights, pair) * distance * distance
    return cross / squares if cross > 0 else 1.0


@specialised
def _push(work: EdgeWork, points: Floats, gradient: Floats, size: float, axes: int) -> float:
    fit, stress = work.fit, 0.0
    for pair in range(len(work.first)):
        i, j, distance = work.first[pair], work.second[pair], fit.distances[pair]
        weight, error = weight_at(fit.weights, pair), size * distance - fit.disparities[pair]
        strength = size * weight * error
        if work.loss_scale < math.inf:
            excess = (error / work.loss_scale) ** 2
            stress += weight * work.loss_scale**2 * math.log1p(excess)
            strength /= 1 + excess
        else:
            stress += weight * error * error
        if distance == 0:  # Coincident points part along the first axis.
            gradient[0, i] += min(strength, 0.0)
            gradient[0, j] -= min(strength, 0.0)
            continue
        factor = strength / distance
        for axis in range(axes):
            push = factor * (points[axis, i] - points[axis, j])
            gradient[axis, i] += push
            gradient[axis, j] -= push
    return stress


@routine
def _penalise(work: EdgeWork, positions: Floats, gradient: Floats, factor: float) -> float:
    """The penalty along one axis."""
    penalty = 0.0
    for pair in range(len(work.first)):
        i, j = work.first[pair], work.second[pair]
        gap = positions[i] - positions[j]
        push = factor * weight_at(work.fit.weights, pair) * gap
        penalty += push * gap
        gradient[i] += push
        gradient[j] -= push
    return penalty


def edge_gradient(work: EdgeWork, points: Floats, gradient: Floats) -> float:
    """The map's stress and gradient, with the disparities that suit it best."""
    fit = work.fit
    _measure(work, points, 2) if len(points) == 2 else _measure(work, points, len(points))
    if fit.kind != RATIO:
        squares = fit_transform(fit)
        scale = math.sqrt(work.norm / squares) if squares > 0 else 0.0
        for pair in range(len(work.first)):
            fit.disparities[pair] = fit.disparities[pair] * scale if scale else fit.values[pair]
    gradient.fill(0)
    size = 1.0
    if len(work.resized):
        size = work.resized[0] = _best_size(fit)
    if len(points) == 2:
        stress = _push(work, points, gradient, size, 2)
    else:
        stress = _push(work, points, gradient, size, len(points))
    for axis, factor in enumerate(work.penalties):
        if factor:
            stress += _penalise(work, points[axis], gradient[axis], factor)
    return stress
