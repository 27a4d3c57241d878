"""Leading eigenpairs of a symmetric matrix that is known only by its products."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.products import GROUP
from proximap.runtime.run import Run

Product = Callable[[Floats], Floats]
TOLERANCE = 1e-13  # Of the residuals, over the largest eigenvalue.
DENSE_UP_TO, MOST_STEPS = 3000, 3000
ROOM = 96  # Vectors in the basis.


class Eigenpairs(NamedTuple):
    values: Floats  # Algebraically largest first.
    vectors: Floats  # As rows.
    floor: float  # The smallest eigenvalue is at most this.
    settled: bool = True


def leading(
    size: int,
    count: int,
    dense: Callable[[], Floats],
    times: Product,
    run: Run,
    tolerance: float = TOLERANCE,
    seed: int = 0,
) -> Eigenpairs:
    """Return the leading eigenpairs: from the whole matrix if that is small, else from its products."""
    if not is_small(size, count):
        # Eigenvalues in a tight cluster converge so slowly that it may pay to compute all.
        patience = max(size // 10, 60) if size <= DENSE_UP_TO else MOST_STEPS
        found = from_products(times, size, count, run, tolerance, patience, seed)
        if found.settled or size > DENSE_UP_TO or run.timed_out:
            return found
    return from_dense(dense(), count)


def from_dense(matrix: Floats, count: int) -> Eigenpairs:
    values, vectors = np.linalg.eigh(matrix)  # Unlike scipy's, numpy's releases the GIL.
    return Eigenpairs(values[::-1][:count], vectors.T[::-1][:count], float(values[0]))


def from_products(
    times: Product,
    size: int,
    count: int,
    run: Run,
    tolerance: float = TOLERANCE,
    patience: int = MOST_STEPS,
    seed: int = 0,
) -> Eigenpairs:
    """Return the leading eigenpairs by block Lanczos, with full reorthogonalisation and thick restarts.

    `times` multiplies each row by the matrix.

    A block of at least `count` vectors finds repeated eigenvalues, which ARPACK's single one can miss.
    """
    random = np.random.default_rng(seed)
    width = GROUP * (count // GROUP + 1)
    room = min(size - width, max(6 * width, ROOM))
    basis, projected = np.empty((room, size)), np.zeros((room, room))
    block = np.linalg.qr(random.standard_normal((size, width)))[0].T
    noise = 1e-17 * random.standard_normal((width, 2 * size)) / np.sqrt(size)
    coupled, used, steps, floor = 0, 0, 0, np.inf
    while True:
        steps += 1
        run.report(steps / (steps + 10))
        newest, used = slice(used, used + width), used + width
        basis[newest] = block
        images = times(basis[newest])
        # But for rounding, the images are orthogonal to the vectors before `coupled`.
        projected[newest] = 0
        projected[newest, coupled:used] = images @ basis[coupled:used].T
        residuals = images - projected[newest, coupled:used] @ basis[coupled:used]
        values, mixes, lowest, _ = from_dense(projected[:used, :used], used)
        floor = min(floor, lowest)
        scale = max(values[0], -floor)
        # A residual that has vanished would give the basis no new direction.
        start = random.integers(size)
        block = _orthonormal(residuals + (scale or 1) * noise[:, start : start + size], basis[:used])
        errors = mixes[:count, newest] @ (residuals @ block.T)
        unsettled = np.linalg.norm(errors, axis=1) > tolerance * scale
        if steps > DENSE_UP_TO // 10:  # Eigenvalues that are still near zero need not converge.
            unsettled &= values[:count] > 1e-7 * scale
        if not unsettled.any() or steps >= patience or (steps > 10 and run.out_of_time()):
            return Eigenpairs(values[:count], mixes[:count] @ basis[:used], floor, not unsettled.any())
        coupled = newest.start
        if used + width > room:
            kept = room // 2
            basis[:kept] = mixes[:kept] @ basis[:used]
            projected[:kept, :kept], coupled, used = np.diag(values[:kept]), 0, kept


def _orthonormal(rows: Floats, basis: Floats) -> Floats:
    """Return orthonormal rows that span what `rows` add to `basis`."""
    rows = np.linalg.qr(rows.T)[0].T
    for _ in range(3):
        overlaps = rows @ basis.T
        rows = rows - overlaps @ basis
        if np.abs(overlaps).max() < 1e-9:  # The change in their products is the square of this.
            break
        rows = np.linalg.qr(rows.T)[0].T
    return rows


def is_small(size: int, count: int) -> bool:
    """Tell whether `count` eigenpairs come sooner from the whole matrix than from its products."""
    return size <= 100 + 12 * count
