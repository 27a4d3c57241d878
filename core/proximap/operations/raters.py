"""Splitting a map of `preferences`, whose rows are the objects and then the raters, and joining it again."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.labelled import labelled
from proximap.inputs.matching import places_of, taken
from proximap.inputs.problem import Problem, read_coordinates
from proximap.inputs.tables import read_map
from proximap.objectives.base import Scored
from proximap.objectives.stress import in_map_units
from proximap.objectives.unfolding import rater_stresses
from proximap.pairs.preferences import Panel
from proximap.results import Embedding, Evaluation, Raters
from proximap.runtime.run import Run

Result = TypeVar("Result", Embedding, Evaluation)


def read_whole_map(given: Any, problem: Problem) -> Floats:
    """Return checked coordinates with the objects' rows first, and then the rows of any placed raters.

    Rows are matched by label, if every object and rater has a label of its own.
    """
    if not (panel := problem.panel):
        return read_coordinates(given, "coordinates", problem)
    if raters := getattr(given, "raters", None):
        given = np.vstack([read_coordinates(given, "coordinates", problem), raters.coordinates])
    found = labelled(given, "coordinates")
    rows = read_map(found.values if found else given, "coordinates")
    if len(rows) != problem.size + panel.size:
        raise InputError(
            f"For `preferences`, `coordinates` needs {problem.size:,} rows for the objects and then "
            f"{panel.size:,} for the raters. It has {len(rows):,}.",
            field="coordinates",
        )
    names = [*(problem.labels or ()), *(panel.labels or ())]
    if found and isinstance(found.rows, list) and len(set(names)) == len(rows):
        rows = taken(rows, places_of(found.rows, names, "coordinates"), 0)
    return np.vstack([rows[: problem.size], rows[problem.size + panel.placed]])


def of_objects(result: Result, panel: Panel) -> Result:
    """Return the result with `point_stress` for the objects only.

    Every pair has one object, so the objects' shares are half of the whole map's, and are doubled.
    """
    return replace(result, point_stress=2 * result.point_stress[: panel.preferences.objects])


def with_raters(result: Embedding, scored: Scored, panel: Panel, run: Run) -> Embedding:
    """Return the result with the raters moved from `coordinates` to `raters`, each with its Stress-1.

    A rater that could not be placed goes to the objects' centre.
    """
    objects, placed = np.split(result.coordinates, [panel.preferences.objects])
    coordinates, stresses = np.tile(objects.mean(axis=0), (panel.size, 1)), np.zeros(panel.size)
    coordinates[panel.placed] = placed
    stresses[panel.placed] = rater_stresses(
        panel.preferences, scored, in_map_units(result.coordinates, scored.length), run
    )
    return replace(
        of_objects(result, panel), coordinates=objects, raters=Raters(panel.labels, coordinates, stresses)
    )
