"""Passes over a square matrix of dissimilarities that move or measure the whole map."""

import math
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.chance import draw
from proximap.kernels.compiler import inlined, kernel, routine, specialised
from proximap.kernels.forces import Row, force, pull, read
from proximap.kernels.lanes import (
    NO_HOLE,
    atomic_add,
    atomic_read,
    atomic_write,
    lanes_by_axis,
    load,
    prefetch,
    root,
    splat,
    store,
    total,
    where_known,
    width,
)

# Places on the board through which threads share out the parts of a pass, a cache line apart.
OPEN, TAKEN, DONE, BOARD_SIZE = 0, 8, 16, 24
LOOKAHEAD = 24  # Cache lines.


class Matrix(NamedTuple):
    """The first `size` rows and columns of read-only arrays."""

    values: Reals  # NaN where missing.
    weights: Reals  # Empty for all ones.
    unit: float  # Turns values into map units.
    size: int


class MatrixWork(NamedTuple):
    """A matrix, with room for a pass in parts. The parts are fixed, so the sum is too, whoever helps."""

    matrix: Matrix
    slopes: Reals  # (parts, axes, objects)
    stresses: Floats
    board: Integers


@inlined
def row_of(matrix: Matrix, index: int, count: int, hole: int, in_turn: bool) -> Row:
    stride = matrix.values.shape[1]
    return Row(matrix.values, matrix.weights, matrix.unit, index * stride, count, hole, stride * in_turn)


@routine
def _take_parts(work: MatrixWork, points: Reals) -> None:
    parts, size = len(work.stresses), work.matrix.size
    while True:
        part = atomic_add(work.board, TAKEN, 1)
        if part >= parts:
            return
        slope, stress = work.slopes[part], 0.0
        slope.fill(0)
        for i in range(int(size * math.sqrt(part / parts)), int(size * math.sqrt((part + 1) / parts))):
            stress += pull(
                row_of(work.matrix, i, i, NO_HOLE, True), points, points[:, i], slope[:, i], slope
            )[0]
        work.stresses[part] = stress
        atomic_add(work.board, DONE, 1)


@routine
def matrix_slope(work: MatrixWork, points: Reals, slope: Reals) -> float:
    """The map's stress and slope, visiting each pair once. Threads in `assist` take parts of the pass."""
    parts = len(work.stresses)
    atomic_write(work.board, DONE, 0)
    atomic_write(work.board, TAKEN, 0)
    _take_parts(work, points)
    while atomic_read(work.board, DONE) < parts:
        pass
    for at in range(0, slope.size, width(slope)):
        summed = load(work.slopes, at)
        for part in range(1, parts):
            summed += load(work.slopes, part * slope.size + at)
        store(slope, at, summed)
    return float(work.stresses.sum())


@kernel
def assist(work: MatrixWork, points: Reals) -> None:
    """Help another thread's passes until the board closes. A pass is too short to sleep between two."""
    while atomic_read(work.board, OPEN):
        if atomic_read(work.board, TAKEN) < len(work.stresses):
            _take_parts(work, points)


