"""Single passes over a matrix that copy it or sum it up."""

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.forces import read
from proximap.kernels.lanes import (
    NO_HOLE,
    load,
    root,
    splat,
    store,
    total,
    where_known,
    width,
)
from proximap.kernels.matrix import Matrix, row_of


@kernel
def measure_rows(
    matrix: Matrix, points: Floats, first: int, last: int, shares: Floats
) -> tuple[float, float]:
    """Return Σw·e·δ and Σw·δ² over a range of rows of the lower triangle.

    Each pair's w·e² is added to both its objects' `shares`.
    """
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
def narrow_rows(source: Floats, factor: float, first: int, last: int, out: Reals) -> None:
    """Copy a range of rows of `source` times `factor` into `out`, with NaN on the diagonal."""
    for i in range(first, last):
        row, target = source[i], out[i]
        for j in range(len(row)):
            target[j] = row[j] * factor
        target[i] = np.nan


@kernel
def sum_rows(matrix: Matrix, out: Floats) -> None:
    """Write each object's count of known pairs, Σw and Σw·δ² to the three rows of `out`."""
    like = matrix.values
    for i in range(matrix.size):
        count = weight_sum = norm = splat(like, 0)
        row = row_of(matrix, i, matrix.size, i, True)
        for offset in range(0, matrix.size, width(like)):
            wanted, weight = read(row, offset)
            count += where_known(wanted, splat(like, 1))
            weight_sum += weight
            norm += where_known(wanted, weight * wanted * wanted)
        out[0, i], out[1, i], out[2, i] = total(count), total(weight_sum), total(norm)
