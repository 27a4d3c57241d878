"""How closely a map's distances follow the data. Unlike stress, no transform or weighting flatters this."""

from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.objectives.base import Scored
from proximap.objectives.correlation import pearson, ranks_within
from proximap.objectives.paths import ByComponent
from proximap.objectives.stress import in_map_units
from proximap.objectives.unfolding import ByRater
from proximap.objectives.views import Views
from proximap.runtime.run import Run, blocks

ENOUGH_PAIRS = 1000  # They give a correlation to about 0.03.


class MappedPairs(NamedTuple):
    """Some pairs of a map, as parallel arrays. `i` and `j` are rows of the map, the lower one first."""

    i: Integers
    j: Integers
    dissimilarity: Floats
    distance: Floats
    disparity: Floats
    sets: Integers  # The source, rater or component that has the pair, if each has a scale of its own.

    def spearman(self) -> float | None:
        """Return the rank correlation of d with δ, or None if all δ are equal."""
        ranks = (ranks_within(each, self.sets) for each in (self.dissimilarity, self.distance))
        return pearson(next(ranks), next(ranks), self.sets)

    def agreement(self) -> float | None:
        """Return `spearman` divided by the most that the ties in δ allow, so that a faithful map gets 1."""
        ranks = ranks_within(self.dissimilarity, self.sets)
        if (found := pearson(ranks, ranks_within(self.distance, self.sets), self.sets)) is None:
            return None
        untied = np.empty(len(ranks))
        untied[np.argsort(ranks)] = np.arange(len(ranks))
        return found / (pearson(ranks, untied, self.sets) or 1)


def mapped_pairs(scored: Scored, coordinates: Floats, count: int, run: Run) -> MappedPairs:
    """Return up to `count` pairs, the same each time, with their distances and disparities on the map."""
    points = in_map_units(coordinates, scored.length)
    if isinstance(scored, Views):
        sets, (first, second, values, disparities) = scored.sample_by_source(points, count, run)
    else:
        first, second, values, disparities = scored.sample(points, count, run)
        sets = np.zeros(len(values), np.int64)
    i, j = np.minimum(first, second).astype(np.int64), np.maximum(first, second).astype(np.int64)
    if isinstance(scored, ByRater):
        sets = j
    elif isinstance(scored, ByComponent) and scored.options.transform != "ratio":
        sets = scored.network.components[i]
    distances = np.empty(len(i))
    for some in (slice(*block) for block in blocks(len(i), coordinates.shape[1])):
        gaps = coordinates.take(i[some], axis=0) - coordinates.take(j[some], axis=0)
        gaps = scored.seen_by(sets[some], gaps) if isinstance(scored, Views) else gaps
        distances[some] = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    return MappedPairs(i, j, values, distances, disparities, sets)
