"""The data field `preferences`: a row for each rater, and a column for each object."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import values as rules
from proximap.inputs.data import Data
from proximap.inputs.kinds.base import Kind
from proximap.inputs.labelled import Labelled, densified, labelled
from proximap.inputs.limits import shape_of
from proximap.inputs.matching import Objects, places_of, taken
from proximap.inputs.names import check_labels, read_names
from proximap.inputs.pairwise.gaps import notices_of_blanks
from proximap.inputs.problem import Problem
from proximap.inputs.ratings import notices_of_direction
from proximap.inputs.table_forms import read_labels
from proximap.inputs.tables import name_of, names_of, read_numbers, refuse_cell
from proximap.objectives.unfolding import scored_for
from proximap.options import ModelOptions, Options, solver_options
from proximap.pairs.base import is_sparse
from proximap.pairs.graph import groups_of
from proximap.pairs.preferences import Panel, Preferences
from proximap.results import Notice
from proximap.runtime.run import Run
from proximap.solvers import unfolding
from proximap.solvers.task import Task

FIELD = "preferences"
# The options that apply, beside those of the solver.
READING = (
    "missing_values",
    "negatives",
    "similarity",
    "similarity_max",
    "transform",
    "ties",
    "categorical",
    "exact_names",
)
EXTRAS = ("shepard", "quality", "variables")


def _unpack(data: Data) -> tuple[Data, Objects]:
    """Return `preferences` and its weights as plain tables, and the objects' labels.

    A labelled table's columns name the objects, and its rows the raters.
    """
    given: Any = data.preferences
    labels = read_labels(data.labels)[0]
    raters, weights, index = read_names(data.rater_labels, "rater_labels"), data.weights, None
    if found := labelled(given, FIELD):
        given, index = found.values, found.columns
        if labels is None:
            labels = index if isinstance(index, list) else None
        elif isinstance(index, list) and not set(labels).isdisjoint(index):
            given, index = taken(given, places_of(index, labels, FIELD, part="column"), 1), labels
        if raters is None and isinstance(found.rows, list):
            raters = found.rows
        if alike := labelled(weights, "weights"):
            rows = taken(alike.values, places_of(alike.rows, found.rows, "weights"), 0)
            weights = Objects(labels, index).columns(Labelled(rows, found.rows, alike.columns), "weights", 0)
    plain = replace(data, preferences=given, labels=labels, rater_labels=raters, weights=densified(weights))
    return plain, Objects(labels, index)


def _memory(data: Data, size: int, options: ModelOptions) -> int:
    """Estimate the bytes of an unfolding: a list of all values, and a matrix if the raters are few."""
    raters = shape_of(data.preferences)[0]
    square = 0 if is_sparse(size + raters, size * raters) else 24 * (size + raters) ** 2
    return 2**25 + 250 * raters * size + 600 * (raters + size) * solver_options(options).dimensions + square


def _read(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    given, labels, weights = data.preferences, objects.labels, data.weights
    raters = read_names(data.rater_labels, "rater_labels")
    _check_options(options)
    table = read_numbers(given, FIELD, raters, gaps=True).copy()
    check_labels(labels, table.shape[1])
    if raters is not None and len(raters) != len(table):
        message = f"`rater_labels` has {len(raters)} entries for {len(table)} rows of `{FIELD}`."
        raise InputError(message, field="rater_labels")
    rules.recode(table, options)
    weights = None if weights is None else _read_weights(weights, table, raters)
    blanks = (np.isnan(table) if weights is None else np.isnan(table) & (weights > 0)).sum(axis=1)
    notices = notices_of_direction(table, options)
    if len(np.unique(blanks)) > 1:  # If every rater skips as many objects, the panel was designed so.
        notices += notices_of_blanks(int(blanks.sum()), table.size, options, "values")
    if options.reads_similarities:
        ceiling = rules.convert_similarities(
            table, table.ravel(), options, lambda test, fault: refuse_cell(table, test, FIELD, fault, raters)
        )
        options = replace(options, similarity_max=ceiling) if options.similarity == "complement" else options
    refuse_cell(table, lambda block: block < 0, FIELD, rules.NEGATIVE, raters)
    whole = Preferences.of(table, weights)
    placed = np.flatnonzero(whole.levels > (options.transform != "ratio"))
    if not (whole.levels > 1).any():
        raise InputError(f"No rater in `{FIELD}` gives two objects different values.", field=FIELD)
    preferences = whole if len(placed) == whole.raters else whole.of_raters(placed)
    panel = Panel(preferences, placed, whole.raters, raters)
    notices += _notices(whole, raters, options)
    return Problem(whole.objects, None, None, options, notices, data.reading, objects, panel=panel)


def _check_options(options: ModelOptions) -> None:
    for name in (*(declared.name for declared in fields(ModelOptions)), "loss"):
        if name not in READING and getattr(options, name, None) not in (None, getattr(Options, name)):
            raise InputError(f"`{name}` does not apply to `{FIELD}`. Leave it out.", field=name)
    if options.transform == "spline":
        message = "One rater's values are too few for a spline. Use transform=ordinal or interval."
        raise InputError(message, field="transform")
    method = solver_options(options).method
    if method == "classical" or (method != "auto" and options.transform != "ratio"):
        message = (
            f"method={method} cannot fit `{FIELD}` under transform={options.transform}. Use method=auto."
        )
        raise InputError(message, field="method")
    for name in getattr(options, "include", ()):
        if name not in EXTRAS:
            raise InputError(f"include={name} is not available for `{FIELD}`.", field="include")


def _read_weights(given: Any, table: Floats, raters: list[str] | None) -> Floats:
    """Return the checked weights, and make the values of weight 0 missing in `table`."""
    weights = read_numbers(given, "weights", raters, gaps=True)
    if weights.shape != table.shape:
        raise InputError(
            f"`weights` must be {len(table)} × {table.shape[1]}, like `{FIELD}`.", field="weights"
        )
    rules.leave_out_weightless(
        table, weights, lambda tested, test, fault: refuse_cell(tested, test, "weights", fault, raters)
    )
    return weights


def _notices(whole: Preferences, raters: list[str] | None, options: ModelOptions) -> list[Notice]:
    notices, dimensions = [], getattr(options, "dimensions", 0)
    if len(flat := np.flatnonzero(whole.levels < 2)):
        message = (
            f"{names_of(flat, raters, 'rater')} gave no two objects different values, so their places on "
            "the map mean nothing. Leave them out of its reading."
        )
        notices.append(Notice("indifferent_raters", message))
    needed = dimensions + 1 + (options.transform != "ratio")
    if len(loose := np.flatnonzero((whole.levels > 1) & (whole.counts < needed))):
        names = names_of(loose, raters, "rater")
        message = f"{names} rated fewer than {needed} objects, so other places would fit them as well."
        notices.append(Notice("too_few_pairs", message))
    return notices


def _check_linked(problem: Problem) -> None:
    """Refuse objects that no chain of raters connects, unless all are fixed. Refuse fixing only some."""
    preferences, fixed, labels = _preferences_of(problem), problem.fixed, problem.labels
    if fixed and len(fixed.free):
        message = f"With `{FIELD}`, fix all objects or none. These are free: {names_of(fixed.free, labels)}."
        raise InputError(message, field="fixed")
    if fixed:
        return
    pairs, count = preferences.pairs, preferences.objects
    if len(unrated := np.flatnonzero(pairs.degrees[:count] == 0)):
        message = f"No rater who tells objects apart has rated {names_of(unrated, labels)}. Leave those out."
        raise InputError(message, field=FIELD)
    if preferences.counts.max() < count:
        groups = groups_of(pairs)[:count]
        if groups.any():
            names = (name_of(index, labels) for index in (0, int((groups != groups[0]).argmax())))
            message = f"No chain of raters connects {' and '.join(names)}. Map each group by itself."
            raise InputError(message, field=FIELD)


def _preferences_of(problem: Problem) -> Preferences:
    assert problem.panel is not None
    return problem.panel.preferences


def _task(problem: Problem, options: Options, run: Run) -> Task:
    fixed = problem.fixed.positions if problem.fixed else None
    return unfolding.task_for(_preferences_of(problem), options, problem.initial, fixed)


PREFERENCES = Kind(
    field=FIELD,
    part="panel",
    unpack=_unpack,
    size=lambda data, options: shape_of(data.preferences)[1],
    memory=_memory,
    work=lambda data, size, options: 100 * shape_of(data.preferences)[0] * size,
    counts=lambda data, size: (size, shape_of(data.preferences)[0]),
    read=_read,
    check=_check_linked,
    task=_task,
    solve=unfolding.solve,
    scored=lambda problem, coordinates, run: scored_for(_preferences_of(problem), problem.options),
)
