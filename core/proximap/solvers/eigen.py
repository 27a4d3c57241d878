"""Leading eigenpairs of a symmetric matrix that is known only by its products."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats
from proximap.runtime.run import Run

Product = Callable[[Floats], Floats]
TOLERANCE = 1e-13  # Of the residuals, over the largest eigenvalue.
DENSE_UP_TO, MOST_STEPS = 3000, 3000


class Eigenpairs(NamedTuple):
    values: Floats  # Algebraically largest first.
    vectors: Floats  # As rows.
    floor: float  # The smallest eigenvalue is at most this.
    settled: bool = True


def leading(
    size: int, count: int, dense: Callable[[], Floats], times: Product, run: Run, tolerance: float = TOLERANCE
) -> Eigenpairs:
    """From the whole matrix if that is small, else from its products."""
    if size > 100 + 12 * count:
        # Eigenvalues in a tight cluster converge so slowly that it may pay to compute all.
        patience = max(size // 10, 60) if size <= DENSE_UP_TO else MOST_STEPS
        found = from_products(times, size, count, run, tolerance, patience)
        if found.settled or size > DENSE_UP_TO or run.timed_out:
            return found
    return from_dense(dense(), count)


def from_dense(matrix: Floats, count: int) -> Eigenpairs:
    values, vectors = np.linalg.eigh(matrix)  # Unlike scipy's, numpy's releases the GIL.
    return Eigenpairs(values[::-1][:count], vectors.T[::-1][:count], float(values[0]))


def from_products(
    times: Product, size: int, count: int, run: Run, tolerance: float = TOLERANCE, patience: int = MOST_STEPS
) -> Eigenpairs:
    """Block Lanczos with full reorthogonalisation and thick restarts. `times` multiplies each row.

    A block of at least `count` vectors finds repeated eigenvalues, which ARPACK's single one can miss.
    """
    random = np.random.default_rng(0)
    width = count + 1
    room = min(size, max(6 * width, 72))
    basis, images = np.empty((2, room, size))
    block, used, steps, floor = random.standard_normal((width, size)), 0, 0, np.inf
    while True:
        steps += 1
        run.report(steps / (steps + 10))
        for _ in range(2):
            block = np.linalg.qr((block - (block @ basis[:used].T) @ basis[:used]).T)[0].T
        basis[used : used + width], images[used : used + width] = block, times(block)
        used += width
        values, mixes, lowest, _ = from_dense(basis[:used] @ images[:used].T, used)
        floor = min(floor, lowest)
        vectors = mixes[:width] @ basis[:used]
        block = mixes[:width] @ images[:used] - values[:width, None] * vectors
        scale = max(values[0], -floor)
        unsettled = np.linalg.norm(block[:count], axis=1) > tolerance * scale
        if steps > DENSE_UP_TO // 10:  # Eigenvalues that are still near zero need not converge.
            unsettled &= values[:count] > 1e-7 * scale
        if not unsettled.any() or steps >= patience or (steps > 10 and run.out_of_time()):
            return Eigenpairs(values[:count], vectors[:count], floor, not unsettled.any())
        # A residual that has vanished would give the basis no new direction.
        block += 1e-17 * scale * random.standard_normal(block.shape) / np.sqrt(size)
        if used + width > room:
            kept = room // 2
            basis[:kept], images[:kept], used = (
                mixes[:kept] @ basis[:used],
                mixes[:kept] @ images[:used],
                kept,
            )
