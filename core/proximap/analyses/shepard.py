"""The Shepard diagram: distances on the map against dissimilarities."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.inputs.problem import Problem
from proximap.objectives.agreement import mapped_pairs
from proximap.objectives.base import Scored
from proximap.objectives.views import Views
from proximap.results import Shepard
from proximap.runtime.run import Run

PAIRS = 5000


def analyse(solved: Solved) -> Shepard:
    return shepard_of(solved.problem, solved.task.scored, solved.solution.coordinates, solved.run)


def shepard_of(problem: Problem, scored: Scored, coordinates: Floats, run: Run) -> Shepard:
    """Return the Shepard diagram of `coordinates`, which include any raters."""
    i, j, values, distances, disparities, sets = mapped_pairs(scored, coordinates, PAIRS, run)
    j = problem.panel.placed[j - problem.size] if problem.panel else j
    order = np.lexsort((j, i, distances, values))
    return Shepard(
        i[order],
        j[order],
        values[order],
        distances[order],
        disparities[order],
        sets[order] if isinstance(scored, Views) else None,
    )
