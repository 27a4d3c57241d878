"""The known pairs as bars between joints: their rigidity matrix, and sparse solves with it."""

from typing import TYPE_CHECKING

import numpy as np
import scipy

from proximap.arrays import Ends, Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

    from proximap.runtime.scipy_blas import SuperLU

Bars = tuple[Integers | Ends, Integers | Ends]

MOST_ENTRIES, MOST_OPERATIONS = 2e6, 3e9  # Of a rigidity matrix, and of one factoring.


def symmetric(values: Floats, bars: Bars, size: int) -> "csc_array":
    """Return the symmetric sparse matrix that holds each bar's value at both (i, j) and (j, i)."""
    half = scipy.sparse.coo_array((values, bars), shape=(size, size))
    return scipy.sparse.csc_array(half + half.T)


def is_affordable(bars: Bars, size: int, dimensions: int) -> bool:
    """Return whether the rigidity matrix of these pairs is small enough to build and to factor.

    The cost is taken as a band solver's, which a sparse solver does not exceed by much.
    """
    if not 0 < 2 * dimensions * len(bars[0]) <= MOST_ENTRIES:
        return False
    links = symmetric(np.ones(len(bars[0])), bars, size)
    ranks = np.argsort(scipy.sparse.csgraph.reverse_cuthill_mckee(links, True))
    first, second, widths = ranks[bars[0]], ranks[bars[1]], np.zeros(size, np.int64)
    np.maximum.at(widths, np.maximum(first, second), np.abs(first - second))
    return bool(widths @ widths <= MOST_OPERATIONS / dimensions**3)


def rigidity_matrix(directions: Floats, bars: Bars, size: int) -> "csr_array":
    """Return the sparse matrix that tells how a move of the joints stretches the bars.

    It has a row for each bar and a column for each coordinate.
    """
    count, dimensions = directions.shape
    columns = np.hstack([side[:, None] * dimensions + np.arange(dimensions) for side in bars]).ravel()
    values, starts = np.hstack([directions, -directions]).ravel(), np.arange(count + 1) * 2 * dimensions
    return scipy.sparse.csr_array((values, columns, starts), shape=(count, size * dimensions))


def factor(matrix: "csc_array | csr_array", pivoting: float = 0.0) -> "SuperLU":
    """Return the sparse LU factors of a symmetric matrix. A positive definite one needs no `pivoting`."""
    from proximap.runtime.scipy_blas import splu

    return splu(scipy.sparse.csc_array(matrix), "MMD_AT_PLUS_A", pivoting, options={"SymmetricMode": True})
