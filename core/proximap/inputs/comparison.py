"""What the Mantel test compares the dissimilarities with: `compare_to`, or `compare_to_variables`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError, quoted
from proximap.inputs.containers import Variable
from proximap.inputs.geography import are_named_as_degrees, check_degrees, latitude_column
from proximap.inputs.labelled import labelled
from proximap.inputs.problem import Problem
from proximap.inputs.tables import find_cell, name_of, read_numbers
from proximap.inputs.terms import check_named
from proximap.inputs.values import ROUNDING
from proximap.options import ReadingOptions
from proximap.pairs.cloud import Cloud
from proximap.runtime.run import Run

FIELD, BY_VARIABLES = "compare_to", "compare_to_variables"


def read_compared(given: Any, problem: Problem) -> Floats:
    """Check `compare_to`, and return it as a symmetric square in the objects' order.

    One triangle may be empty. The diagonal is not read.
    """
    if found := labelled(given, FIELD):
        given = problem.objects.square(found, FIELD)
    if getattr(given, "ndim", 2) == 1 and given.dtype != object:
        raise InputError(f"`{FIELD}` must be a square. scipy's `squareform` makes one.", field=FIELD)
    square = read_numbers(given, FIELD, gaps=True)
    if square.shape != (problem.size, problem.size):
        rows, columns = square.shape
        message = f"`{FIELD}` must be a square over the {problem.size:,} objects, not {rows:,} × {columns:,}."
        raise InputError(message, field=FIELD)
    if not (np.tril(square, -1).any() and np.triu(square, 1).any()):
        square = square + square.T
    highs, lows = np.fmax(square, square.T), np.fmin(square, square.T)
    np.fill_diagonal(highs, 0)
    np.fill_diagonal(lows, 0)
    tolerance = ROUNDING * np.nanmax(np.abs(highs))
    if cell := find_cell(highs - lows, lambda gaps: ~(gaps <= tolerance)):
        fault = "no value" if np.isnan(highs[cell]) else "two values, one in each triangle,"
        first, second = (name_of(each, problem.labels) for each in cell)
        raise InputError(f"`{FIELD}` has {fault} for {first} and {second}. It needs one.", field=FIELD)
    return np.asarray(highs)


def compared_points(names: Sequence[str], variables: Sequence[Variable]) -> Floats:
    """Return the named variables as columns, with NaN where one is missing."""
    check_named(names, variables, BY_VARIABLES)
    numbers = {variable.name: variable.numbers for variable in variables}
    if others := [name for name in names if numbers[name] is None]:
        message = f"`{BY_VARIABLES}` takes numbers, but {quoted(others[0])} has categories."
        raise InputError(message, field=BY_VARIABLES)
    points = np.array([numbers[name] for name in names]).T
    if are_named_as_degrees(names):
        check_degrees(points, latitude_column(list(names)), None, BY_VARIABLES)
    return points


def square_between(points: Floats, names: Sequence[str], objects: Integers, run: Run) -> Floats:
    """Return the distances among some objects, from the columns of `compared_points`."""
    options = ReadingOptions(metric="haversine" if are_named_as_degrees(names) else "euclidean")
    return Cloud.of(points[objects], options, latitude_column(list(names))).square(slice(None), run)[0]
