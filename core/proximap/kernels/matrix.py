"""Stress and its gradient over a square matrix of dissimilarities, on several threads."""

import math
from typing import Any, NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.compiler import inlined, specialised
from proximap.kernels.forces import Falloff, Row, force, four_from, gaps_along, least_square, read_at
from proximap.kernels.indirect import Callee
from proximap.kernels.lanes import (
    NO_HOLE,
    atomic_add,
    atomic_read,
    atomic_write,
    lanes_by_axis,
    less_products,
    load,
    splat,
    spread,
    store,
    total,
    totals,
    width,
    yield_core,
)

# The board is an array of counters, a cache line apart, through which threads claim parts of a pass.
OPEN, TAKEN, DONE, BOARD_SIZE = 0, 8, 16, 24


class Matrix(NamedTuple):
    """The first `size` rows and columns of read-only arrays."""

    values: Reals  # NaN where missing.
    weights: Reals  # Empty for all ones.
    unit: float  # Turns values into map units.
    saturation: float  # As in a `Row`.
    loss_scale: float  # Likewise.
    size: int
    falloff: Falloff = Falloff()


class MatrixWork(NamedTuple):
    """A matrix, with room for a pass in parts. The parts are fixed, so the sum is too, whoever helps."""

    matrix: Matrix
    gradients: Reals  # (parts, axes, objects)
    stresses: Floats
    board: Integers
    address: int  # Of the pass that suits the matrix and the map, from `pass_for`.


@inlined
def is_plain(matrix: Matrix) -> bool:
    """Say whether a matrix is in map units, with weights of 1 and the squared loss, as in most searches."""
    if matrix.weights.size or matrix.falloff.power:
        return False
    return matrix.unit == 1 and min(matrix.saturation, matrix.loss_scale) == math.inf


@inlined
def as_plain(matrix: Matrix) -> Matrix:
    """Return a matrix that `is_plain` with constant settings, so that the compiler drops their tests."""
    return Matrix(matrix.values, matrix.weights[:0], 1.0, math.inf, math.inf, matrix.size, Falloff(0, 1.0))


@inlined
def row_of(matrix: Matrix, index: int, count: int, hole: int, in_turn: bool) -> Row:
    stride = matrix.values.shape[1]
    values, weights, unit, saturation, loss_scale, _, falloff = matrix
    start = index * stride
    return Row(values, weights, unit, saturation, loss_scale, falloff, start, count, hole, stride * in_turn)


@specialised
def _pull_rows(matrix: Matrix, points: Reals, gradient: Reals, first: int, last: int, axes: int) -> float:
    """Return the stress of a range of rows of the lower triangle, and add their gradient to `gradient`.

    The rows are taken in tiles of four.
    """
    row, columns, stride = row_of(matrix, 0, 0, NO_HOLE, False), matrix.values.shape[1], points.shape[1]
    zero, stress = splat(points, (0, 0, 0, 0)), 0.0
    here, sums = lanes_by_axis(zero), lanes_by_axis(zero)
    for i in range(first, last, 4):
        stresses = zero
        # Rows beyond the last have no pairs.
        second, third, fourth = (i + 1) * (i + 1 < last), (i + 2) * (i + 2 < last), (i + 3) * (i + 3 < last)
        for axis in range(axes):
            here[axis], sums[axis] = spread(points, four_from(axis * stride + i, 1)), zero
        for offset in range(0, i + 3, width(points)):
            squares = least_square(zero)
            for axis in range(axes):
                gaps = gaps_along(axis, here[axis], load(points, four_from(axis * stride + offset, 0)))
                squares += gaps * gaps
            left = i - offset, second - offset, third - offset, fourth - offset
            wanted, weight = read_at(row, four_from(i * columns + offset, columns), left, NO_HOLE)
            losses, factor = force(row, wanted, weight, squares, False)
            stresses += losses
            for axis in range(axes):
                at = axis * stride + offset
                gaps = gaps_along(axis, here[axis], load(points, four_from(at, 0)))
                sums[axis] += factor * gaps
                store(gradient, at, less_products(load(gradient, at), factor, gaps))
        for axis in range(axes):
            for step, pull in enumerate(totals(sums[axis])):
                gradient[axis, np.uint64(i + step)] += pull
        stress += total(stresses)
    return stress


@inlined
def _first_row(size: int, part: int, parts: int) -> int:
    """Return a part's first row: a multiple of four that gives the parts about equally many pairs."""
    return 4 * math.ceil(size * math.sqrt(part / parts) / 4)


@specialised
def _pass(work: MatrixWork, matrix: Matrix, points: Reals, gradient: Reals, helps: int, axes: int) -> float:
    """Return the map's stress and set its gradient, visiting each pair once.

    A thread that `helps` takes parts of the passes until the board closes. They are too short to sleep
    between.
    """
    board, parts = work.board, len(work.stresses)
    if not helps:
        atomic_write(board, DONE, 0)
        atomic_write(board, TAKEN, 0)
    while atomic_read(board, OPEN) if helps else atomic_read(board, DONE) < parts:
        part = atomic_add(board, TAKEN, 1) if atomic_read(board, TAKEN) < parts else parts
        if part < parts:
            own, size = work.gradients[part], matrix.size
            for at in range(0, own.size, width(own)):
                store(own, at, splat(own, 0))
            first, last = _first_row(size, part, parts), min(_first_row(size, part + 1, parts), size)
            work.stresses[part] = _pull_rows(matrix, points, own, first, last, axes)
            atomic_add(board, DONE, 1)
        else:
            yield_core()
    stress = 0.0
    for part in range(0 if helps else parts):
        stress += work.stresses[part]
        for at in range(0, gradient.size, width(gradient)):
            own_share = load(work.gradients, part * gradient.size + at)
            store(gradient, at, load(gradient, at) + own_share if part else own_share)
    return stress


@Callee
def _plain_pass_in_plane(arguments: Any) -> float:
    work, points, gradient, helps = arguments[0]
    return _pass(work, as_plain(work.matrix), points, gradient, helps, 2)


@Callee
def _pass_in_plane(arguments: Any) -> float:
    work, points, gradient, helps = arguments[0]
    return _pass(work, work.matrix, points, gradient, helps, 2)


@Callee
def _pass_in_space(arguments: Any) -> float:
    work, points, gradient, helps = arguments[0]
    return _pass(work, work.matrix, points, gradient, helps, 3)


@Callee
def _pass_in_any_axes(arguments: Any) -> float:
    work, points, gradient, helps = arguments[0]
    return _pass(work, work.matrix, points, gradient, helps, len(points))


def pass_for(matrix: Matrix, axes: int) -> Callee:
    """Return the pass that is compiled for this kind of matrix and so many axes."""
    if axes == 2:
        return (
            _plain_pass_in_plane if matrix.values.dtype == np.float32 and is_plain(matrix) else _pass_in_plane
        )
    return _pass_in_space if axes == 3 else _pass_in_any_axes
