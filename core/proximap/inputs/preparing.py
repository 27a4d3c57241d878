"""From data and options to a checked problem."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import derived, limits
from proximap.inputs.arrangements import Arrangement, read_condensed, read_rows
from proximap.inputs.containers import Rows
from proximap.inputs.data import DATA_FIELDS, Data
from proximap.inputs.edges import options_for_edges, read_edges
from proximap.inputs.empty import notices_of_empty_rows
from proximap.inputs.extras import check_extras
from proximap.inputs.listed import read_pairs
from proximap.inputs.matching import Objects
from proximap.inputs.matrix import MatrixReader
from proximap.inputs.names import check_labels
from proximap.inputs.points import read_cloud
from proximap.inputs.preferences import check_linked, read_preferences
from proximap.inputs.problem import Problem
from proximap.inputs.sources import read_sources
from proximap.inputs.suspicion import question_direction, question_similarities
from proximap.inputs.unpacking import unpacked
from proximap.objectives.weighting import POWERS
from proximap.options import ModelOptions, Options
from proximap.pairs.base import PairSet
from proximap.results import Notice
from proximap.runtime.run import Run

ONLY_FOR_POINTS = ("preprocess", "standardize", "metric")
NOT_FOR_POINTS = {
    "similarity": "; choose a `metric`",
    "triangle": ", whose rows are features",
    "missing_values": ", which cannot have gaps. Fill them in, or leave out their rows",
    "negatives": ", whose features may be negative",
}


def prepare(
    data: Data, options: ModelOptions, *, threads: int | None = None, overwrite: bool = False
) -> Problem:
    """Check everything, at the cost of a pass or two over the data.

    Args:
        data: The data. A clean float64 matrix is not copied.
        options: `Options` for a problem to solve; `ModelOptions` are enough for one to score.
        threads: The most cores to use.
        overwrite: Whether a matrix that needs mending, such as symmetrizing, may be changed in place.
    """
    data, objects = unpacked(data)
    _check_reading_options(data, options)
    options = options_for_edges(options) if data.edges else options
    with Run(threads) as run:
        if data.preferences is not None:
            problem = read_preferences(data, objects, options)
        elif data.sources:
            problem = read_sources(data, objects, options, run)
        else:
            problem = derived.selected(_read(data, objects, options, overwrite, run), run)
            _check_limits(data, problem)
    _check_magnitude(problem)
    if isinstance(options, Options):
        _check_method(data, problem, options)
    problem = replace(problem, checked=_read_other_fields(data, problem))
    if problem.panel:
        check_linked(problem.panel.preferences, problem.fixed, problem.labels)
    derived.check_gaps(problem)
    check_extras(problem)
    return problem


def _check_limits(data: Data, problem: Problem) -> None:
    if problem.options.derives_pairs:
        derived.check_limits(data, problem)
    else:
        known = problem.size * (problem.size - 1) // 2 if problem.pairs is None else problem.pairs.known
        limits.check_limits(data, problem.size, known, problem.options)


def _read_other_fields(data: Data, problem: Problem) -> dict[str, Any]:
    return {
        name: declared.read(given, problem)
        for name, declared in DATA_FIELDS.items()
        if declared.read and (given := getattr(data, name)) is not None
    }


def _check_reading_options(data: Data, options: ModelOptions) -> None:
    for name, reason in NOT_FOR_POINTS.items():
        if data.points is not None and getattr(options, name):
            raise InputError(f"`{name}` does not apply to `points`{reason}.", field=name)
    for name in ONLY_FOR_POINTS:
        if data.points is None and getattr(options, name) != getattr(ModelOptions, name):
            raise InputError(f"`{name}` applies only to `points` (for a file, input=points).", field=name)
    if not data.sources and options.differences != ModelOptions.differences:
        raise InputError("`differences` applies only to `sources`.", field="differences")


def _read(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    labels, cloud = objects.labels, None
    pairs: PairSet | None = None
    table: Floats | Rows
    notices: list[Notice] = []
    if data.points is not None:
        cloud = read_cloud(data.points, objects, options)
        arrangement = Arrangement("square", cloud.size)
    elif data.pairs or data.edges:
        arrangement = Arrangement("condensed", limits.size_of(data, options))
    elif data.condensed is not None:
        table, arrangement = read_condensed(data.condensed, options)
    else:
        table, arrangement = read_rows(data.distances, None if labels is None else len(labels), options)
    check_labels(labels, arrangement.size)

    reader = MatrixReader(arrangement, labels, options, overwrite, notices, run)
    if cloud:
        notices += notices_of_empty_rows(cloud.points, labels, options.metric)
        if data.weights is not None:
            limits.check_limits(data, arrangement.size, 0, options)
            pairs = reader.read("points", np.zeros((arrangement.size, arrangement.size)), data.weights).pairs
    else:
        if data.edges:
            found = read_edges(data.edges, arrangement.size, labels, options, notices)
        elif data.pairs:
            found = read_pairs(data.pairs, arrangement.size, labels, data.weights, options, notices)
        else:
            found = reader.read("distances" if data.condensed is None else "condensed", table, data.weights)
        pairs = found.pairs
        if options.similarity == "complement":
            options = replace(options, similarity_max=found.ceiling)
        if options.reads_similarities:
            notices += question_similarities(found.pairs)
        if options.similarity is None and not found.has_zero_diagonal:
            notices += question_direction(found.pairs, arrangement, data.reading)
    # A triangle's size may depend on options, so the file's reader may have miscounted it.
    reading = data.reading and replace(data.reading, objects=arrangement.size)
    return Problem(
        arrangement.size, pairs, cloud, labels, options, notices, reading, objects, {}, bool(data.edges)
    )


def _check_method(data: Data, problem: Problem, options: Options) -> None:
    if options.method != "classical":
        return
    if data.weights is not None:
        raise InputError("method=classical takes no `weights`. Use method=auto.", field="weights")
    if options.origin is not None and options.origin >= problem.size:
        raise InputError(f"`origin` is a 0-based index, and must be below {problem.size}.", field="origin")


def _check_magnitude(problem: Problem) -> None:
    length, weight = problem.length, problem.pairs.weight if problem.pairs else 1.0
    if length < 1e-140:
        raise InputError("The distances are all below 1e-140, too small to square. Use a smaller unit.")
    power = POWERS.get(problem.options.weighting, 0)
    if not (length < 1e145 and weight * length ** (2 - power) * problem.size**2 < 1e300):
        raise InputError(
            "The distances or weights are so large that stress would overflow. Use a larger unit."
        )
