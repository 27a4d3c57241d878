"""The Shepard diagram: distances on the map against dissimilarities."""

from typing import NamedTuple

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.inputs.problem import Problem
from proximap.objectives.base import Scored
from proximap.objectives.stress import in_map_units
from proximap.objectives.views import Views
from proximap.results import Shepard
from proximap.runtime.run import Run, blocks

PAIRS = 5000


class MappedPairs(NamedTuple):
    """Some pairs of a map, as parallel arrays. The fields are those of `Shepard`, but `j` counts map rows."""

    i: Integers
    j: Integers
    dissimilarity: Floats
    distance: Floats
    disparity: Floats
    source: Integers | None


def analyse(solved: Solved) -> Shepard:
    return shepard_of(solved.problem, solved.task.scored, solved.solution.coordinates, solved.run)


def shepard_of(problem: Problem, scored: Scored, coordinates: Floats, run: Run) -> Shepard:
    """Return the diagram of `coordinates`, which include any raters."""
    i, j, values, distances, disparities, sources = mapped_pairs(scored, coordinates, PAIRS, run)
    j = problem.panel.placed[j - problem.size] if problem.panel else j
    order = np.lexsort((j, i, distances, values))
    return Shepard(
        i[order],
        j[order],
        values[order],
        distances[order],
        disparities[order],
        None if sources is None else sources[order],
    )


def mapped_pairs(scored: Scored, coordinates: Floats, count: int, run: Run) -> MappedPairs:
    """Return up to `count` pairs, the same each time, with their distances and disparities on the map."""
    points, sources = in_map_units(coordinates, scored.length), None
    if isinstance(scored, Views):
        sources, (first, second, values, disparities) = scored.sample_by_source(points, count, run)
    else:
        first, second, values, disparities = scored.sample(points, count, run)
    i, j = np.minimum(first, second).astype(np.int64), np.maximum(first, second).astype(np.int64)
    distances = np.empty(len(i))
    for some in (slice(*block) for block in blocks(len(i), coordinates.shape[1])):
        gaps = coordinates[i[some]] - coordinates[j[some]]
        if isinstance(scored, Views) and sources is not None:
            gaps = scored.seen_by(sources[some], gaps)
        distances[some] = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    return MappedPairs(i, j, values, distances, disparities, sources)
