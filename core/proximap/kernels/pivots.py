"""Stress and its gradient between every object and a few pivots, which stay still."""

from proximap.arrays import Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.forces import pull
from proximap.kernels.lanes import NO_HOLE
from proximap.kernels.matrix import Matrix, row_of


@kernel
def pivot_gradient(matrix: Matrix, pivots: Reals, points: Reals, first: int, last: int, out: Reals) -> float:
    """Return the stress of a range of objects against the pivots, and add their gradient to `out`.

    Each row has `matrix.size` columns.
    """
    stress = 0.0
    for i in range(first, last):
        stress += pull(row_of(matrix, i, matrix.size, NO_HOLE, True), pivots, points[:, i], out[:, i])[0]
    return stress
