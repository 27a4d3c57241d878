"""Noisy steps, which shake a map out of its poorer minima."""

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.compiler import inlined, kernel, specialised
from proximap.kernels.forces import force, four_from, gaps_along, least_square, read_at
from proximap.kernels.generator import draw
from proximap.kernels.lanes import (
    NO_HOLE,
    folded,
    lanes_by_axis,
    least,
    load,
    most,
    prefetch,
    splat,
    spread,
    store,
    width,
)
from proximap.kernels.matrix import Matrix, as_plain, is_plain, row_of

CACHED = 400  # Up to so many objects, a matrix stays in a core's own cache.
SPAN = 128  # In a larger matrix, this many objects share partners: memory is quicker to read in long runs.


@inlined
def _draw_four(state: np.uint64, count: int) -> tuple[np.uint64, tuple[int, int, int, int]]:
    state, a = draw(state, count)
    state, b = draw(state, count)
    state, c = draw(state, count)
    state, d = draw(state, count)
    return state, (a, b, c, d)


@inlined
def _cells(rows: tuple[int, int, int, int], columns: int, column: int) -> tuple[int, int, int, int]:
    a, b, c, d = rows
    return a * columns + column, b * columns + column, c * columns + column, d * columns + column


@specialised
def _sweep(
    matrix: Matrix, points: Reals, before: Reals, tiles: int, rate: float, state: np.uint64, axes: int
) -> np.uint64:
    sums, lanes, is_large = lanes_by_axis(points), width(points), matrix.size > CACHED
    row, stride, columns = row_of(matrix, 0, 0, NO_HOLE, False), points.shape[1], matrix.values.shape[1]
    # Partners are read from a copy, or each read would wait to learn whether the last write hit it.
    for at in range(0, points.size, lanes):
        store(before, at, load(points, at))
    # A second generator runs one span ahead, and fetches its cache lines.
    future = shared = state
    for _ in range(4 * tiles * is_large):
        future = draw(future, 1)[0]
    shared_future = future
    for first in range(0, matrix.size, lanes):
        if is_large and first % SPAN:
            state, future = shared, shared_future
        shared, shared_future, weight_sum = state, future, splat(points, 1e-30)
        for axis in range(axes):
            sums[axis] = splat(points, 0)
        for _ in range(tiles):
            if is_large:
                future, coming = _draw_four(future, matrix.size)
                prefetch(matrix.values, _cells(coming, columns, first + SPAN))
                if matrix.weights.size:
                    prefetch(matrix.weights, _cells(coming, columns, first + SPAN))
            state, partners = _draw_four(state, matrix.size)
            wanted, weight = read_at(row, _cells(partners, columns, first), matrix.size - first, NO_HOLE)
            gaps, squares = lanes_by_axis(wanted), least_square(wanted)
            for axis in range(axes):
                here = load(before, four_from(axis * stride + first, 0))
                gaps[axis] = gaps_along(axis, here, spread(before, _cells(partners, 1, axis * stride)))
                squares += gaps[axis] * gaps[axis]
            factor = force(row, wanted, weight, squares, True)[1]
            weight_sum += folded(weight)
            for axis in range(axes):
                sums[axis] += folded(factor * gaps[axis])
        length = splat(points, rate) / weight_sum
        for axis in range(axes):
            # Objects of one vector move at once; with a heavy weight between them they would diverge.
            step = least(most(length * sums[axis], splat(points, -1)), splat(points, 1))
            store(points, axis * stride + first, load(before, axis * stride + first) - step)
    return state


@kernel
def anneal_matrix(
    matrix: Matrix, points: Reals, before: Reals, windows: Integers, rates: Floats, seed: int
) -> None:
    """Anneal a map in place, by sweeps of Geometric steps against random partners.

    Sweep s takes `windows[s]` partners, a multiple of four, and multiplies the step by `rates[s]`. The
    objects of one SIMD vector share each partner. By symmetry their dissimilarities to it are one cache line.
    """
    state, axes = np.uint64(seed), len(points)
    for sweep in range(len(rates)):
        tiles, rate = windows[sweep] // 4, rates[sweep]
        if axes == 2 and is_plain(matrix):
            state = _sweep(as_plain(matrix), points, before, tiles, rate, state, 2)
        elif axes == 2:
            state = _sweep(matrix, points, before, tiles, rate, state, 2)
        elif axes == 3:
            state = _sweep(matrix, points, before, tiles, rate, state, 3)
        else:
            state = _sweep(matrix, points, before, tiles, rate, state, axes)
