"""One set of dissimilarities: a matrix, a list of pairs, or the distances between points."""

import numpy as np

from proximap.arrays import Floats
from proximap.errors import quoted
from proximap.inputs import derived, limits
from proximap.inputs.arrangements import Arrangement, read_condensed, read_rows
from proximap.inputs.constraints import constraint_of
from proximap.inputs.containers import Rows, objects_of
from proximap.inputs.data import Data
from proximap.inputs.kinds.base import Kind
from proximap.inputs.matching import Objects
from proximap.inputs.names import check_labels
from proximap.inputs.pair_forms import CheckedPairs
from proximap.inputs.pairwise.listed import read_pairs
from proximap.inputs.pairwise.matrix import MatrixReader
from proximap.inputs.pairwise.suspicion import check_direction
from proximap.inputs.points import (
    known_pairs,
    notices_of_empty_rows,
    notices_of_shallow_rows,
    notices_of_square,
    notices_of_unshared_pairs,
    read_cloud,
)
from proximap.inputs.problem import Problem
from proximap.inputs.solve_memory import (
    derived_bytes,
    gap_bytes,
    neighbour_bytes,
    rarefying_bytes,
    solve_bytes,
    tree_bytes,
)
from proximap.inputs.table_forms import unpack_dissimilarities
from proximap.inputs.tables import as_flat
from proximap.inputs.tasks import model_of, sample_of
from proximap.options import ModelOptions, Options, ReadingOptions
from proximap.results import Notice
from proximap.runtime.run import Run
from proximap.solvers import neighbours
from proximap.solvers.task import Task


def size_of(data: Data, options: ReadingOptions) -> int:
    if data.distances is not None:
        return read_rows(data.distances, None if data.labels is None else len(data.labels), options)[1].size
    if data.condensed is not None:
        return objects_of(len(as_flat(data.condensed, "condensed")))
    if isinstance(listed := data.pairs or data.edges, CheckedPairs):
        return listed.size
    return limits.shape_of(data.points)[0]


def _memory(data: Data, size: int, options: ModelOptions) -> int:
    mapping = (derived_bytes if options.derives_pairs else solve_bytes)(data, size, options)
    return (
        mapping
        + rarefying_bytes(data, options)
        + tree_bytes(data, options)
        + gap_bytes(data, size, options)
        + neighbour_bytes(data, size, options)
    )


def _read(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    if data.points is not None:
        problem = _read_points(data, objects, options, overwrite, run)
    else:
        problem = derived.selected(_read_values(data, objects, options, overwrite, run), run)
    if options.derives_pairs:
        derived.check_limits(data, problem)
    else:
        known = problem.size * (problem.size - 1) // 2 if problem.pairs is None else problem.pairs.known
        limits.check_limits(data, problem.size, known, options)
    return problem


def _read_points(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    (cloud, notices), pairs = read_cloud(data, objects, options, run), None
    check_labels(objects.labels, size := cloud.size, _advice_on_replicates(data))
    notices += notices_of_square(cloud.points)
    notices += notices_of_empty_rows(cloud.points, objects.labels, options)
    notices += notices_of_shallow_rows(cloud, cloud.points, objects.labels)
    settled = {name: getattr(cloud.options, name) for name in ("depth", "pseudocount", "categorical")}
    options, known = options.resolved(**settled), None
    if size <= limits.MATRIX_FROM_POINTS:
        known = known_pairs(cloud)
    else:
        notices += notices_of_unshared_pairs(cloud)
    if data.weights is not None:
        limits.check_limits(data, size, 0, options)
    if data.weights is not None or known is not None:
        plain = options.resolved(missing_values=())  # They mark cells of `points`, not distances.
        reader = MatrixReader(Arrangement("square", size), objects.labels, plain, overwrite, notices, run)
        pairs = reader.read("points", np.zeros((size, size)) if known is None else known, data.weights).pairs
    return Problem(size, pairs, cloud, options, notices, data.reading, objects)


def _advice_on_replicates(data: Data) -> str:
    """Return advice for the error about a table whose labels repeat, as a panel's products do."""
    if not (column := data.reading and data.reading.label_column):
        return " If the rows are replicates, give those names as `groups`, which colour the map."
    return f" If the rows are replicates, colour by that column: set `group_column` to {quoted(column)}."


def _read_values(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    labels, notices = objects.labels, list[Notice]()
    if data.pairs:
        arrangement = Arrangement("condensed", size_of(data, options))
        check_labels(labels, arrangement.size)
        found = read_pairs(data.pairs, arrangement.size, labels, data.weights, options, notices)
    else:
        table: Floats | Rows
        if data.condensed is not None:
            table, arrangement = read_condensed(data.condensed, options)
        else:
            table, arrangement = read_rows(data.distances, None if labels is None else len(labels), options)
        check_labels(labels, arrangement.size)
        reader = MatrixReader(arrangement, labels, options, overwrite, notices, run)
        found = reader.read("distances" if data.condensed is None else "condensed", table, data.weights)
    notices += check_direction(found, arrangement, options, data)
    options = found.resolving(options)
    return Problem(
        arrangement.size, found.pairs, None, options, notices, data.reading, objects, skew=found.skew
    )


def _task(problem: Problem, options: Options, run: Run) -> Task:
    constraint = constraint_of(problem, options)
    if sample := sample_of(problem):
        return Task(problem.size, options, None, sample, problem.cloud, problem.initial, constraint)
    model = model_of(problem, run)
    # A mean over draws is not the distance between any rows, so solvers get only its matrix.
    cloud = problem.cloud if problem.cloud and problem.cloud.preprocessing.draws == 1 else None
    return Task(problem.size, options, model, model.objective, cloud, problem.initial, constraint)


DISSIMILARITIES = Kind(
    field="distances",
    part="pairs",
    unpack=unpack_dissimilarities,
    size=size_of,
    memory=_memory,
    work=lambda data, size, options: max(size, 16) ** 2,
    counts=lambda data, size: (size, 0) if data.points is None else (0, size),
    read=_read,
    check=derived.check_gaps,
    task=_task,
    solve=neighbours.solve,
    scored=lambda problem, coordinates, run: sample_of(problem) or model_of(problem, run).objective,
)
