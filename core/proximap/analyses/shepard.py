"""The Shepard diagram: distances on the map against dissimilarities."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.objectives.base import Scored
from proximap.objectives.stress import in_map_units
from proximap.results import Shepard
from proximap.runtime.run import Run

PAIRS = 5000


def analyse(solved: Solved) -> Shepard:
    return shepard_of(solved.task.scored, solved.result.coordinates, solved.run)


def shepard_of(scored: Scored, coordinates: Floats, run: Run) -> Shepard:
    first, second, values, disparities = scored.sample(in_map_units(coordinates, scored.length), PAIRS, run)
    i, j = np.sort([first, second], axis=0).astype(np.int64)
    distances = np.linalg.norm(coordinates[i] - coordinates[j], axis=1)
    order = np.lexsort((j, i, distances, values))
    return Shepard(i[order], j[order], values[order], distances[order], disparities[order])
