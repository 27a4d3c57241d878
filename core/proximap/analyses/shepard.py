"""The Shepard diagram: distances on the map against dissimilarities."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.inputs.problem import Problem
from proximap.objectives.base import Scored
from proximap.objectives.stress import in_map_units
from proximap.objectives.views import Views
from proximap.results import Shepard
from proximap.runtime.run import Run

PAIRS = 5000


def analyse(solved: Solved) -> Shepard:
    return shepard_of(solved.problem, solved.task.scored, solved.solution.coordinates, solved.run)


def shepard_of(problem: Problem, scored: Scored, coordinates: Floats, run: Run) -> Shepard:
    points, sources = in_map_units(coordinates, scored.length), None
    if isinstance(scored, Views):
        sources, (first, second, values, disparities) = scored.sample_by_source(points, PAIRS, run)
    else:
        first, second, values, disparities = scored.sample(points, PAIRS, run)
    i, j = np.sort([first, second], axis=0).astype(np.int64)
    gaps = coordinates[i] - coordinates[j]
    distances = np.linalg.norm(scored.seen_by(sources, gaps) if isinstance(scored, Views) else gaps, axis=1)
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
