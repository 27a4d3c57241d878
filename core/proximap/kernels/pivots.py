"""Stress and its gradient between every object and a few pivots."""

from proximap.arrays import Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.forces import pull
from proximap.kernels.lanes import NO_HOLE
from proximap.kernels.matrix import Matrix, row_of


@kernel
def pivot_gradient(
    matrix: Matrix, pivots: Reals, points: Reals, first: int, last: int, gradient: Reals, reactions: Reals
) -> float:
    """The stress of these rows, which have a column for each of `matrix.size` pivots.

    The objects' gradient is added to `gradient`, and the pivots' to `reactions`.
    """
    stress = 0.0
    for i in range(first, last):
        row = row_of(matrix, i, matrix.size, NO_HOLE, True)
        stress += pull(row, pivots, points[:, i], gradient[:, i], reactions)[0]
    return stress
