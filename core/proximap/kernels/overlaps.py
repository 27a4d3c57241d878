"""The overlap Σmin(a, b) of rows of counts, which gives Bray-Curtis, Jaccard and Manhattan distances."""

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.compiler import kernel
from proximap.kernels.lanes import BYTES, least, load, splat, store, width

STRIP = 4 * BYTES // 8  # Objects that one row is compared with at a time: four vectors of float64.


@kernel
def sum_minima(cells: Integers, values: Floats, starts: Integers, strips: Floats, out: Floats) -> None:
    """Set `out` to Σmin(a, b) between each row and each object of `strips`: (strips, features, STRIP).

    The rows are given by their cells that are not zero, as flat indices; those of row i begin at starts[i].
    """
    features, lanes = strips.shape[1], width(strips)
    for strip in range(len(strips)):
        for i in range(len(out)):
            first = second = third = fourth = splat(strips, 0)
            for entry in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                value, at = splat(strips, values[entry]), (cells[entry] + (strip - i) * features) * STRIP
                first += least(value, load(strips, at))
                second += least(value, load(strips, at + lanes))
                third += least(value, load(strips, at + 2 * lanes))
                fourth += least(value, load(strips, at + 3 * lanes))
            at = i * out.shape[1] + strip * STRIP
            store(out, at, first)
            store(out, at + lanes, second)
            store(out, at + 2 * lanes, third)
            store(out, at + 3 * lanes, fourth)
