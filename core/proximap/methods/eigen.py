"""Leading eigenpairs of a symmetric matrix that is known only by its products."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats
from proximap.run import Run

Product = Callable[[Floats], Floats]
TOLERANCE = 1e-13  # Of the residuals, over the largest eigenvalue.


class Eigenpairs(NamedTuple):
    values: Floats  # Algebraically largest first.
    vectors: Floats  # As rows.
    floor: float  # The smallest eigenvalue is at most this.


def leading(
    size: int, count: int, dense: Callable[[], Floats], times: Product, run: Run, tolerance: float = TOLERANCE
) -> Eigenpairs:
    """From the whole matrix if that is small, else from its products."""
    if size <= 100 + 12 * count:
        return from_dense(dense(), count)
    return from_products(times, size, count, run, tolerance)


def from_dense(matrix: Floats, count: int) -> Eigenpairs:
    values, vectors = np.linalg.eigh(matrix)  # Unlike scipy's, numpy's releases the GIL.
    return Eigenpairs(values[::-1][:count], vectors.T[::-1][:count], float(values[0]))


def from_products(
    times: Product, size: int, count: int, run: Run, tolerance: float = TOLERANCE
) -> Eigenpairs:
    """Block Lanczos with full reorthogonalisation and thick restarts. `times` multiplies each row.

    A block of at least `count` vectors finds repeated eigenvalues, which ARPACK's single one can miss.
    """
    random = np.random.default_rng(0)
    width = count + 2
    room = min(size, max(6 * width, 96))
    basis, images = np.empty((2, room, size))
    block, used, steps, floor = random.standard_normal((width, size)), 0, 0, np.inf
    while True:
        steps += 1
        run.report(steps / (steps + 10))
        for _ in range(2):
            block = np.linalg.qr((block - (block @ basis[:used].T) @ basis[:used]).T)[0].T
        basis[used : used + width], images[used : used + width] = block, times(block)
        used += width
        values, mixes, lowest = from_dense(basis[:used] @ images[:used].T, used)
        floor = min(floor, lowest)
        vectors = mixes[:width] @ basis[:used]
        block = mixes[:width] @ images[:used] - values[:width, None] * vectors
        scale = max(values[0], -floor)
        if np.linalg.norm(block[:count], axis=1).max() <= tolerance * scale:
            return Eigenpairs(values[:count], vectors[:count], floor)
        # A residual that has vanished would give the basis no new direction.
        block += 1e-17 * scale * random.standard_normal(block.shape) / np.sqrt(size)
        if used + width > room:
            kept = room // 3
            basis[:kept], images[:kept], used = (
                mixes[:kept] @ basis[:used],
                mixes[:kept] @ images[:used],
                kept,
            )
