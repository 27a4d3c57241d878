"""Products with the matrix of squared dissimilarities, which is never stored."""

import numpy as np

from proximap.arrays import Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.forces import four_from
from proximap.kernels.lanes import (
    NO_HOLE,
    lanes_by_axis,
    less_products,
    load,
    load_some,
    prefetch,
    splat,
    spread,
    store,
    totals,
    where_known,
    width,
)
from proximap.kernels.matrix import Matrix

GROUP = 4  # Vectors that are multiplied at once. Reading the matrix takes as long as they do.


@kernel
def subtract_products(
    matrix: Matrix, shift: float, vectors: Reals, first: int, last: int, out: Reals
) -> None:
    """Subtract from `out` a range of lower-triangle rows' share of (δ + shift)² times each of `vectors`.

    `first` is a multiple of four, and the vectors come in whole groups.
    """
    columns, stride, zero = matrix.values.shape[1], vectors.shape[1], splat(vectors, (0, 0, 0, 0))
    here, sums = lanes_by_axis(zero), lanes_by_axis(zero)
    for i in range(first, last, 4):
        # Rows beyond the last have no pairs.
        second, third, fourth = (i + 1) * (i + 1 < last), (i + 2) * (i + 2 < last), (i + 3) * (i + 3 < last)
        for group in range(0, len(vectors), GROUP):
            for vector in range(GROUP):
                here[vector], sums[vector] = (
                    spread(vectors, four_from((group + vector) * stride + i, 1)),
                    zero,
                )
            for offset in range(0, i + 3, width(vectors)):
                prefetch(matrix.values, four_from((i + 4) * columns + offset, columns))
                left = i - offset, second - offset, third - offset, fourth - offset
                values = load_some(matrix.values, four_from(i * columns + offset, columns), left, NO_HOLE)
                shifted = values * splat(zero, matrix.unit) + splat(zero, shift)
                squares = where_known(shifted, shifted * shifted)
                for vector in range(GROUP):
                    at = (group + vector) * stride + offset
                    sums[vector] += squares * load(vectors, four_from(at, 0))
                    store(out, at, less_products(load(out, at), squares, here[vector]))
            for vector in range(GROUP):
                for step, product in enumerate(totals(sums[vector])):
                    out[group + vector, np.uint64(i + step)] -= product
