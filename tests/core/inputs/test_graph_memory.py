"""The estimate of a graph's memory is above what a solve takes, and not far above."""

import tracemalloc

import numpy as np
import pytest

from proximap import Data, Options, Pairs, memory_needed, prepare, solve


def grids(count, rows, columns):
    nodes = np.arange(count * rows * columns).reshape(count, rows, columns)
    first = np.append(nodes[:, :, :-1], nodes[:, :-1])
    return Pairs(first, np.append(nodes[:, :, 1:], nodes[:, 1:]), np.ones(len(first)))


@pytest.mark.parametrize(
    ("shape", "zeros"), [((1, 30, 40), 0), ((1, 30, 40), 3), ((2000, 2, 3), 0), ((1, 60, 90), 0)]
)
def test_the_estimate_bounds_the_peak(shape, zeros):
    edges = grids(*shape)
    edges.distance[:zeros] = 0
    data, options = Data(edges=edges), Options(max_iterations=3, starts=1)
    solve(prepare(data, options))  # The first solve also loads modules and kernels.
    tracemalloc.start()
    try:
        solve(prepare(data, options), threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < memory_needed(data, options) < 2 * peak + 2**26


def test_edges_that_are_left_out_may_split_a_large_graph_into_matrices():
    data = Data(edges=grids(1, 60, 90))
    assert memory_needed(data, Options(max_distance=2)) > 12 * 5000**2 > memory_needed(data, Options())
