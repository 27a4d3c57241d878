"""Stress and its gradient over a square matrix of dissimilarities, on several threads."""

import math
from typing import NamedTuple

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.compiler import inlined, kernel, routine
from proximap.kernels.forces import Falloff, Row, pull
from proximap.kernels.lanes import (
    NO_HOLE,
    atomic_add,
    atomic_read,
    atomic_write,
    load,
    store,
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


@inlined
def row_of(matrix: Matrix, index: int, count: int, hole: int, in_turn: bool) -> Row:
    stride = matrix.values.shape[1]
    values, weights, unit, saturation, loss_scale, _, falloff = matrix
    start = index * stride
    return Row(values, weights, unit, saturation, loss_scale, falloff, start, count, hole, stride * in_turn)


@routine
def _take_parts(work: MatrixWork, points: Reals) -> None:
    parts, size = len(work.stresses), work.matrix.size
    while True:
        part = atomic_add(work.board, TAKEN, 1)
        if part >= parts:
            return
        gradient, stress = work.gradients[part], 0.0
        gradient.fill(0)
        for i in range(int(size * math.sqrt(part / parts)), int(size * math.sqrt((part + 1) / parts))):
            stress += pull(
                row_of(work.matrix, i, i, NO_HOLE, True), points, points[:, i], gradient[:, i], gradient
            )[0]
        work.stresses[part] = stress
        atomic_add(work.board, DONE, 1)


def matrix_gradient(work: MatrixWork, points: Reals, gradient: Reals) -> float:
    """The map's stress and gradient, visiting each pair once. Threads in `assist` take parts of the pass."""
    parts = len(work.stresses)
    atomic_write(work.board, DONE, 0)
    atomic_write(work.board, TAKEN, 0)
    _take_parts(work, points)
    while atomic_read(work.board, DONE) < parts:
        yield_core()
    for at in range(0, gradient.size, width(gradient)):
        summed = load(work.gradients, at)
        for part in range(1, parts):
            summed += load(work.gradients, part * gradient.size + at)
        store(gradient, at, summed)
    return float(work.stresses.sum())


@kernel
def assist(work: MatrixWork, points: Reals) -> None:
    """Help another thread's passes until the board closes. Passes are too short to sleep between."""
    while atomic_read(work.board, OPEN):
        if atomic_read(work.board, TAKEN) < len(work.stresses):
            _take_parts(work, points)
        else:
            yield_core()
