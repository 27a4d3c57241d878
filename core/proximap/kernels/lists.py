"""Moving pairs between a matrix and a list. numpy's indexing takes several times as long."""

import numpy as np

from proximap.arrays import Ends, Floats, Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.matrix import Matrix
from proximap.kernels.transforms import weight_at


@kernel
def list_pairs(matrix: Matrix, first: Ends, second: Ends, values: Floats, weights: Floats) -> None:
    """Fill the arrays with the known pairs of the lower triangle."""
    pair = 0
    for i in range(matrix.size):
        for j in range(i):
            if not np.isnan(matrix.values[i, j]):
                first[pair], second[pair], values[pair] = i, j, matrix.values[i, j]
                if len(weights):
                    weights[pair] = matrix.weights[i, j]
                pair += 1


@kernel
def scatter_pairs(first: Ends, second: Ends, values: Floats, out: Reals) -> None:
    """Write each value to both sides of the diagonal, and nothing to the diagonal."""
    for pair in range(len(values)):
        if first[pair] != second[pair]:
            out[first[pair], second[pair]] = out[second[pair], first[pair]] = values[pair]


@kernel
def sum_by_object(first: Ends, second: Ends, values: Floats, out: Floats) -> None:
    """Add each pair's value, or 1 if there are none, to both its objects."""
    for pair in range(len(first)):
        out[first[pair]] += weight_at(values, pair)
        out[second[pair]] += weight_at(values, pair)