@specialised
def _anneal(
    matrix: Matrix, points: Reals, windows: Integers, rates: Floats, state: np.uint64, axes: int
) -> None:
    here, gaps, sums = lanes_by_axis(points), lanes_by_axis(points), lanes_by_axis(points)
    stride, columns = points.shape[1], matrix.values.shape[1]
    for sweep in range(len(rates)):
        # A second generator runs some blocks ahead and fetches their cache lines, three times as fast.
        foresight, ahead = state, (LOOKAHEAD // windows[sweep] + 1) * width(points)
        for _ in range(ahead // width(points) * windows[sweep]):
            foresight = draw(foresight, 1)[0]
        for first in range(0, matrix.size, width(points)):
            mass = splat(points, 1e-30)
            for axis in range(axes):
                here[axis], sums[axis] = load(points, axis * stride + first), splat(points, 0)
            for _ in range(windows[sweep]):
                foresight, partner = draw(foresight, matrix.size)
                prefetch(matrix.values, partner * columns + first + ahead)
                if matrix.weights.size:
                    prefetch(matrix.weights, partner * columns + first + ahead)
                state, partner = draw(state, matrix.size)
                for axis in range(axes):
                    gaps[axis] = here[axis] - splat(points, points[axis, np.uint64(partner)])
                wanted, weight = read(row_of(matrix, partner, matrix.size, NO_HOLE, False), first)
                factor = force(points, gaps, axes, wanted, weight)[1]
                mass += weight
                for axis in range(axes):
                    sums[axis] += factor * gaps[axis]
            length = splat(points, rates[sweep]) / mass
            for axis in range(axes):
                store(points, axis * stride + first, here[axis] - length * sums[axis])


@kernel
def anneal_matrix(matrix: Matrix, points: Reals, windows: Integers, rates: Floats, seed: int) -> None:
    """Sweeps of Geometric steps against `windows` random partners, their length times `rates`.

    A vector of objects shares each partner. By symmetry their dissimilarities to it are one cache line.
    """
    if len(points) == 2:
        _anneal(matrix, points, windows, rates, np.uint64(seed), 2)
    elif len(points) == 3:
        _anneal(matrix, points, windows, rates, np.uint64(seed), 3)
    else:
        _anneal(matrix, points, windows, rates, np.uint64(seed), len(points))


@kernel
def measure_rows(
    matrix: Matrix, points: Floats, first: int, last: int, shares: Floats
) -> tuple[float, float]:
    """Σw·e·δ and Σw·δ² over these rows of the lower triangle. Each w·e² is added to both its `shares`."""
    stride, cross, norm = points.shape[1], 0.0, 0.0
    for i in range(first, last):
        own = crosses = norms = splat(points, 0)
        row = row_of(matrix, i, i, NO_HOLE, True)
        for offset in range(0, i, width(points)):
            squares = splat(points, 0)
            for axis in range(len(points)):
                gap = splat(points, points[axis, i]) - load(points, axis * stride + offset)
                squares += gap * gap
            wanted, weight = read(row, offset)
            error, wanted = where_known(wanted, root(squares) - wanted), where_known(wanted, wanted)
            own += weight * error * error
            crosses += weight * error * wanted
            norms += weight * wanted * wanted
            store(shares, offset, load(shares, offset) + weight * error * error)
        shares[i] += total(own)
        cross += total(crosses)
        norm += total(norms)
    return cross, norm


@kernel
def multiply_squares(matrix: Matrix, shift: float, vectors: Reals, first: int, last: int, out: Reals) -> None:
    """Add to `out` what these rows of the lower triangle give to (δ + shift)² times each of `vectors`."""
    here, sums = lanes_by_axis(vectors), lanes_by_axis(vectors)
    count, stride = vectors.shape
    for i in range(first, last):
        row = row_of(matrix, i, i, NO_HOLE, True)
        for vector in range(count):
            here[vector], sums[vector] = splat(vectors, vectors[vector, i]), splat(vectors, 0)
        for offset in range(0, i, width(vectors)):
            shifted = read(row, offset)[0] + splat(vectors, shift)
            squares = where_known(shifted, shifted * shifted)
            for vector in range(count):
                at = vector * stride + offset
                sums[vector] += squares * load(vectors, at)
                store(out, at, load(out, at) + squares * here[vector])
        for vector in range(count):
            out[vector, i] += total(sums[vector])


@kernel
def narrow_rows(source: Floats, factor: float, first: int, last: int, out: Reals) -> None:
    """These rows of `source` times `factor`, with NaN on the diagonal."""
    for i in range(first, last):
        row, target = source[i], out[i]
        for j in range(len(row)):
            target[j] = row[j] * factor
        target[i] = np.nan


@kernel
def sum_rows(matrix: Matrix, out: Floats) -> None:
    """Each object's count of known pairs, Σw and Σw·δ², as the rows of `out`."""
    like = matrix.values
    for i in range(matrix.size):
        count = mass = norm = splat(like, 0)
        row = row_of(matrix, i, matrix.size, i, True)
        for offset in range(0, matrix.size, width(like)):
            wanted, weight = read(row, offset)
            count += where_known(wanted, splat(like, 1))
            mass += weight
            norm += where_known(wanted, weight * wanted * wanted)
        out[0, i], out[1, i], out[2, i] = total(count), total(mass), total(norm)
