"""The search of a large matrix, through its clusters.

Which minimum a map ends in is decided by where whole groups of objects go. So the objects are gathered into
clusters, weighted by their size, and the many starts are spent on those. A random sample would do worse:
its own noise favours other minima than the whole data's.
"""

from collections.abc import Callable

import numpy as np

from proximap.arrays import Integers
from proximap.kernels.clusters import seed_clusters, sum_clusters
from proximap.objectives.model import Model
from proximap.orientation import first_alike
from proximap.pairs.dense import Dense
from proximap.pairs.listed import as_dense
from proximap.runtime.layout import aligned_zeros, by_axis
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.loop import explore
from proximap.solvers.search.moves.reheating import anneal
from proximap.solvers.search.reductions.batches import FOR_MANY
from proximap.solvers.search.state import ROUGH, Search

CLUSTERS = 96
# Clusters cannot rank minima this close in stress, so some are tried on all objects.
RIVALS, CLOSE = 2, 0.012
UNLIKE = 0.15  # The mean displacement of two maps that differ, as a share of their radius.
RANKING_STEPS = 5  # Iterations after which those are compared.
SWEEPS = 1000


def reduce(search: Search) -> Minima:
    """Return the clusters' best maps, each with its objects set free and annealed."""
    pairs, run = as_dense(search.pairs), search.run
    with run.stage("clusters", 0, 0.2):
        clusters, labels = _clustered(pairs, search)
        found = explore(search.of(Model(clusters)), FOR_MANY)
    # Clusters tell little of weights, which need not follow the dissimilarities.
    rivals = _unlike(found.distinct(8, np.inf if pairs.weighted else CLOSE), clusters.size)[
        : search.scaled(RIVALS)
    ]

    def expand(index: int) -> Outcome:
        outcome = Outcome(by_axis(rivals[index].points.T[labels], pairs.dtype), starts=rivals[index].starts)
        anneal(search, outcome.points, SWEEPS, search.random(0, 0, index))
        return search.descend(outcome, ROUGH, "annealing", RANKING_STEPS)

    with run.stage("annealing", 0.2, 1):
        return search.minima(run.map(expand, range(len(rivals)), counts=True), found.tried)


def _unlike(minima: list[Outcome], size: int) -> list[Outcome]:
    """Keep the lowest of each set of maps that annealing would merge, and count all their starts for it."""
    leaders = first_alike(np.array([each.points.T[:size] for each in minima]), UNLIKE) if minima[1:] else [0]
    for index, leader in enumerate(leaders):
        minima[leader].starts += minima[index].starts * (index != leader)
    return [minima[leader] for leader in sorted(set(leaders))]


def _clustered(pairs: Dense, search: Search) -> tuple[Dense, Integers]:
    """Return the clusters' mean dissimilarities with their summed weights, and each object's cluster."""
    labels, gaps = np.zeros(pairs.size, np.int64), np.empty(pairs.size, pairs.dtype)
    count = seed_clusters(pairs.matrix, search.random().random(CLUSTERS), gaps, labels)
    by_object, sums = (
        aligned_zeros((2, count, pairs.values.shape[1]), pairs.dtype),
        np.zeros((2, count, count)),
    )
    passes: list[Callable[[], object]] = [
        lambda: sum_clusters(pairs.matrix, labels, by_object, sums),
        lambda: pairs.norm,
    ]
    search.run.map(lambda task: task(), passes)
    weight_sums, moments = sums + sums.transpose(0, 2, 1)
    np.fill_diagonal(weight_sums, 0)
    means = np.divide(moments, weight_sums, out=np.full_like(weight_sums, np.nan), where=weight_sums > 0)
    return Dense.of(means, 1.0, int(np.count_nonzero(weight_sums)) // 2, weight_sums), labels
