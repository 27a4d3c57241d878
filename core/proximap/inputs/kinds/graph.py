"""A graph, whose dissimilarities are the lengths of its shortest paths."""

from dataclasses import replace

import numpy as np

from proximap.errors import InputError
from proximap.inputs import derived
from proximap.inputs.arrangements import Arrangement
from proximap.inputs.data import Data
from proximap.inputs.edges import as_edges, options_for_edges, read_edges
from proximap.inputs.kinds.dissimilarities import DISSIMILARITIES, size_of
from proximap.inputs.matching import Objects
from proximap.inputs.names import check_labels
from proximap.inputs.pairwise.suspicion import check_direction
from proximap.inputs.problem import Problem
from proximap.inputs.solve_memory import pivot_bytes, solve_bytes
from proximap.inputs.table_forms import read_labels
from proximap.objectives.paths import ALL_PATHS
from proximap.options import ModelOptions, solver_options
from proximap.pairs.graph import components
from proximap.results import Notice
from proximap.runtime.run import Run
from proximap.solvers import networks

FEW_NODES = 500  # Up to this size the memory estimate skips the components, as the matrix is small.


def _unpack(data: Data) -> tuple[Data, Objects]:
    given, index = read_labels(data.labels)
    if data.weights is not None:
        raise InputError("`edges` take no `weights`. Give their lengths as `distance`.", field="weights")
    edges, labels = as_edges(data.edges, given)
    return replace(data, edges=edges, labels=labels), Objects(labels, labels if given is None else index)


def _memory(data: Data, size: int, options: ModelOptions) -> int:
    """Estimate the bytes of a graph's solve.

    Components are mapped one at a time, so only the largest matrix and the largest set of paths count.
    """
    assert data.edges is not None
    lengths, dimensions = data.edges.distance, solver_options(options).dimensions
    needed, sizes = 200 * len(lengths) + size * (300 + 100 * dimensions), np.array([size])
    if size > FEW_NODES and options.missing_distance is None:
        sizes = np.bincount(components(size, [(data.edges.first, data.edges.second)]))
    square = int(sizes.max(where=sizes <= ALL_PATHS, initial=0))
    if (largest := int(sizes.max())) > ALL_PATHS:
        needed += 2**26 + 2000 * largest + pivot_bytes(largest, options)
        # Without the edges that are left out, it may fall into parts of any size.
        is_absent = np.isnan(lengths) | (lengths == 0) & (options.edge_values == "strength")
        if options.missing_values or options.max_distance or options.neighbours or is_absent.any():
            square = ALL_PATHS
    # The weights follow from the paths, and are stored only if nodes are merged or pairs set aside.
    has_zeros = options.reads_similarities or not lengths.min(initial=1) > 1e-9 * lengths.max(initial=0)
    is_copied = has_zeros or data.fixed is not None or solver_options(options).loss == "robust"
    is_listed = options.transform != "ratio" or solver_options(options).method == "smacof"
    implied = options_for_edges(options) if is_copied or is_listed else replace(options, weighting=None)
    blocks = 2**25 if is_copied or len(sizes) > 1 else 0  # Of rows that are merged, or of tiny components.
    return needed + blocks + (16 if is_copied else 4) * square**2 + solve_bytes(Data(), square, implied)


def _read(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    assert data.edges is not None
    options, notices = options_for_edges(options), list[Notice]()
    check_labels(objects.labels, size := size_of(data, options))
    found = read_edges(data.edges, size, objects.labels, options, notices)
    notices += check_direction(found, Arrangement("condensed", size), options, data)
    problem = Problem(
        size, found.pairs, None, found.resolving(options), notices, data.reading, objects, is_graph=True
    )
    derived.check_limits(data, problem := derived.selected(problem, run))
    return problem


GRAPH = replace(
    DISSIMILARITIES,
    field="edges",
    part="network",
    unpack=_unpack,
    memory=_memory,
    counts=lambda data, size: (0, size),
    read=_read,
    solve=networks.solve,
)
