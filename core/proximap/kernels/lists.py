"""Moving pairs between a matrix and a list. numpy's indexing takes several times as long."""

import numpy as np

from proximap.arrays import Ends, Floats, Integers, Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.lanes import prefetch
from proximap.kernels.matrix import Matrix
from proximap.kernels.transforms import weight_at

AHEAD = 24  # Pairs. A sorted list's cells lie anywhere, so they are fetched early.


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
def take_pairs(order: Integers, pairs: tuple[Ends, Ends, Floats], out: tuple[Ends, Ends, Floats]) -> None:
    """Copy the ends and values of the pairs that `order` lists into `out`."""
    for place, pair in enumerate(order):
        later = order[min(place + AHEAD, len(order) - 1)]
        prefetch(pairs[0], later)
        prefetch(pairs[1], later)
        prefetch(pairs[2], later)
        out[0][place], out[1][place], out[2][place] = pairs[0][pair], pairs[1][pair], pairs[2][pair]


@kernel
def scatter_pairs(first: Ends, second: Ends, values: Floats, lower: bool, out: Reals) -> None:
    """Write each value to the lower or the upper triangle, and nothing to the diagonal."""
    of_higher, of_lower = (out.shape[1], 1) if lower else (1, out.shape[1])
    for pair in range(len(values)):
        later = min(pair + AHEAD, len(values) - 1)
        i, j = first[later], second[later]
        prefetch(out, max(i, j) * of_higher + min(i, j) * of_lower)
        i, j = max(first[pair], second[pair]), min(first[pair], second[pair])
        if i != j:
            out[i if lower else j, j if lower else i] = values[pair]


@kernel
def sum_by_object(first: Ends, second: Ends, values: Floats, out: Floats) -> None:
    """Add each pair's value, or 1 if there are none, to both its objects."""
    for pair in range(len(first)):
        out[first[pair]] += weight_at(values, pair)
        out[second[pair]] += weight_at(values, pair)
