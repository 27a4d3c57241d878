"""A graph, whose dissimilarities are the lengths of its shortest paths."""

from dataclasses import replace

from proximap.errors import InputError
from proximap.inputs import derived
from proximap.inputs.arrangements import Arrangement
from proximap.inputs.data import Data
from proximap.inputs.edges import as_edges, options_for_edges, read_edges
from proximap.inputs.kinds.dissimilarities import DISSIMILARITIES, size_of
from proximap.inputs.matching import Objects
from proximap.inputs.names import check_labels
from proximap.inputs.problem import Problem
from proximap.inputs.solve_memory import derived_bytes
from proximap.inputs.suspicion import questioned
from proximap.inputs.table_forms import read_labels
from proximap.options import ModelOptions
from proximap.results import Notice
from proximap.runtime.run import Run
from proximap.solvers import networks


def _unpack(data: Data) -> tuple[Data, Objects]:
    given, index = read_labels(data.labels)
    if data.weights is not None:
        raise InputError("`edges` take no `weights`. Give their lengths as `distance`.", field="weights")
    edges, labels = as_edges(data.edges, given)
    return replace(data, edges=edges, labels=labels), Objects(labels, labels if given is None else index)


def _read(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    assert data.edges is not None
    options, notices = options_for_edges(options), list[Notice]()
    check_labels(objects.labels, size := size_of(data, options))
    found = read_edges(data.edges, size, objects.labels, options, notices)
    notices += questioned(found, Arrangement("condensed", size), options, data.reading)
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
    memory=derived_bytes,
    counts=lambda data, size: (0, size),
    read=_read,
    solve=networks.solve,
)
