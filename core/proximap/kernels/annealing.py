"""Noisy steps, which shake a map out of its poorer minima."""

import math

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.compiler import kernel, specialised
from proximap.kernels.edges import EdgeWork
from proximap.kernels.forces import force, read
from proximap.kernels.generator import draw
from proximap.kernels.lanes import (
    NO_HOLE,
    lanes_by_axis,
    least,
    load,
    most,
    prefetch,
    splat,
    store,
    width,
)
from proximap.kernels.matrix import Matrix, row_of
from proximap.kernels.transforms import weight_at

LOOKAHEAD = 24  # Cache lines to prefetch.


@specialised
def _anneal(
    matrix: Matrix,
    points: Reals,
    before: Reals,
    windows: Integers,
    rates: Floats,
    state: np.uint64,
    axes: int,
) -> None:
    here, gaps, sums = lanes_by_axis(points), lanes_by_axis(points), lanes_by_axis(points)
    stride, columns = points.shape[1], matrix.values.shape[1]
    for sweep in range(len(rates)):
        # Partners are read from a copy, or each read would wait to learn whether the last write hit it.
        for at in range(0, points.size, width(points)):
            store(before, at, load(points, at))
        # A second generator runs some blocks ahead and fetches their cache lines, three times as fast.
        future, ahead = state, (LOOKAHEAD // windows[sweep] + 1) * width(points)
        for _ in range(ahead // width(points) * windows[sweep]):
            future = draw(future, 1)[0]
        for first in range(0, matrix.size, width(points)):
            weight_sum = splat(points, 1e-30)
            for axis in range(axes):
                here[axis], sums[axis] = load(points, axis * stride + first), splat(points, 0)
            for _ in range(windows[sweep]):
                future, partner = draw(future, matrix.size)
                prefetch(matrix.values, partner * columns + first + ahead)
                if matrix.weights.size:
                    prefetch(matrix.weights, partner * columns + first + ahead)
                state, partner = draw(state, matrix.size)
                for axis in range(axes):
                    gaps[axis] = here[axis] - splat(points, before[axis, np.uint64(partner)])
                row = row_of(matrix, partner, matrix.size, NO_HOLE, False)
                wanted, weight = read(row, first)
                factor = force(row, gaps, axes, wanted, weight)[1]
                weight_sum += weight
                for axis in range(axes):
                    sums[axis] += factor * gaps[axis]
            length = splat(points, rates[sweep]) / weight_sum
            for axis in range(axes):
                # Objects of one vector move at once; with a heavy weight between them they would diverge.
                step = least(most(length * sums[axis], splat(points, -1)), splat(points, 1))
                store(points, axis * stride + first, here[axis] - step)


@kernel
def anneal_matrix(
    matrix: Matrix, points: Reals, before: Reals, windows: Integers, rates: Floats, seed: int
) -> None:
    """Sweeps of Geometric steps against `windows` random partners, their length times `rates`.

    A vector of objects shares each partner. By symmetry their dissimilarities to it are one cache line.
    """
    if len(points) == 2:
        _anneal(matrix, points, before, windows, rates, np.uint64(seed), 2)
    elif len(points) == 3:
        _anneal(matrix, points, before, windows, rates, np.uint64(seed), 3)
    else:
        _anneal(matrix, points, before, windows, rates, np.uint64(seed), len(points))


@kernel
def anneal_edges(work: EdgeWork, points: Floats, rate: float, seed: int) -> None:
    """A sweep that mends random pairs one at a time, each by `rate` times its weight, at most in full."""
    state, fit = np.uint64(seed), work.fit
    for _ in range(len(work.first)):
        state, pair = draw(state, len(work.first))
        i, j, squares = work.first[pair], work.second[pair], 1e-300
        for axis in range(len(points)):
            squares += (points[axis, i] - points[axis, j]) ** 2
        factor = min(rate * weight_at(fit.weights, pair), 1.0) * (1 - fit.values[pair] / math.sqrt(squares))
        for axis in range(len(points)):
            push = factor / 2 * (points[axis, i] - points[axis, j])
            points[axis, i] -= push
            points[axis, j] += push
