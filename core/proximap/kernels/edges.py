"""Passes over a list of pairs: for data with few known pairs, and for fits of a transform.

A pass has two rounds: one measures the pairs, and one sums their forces. The transform is fitted between
them. Threads claim the parts of a round through a board, as they do for a matrix.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from proximap.arrays import Ends, Floats, Integers
from proximap.kernels.compiler import inlined, routine
from proximap.kernels.indirect import Callee
from proximap.kernels.lanes import (
    atomic_add,
    atomic_read,
    atomic_write,
    load,
    splat,
    store,
    total,
    width,
    yield_core,
)
from proximap.kernels.matrix import DONE, OPEN, TAKEN
from proximap.kernels.splines import fit_spline
from proximap.kernels.transforms import (
    INTERVAL,
    RATIO,
    SPLINE,
    Fit,
    fit_line,
    fit_pools,
    join_stacks,
    pool_runs,
    weight_at,
)

PLANE = 2  # Up to so many axes, an object's row has this length. Otherwise it is padded to whole vectors.
MEASURING = -1.0


class Scratch(NamedTuple):
    """Room for a pass in parts. The parts are fixed, so the sums are too, whoever helps."""

    positions: Floats  # The map with a row for each object, so that a pair touches few cache lines.
    gradients: Floats  # Each part's, shaped like `positions`.
    stresses: Floats  # Each part's.
    stacks: Integers  # The bottom and top of each part's pools.
    factors: Floats  # Each part's, for a batch of its pairs.
    size: Floats  # One factor for the map, or MEASURING in the first round.
    board: Integers


class EdgeWork(NamedTuple):
    """Pairs, with room for their distances and disparities."""

    first: Ends
    second: Ends
    norm: float  # Σw·δ²
    fit: Fit
    penalties: Floats  # Empty, or for each axis the factor of a penalty on Σw·gap² along it.
    loss_scale: float  # As in a `Row`.
    resized: Floats  # Empty, or room for one factor: the map is then scored at the size that suits it best.
    scratch: Scratch
    address: int  # Of `edge_pass`.


@routine
def _measure(work: EdgeWork, begin: int, end: int) -> None:
    positions, distances = work.scratch.positions, work.fit.distances
    pairs, stride = range(np.uint64(begin), np.uint64(end)), positions.shape[1]
    if stride == PLANE:
        for pair in pairs:
            i, j = work.first[pair], work.second[pair]
            across, up = positions[i, 0] - positions[j, 0], positions[i, 1] - positions[j, 1]
            distances[pair] = across * across + up * up
    else:
        for pair in pairs:
            i, j, squares = work.first[pair] * stride, work.second[pair] * stride, splat(positions, 0)
            for axis in range(0, stride, width(positions)):
                gaps = load(positions, i + axis) - load(positions, j + axis)
                squares += gaps * gaps
            distances[pair] = total(squares)
    for pair in range(np.uint64(begin), np.uint64(end)):  # By themselves, the roots are taken in vectors.
        distances[pair] = math.sqrt(distances[pair])


@inlined
def _first_run_from(ties: Integers, pair: int) -> int:
    low, high = 0, len(ties) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ties[middle] < pair else (low, middle)
    return low


@routine
def _find_factors(work: EdgeWork, begin: int, end: int, factors: Floats) -> float:
    """Return the stress of a range of pairs, and set each pair's gradient factor in `factors`.

    The factor times the pair's coordinate differences is its gradient.
    """
    fit, size, stress = work.fit, work.scratch.size[0], 0.0
    for pair in range(np.uint64(begin), np.uint64(end)):
        weight, distance = weight_at(fit.weights, pair), fit.distances[pair]
        error = size * distance - fit.disparities[pair]
        stress += weight * error * error
        factors[pair - np.uint64(begin)] = size * weight * error / (distance if distance else 1.0)
    if work.loss_scale < math.inf:
        stress = 0.0
        for pair in range(np.uint64(begin), np.uint64(end)):
            excess = ((size * fit.distances[pair] - fit.disparities[pair]) / work.loss_scale) ** 2
            stress += weight_at(fit.weights, pair) * work.loss_scale**2 * math.log1p(excess)
            factors[pair - np.uint64(begin)] /= 1 + excess
    return stress


@routine
def _sum_forces(work: EdgeWork, begin: int, end: int, factors: Floats, gradient: Floats) -> float:
    """Return the stress of a range of pairs and set their gradient, in batches as long as `factors`."""
    positions, stride, stress = work.scratch.positions, work.scratch.positions.shape[1], 0.0
    gradient.fill(0)
    for start in range(begin, end, len(factors)):
        stop = min(start + len(factors), end)
        stress += _find_factors(work, start, stop, factors)
        for pair in range(np.uint64(start), np.uint64(stop)):
            i, j, factor = work.first[pair], work.second[pair], factors[pair - np.uint64(start)]
            if work.fit.distances[pair] == 0:  # Coincident points part along the first axis.
                gradient[i, 0] += min(factor, 0.0)
                gradient[j, 0] -= min(factor, 0.0)
            elif stride == PLANE:
                across = factor * (positions[i, 0] - positions[j, 0])
                up = factor * (positions[i, 1] - positions[j, 1])
                gradient[i, 0], gradient[i, 1] = gradient[i, 0] + across, gradient[i, 1] + up
                gradient[j, 0], gradient[j, 1] = gradient[j, 0] - across, gradient[j, 1] - up
            else:
                for axis in range(0, stride, width(positions)):
                    own, other = i * stride + axis, j * stride + axis
                    push = splat(positions, factor) * (load(positions, own) - load(positions, other))
                    store(gradient, own, load(gradient, own) + push)
                    store(gradient, other, load(gradient, other) - push)
    return stress


@routine
def _take_parts(work: EdgeWork, stays: int) -> None:
    """Work on a round until all its parts are taken. A helper `stays` for more, until the board closes."""
    scratch, ties = work.scratch, work.fit.ties
    parts, count = len(scratch.stresses), len(work.first)
    while True:
        part = atomic_add(scratch.board, TAKEN, 1)
        if part >= parts:
            while atomic_read(scratch.board, TAKEN) >= parts:
                if not (stays and atomic_read(scratch.board, OPEN)):
                    return
                yield_core()
            continue
        begin, end = count * part // parts, count * (part + 1) // parts
        if scratch.size[0] != MEASURING:
            scratch.stresses[part] = _sum_forces(
                work, begin, end, scratch.factors[part], scratch.gradients[part]
            )
        elif len(ties):  # No run of ties is split between parts.
            first, last = _first_run_from(ties, begin), _first_run_from(ties, end)
            _measure(work, ties[first], ties[last])
            scratch.stacks[part, 0], scratch.stacks[part, 1] = pool_runs(work.fit, first, last, part)
        else:
            _measure(work, begin, end)
        atomic_add(scratch.board, DONE, 1)


@routine
def _scale_disparities(fit: Fit, norm: float) -> None:
    """Scale the disparities so that Σw·δ̂² = `norm`. If all are zero, use the dissimilarities instead."""
    squares = 0.0
    for pair in range(len(fit.values)):
        squares += weight_at(fit.weights, pair) * fit.disparities[pair] ** 2
    scale = math.sqrt(norm / squares)
    for pair in range(len(fit.values)):
        fit.disparities[pair] = fit.disparities[pair] * scale if squares > 0 else fit.values[pair]


@routine
def _best_size(fit: Fit) -> float:
    cross = squares = 0.0
    for pair, distance in enumerate(fit.distances):
        cross += weight_at(fit.weights, pair) * distance * fit.disparities[pair]
        squares += weight_at(fit.weights, pair) * distance * distance
    return cross / squares if cross > 0 else 1.0


@routine
def _penalise(work: EdgeWork, positions: Floats, gradient: Floats, factor: float) -> float:
    """Return the penalty `factor`·Σw·gap² along one axis, and add half its gradient to `gradient`."""
    penalty = 0.0
    for pair in range(len(work.first)):
        i, j = work.first[pair], work.second[pair]
        gap = positions[i] - positions[j]
        push = factor * weight_at(work.fit.weights, pair) * gap
        penalty += push * gap
        gradient[i] += push
        gradient[j] -= push
    return penalty


@routine
def _round(work: EdgeWork, size: float, stays: int) -> None:
    """Start a round of the pass and work until it is done. A helper that `stays` joins all rounds instead."""
    scratch = work.scratch
    if not stays:
        scratch.size[0] = size
        atomic_write(scratch.board, DONE, 0)
        atomic_write(scratch.board, TAKEN, 0)
    _take_parts(work, stays)
    while not stays and atomic_read(scratch.board, DONE) < len(scratch.stresses):
        yield_core()


@Callee
def edge_pass(arguments: Any) -> float:
    """Return the map's stress and set its gradient, with the disparities that suit it best.

    If the gradient is empty, the pass ends with the disparities, and returns NaN.
    """
    work, points, gradient, helps = arguments[0]
    scratch, (axes, objects) = work.scratch, points.shape
    for axis in range(0 if helps else axes):
        for index in range(objects):
            scratch.positions[index, axis] = points[axis, index]
    _round(work, MEASURING, helps)
    if helps:
        return math.nan
    if work.fit.kind == INTERVAL:
        fit_line(work.fit)
    elif work.fit.kind == SPLINE:
        fit_spline(work.fit)
    elif work.fit.kind != RATIO:
        fit_pools(work.fit, 0, join_stacks(work.fit, scratch.stacks))
    if work.fit.kind != RATIO:
        _scale_disparities(work.fit, work.norm)
    size = 1.0
    if len(work.resized):
        size = work.resized[0] = _best_size(work.fit)
    if not gradient.size:
        return math.nan
    _round(work, size, helps)
    gradient.fill(0)
    stress: float = 0.0
    for part, own in enumerate(scratch.stresses):
        stress += own
        for axis in range(axes):
            for index in range(objects):
                gradient[axis, index] += scratch.gradients[part, index, axis]
    for axis, factor in enumerate(work.penalties):
        if factor:
            stress += _penalise(work, points[axis], gradient[axis], factor)
    return stress
