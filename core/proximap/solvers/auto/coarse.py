"""The search of a large matrix, through its clusters.

Which minimum a map ends in is decided by where whole groups of objects go. So the objects are gathered into
clusters, weighted by their size, and the many starts are spent on those. A random sample would do worse:
its own noise favours other minima than the whole data's.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from proximap.arrays import Integers
from proximap.kernels.clusters import seed_clusters, sum_clusters
from proximap.objectives.base import Objective
from proximap.pairs.dense import Dense
from proximap.runtime.layout import aligned_zeros, by_axis
from proximap.solvers import moves
from proximap.solvers.auto import batches
from proximap.solvers.auto.searcher import RELOCATION, ROUGH, Searcher
from proximap.solvers.outcome import Outcome, best_of

CLUSTERS = 160
STARTS = 32  # The most on the clusters.
SAME_MINIMUM = 30  # On clusters, two minima count as one within this multiple of the usual tolerance.
# Clusters cannot rank minima this close in stress, so some are tried on all objects.
CLOSE, RIVALS = 0.012, 4
FEW = 800  # Up to so many objects, passes are cheap, and CLOSE and RIVALS are doubled.
LOOSE = 0.2  # The mean squared distance to a cluster's seed, over the data's, above which clusters fit badly.
NOTABLE_GAIN = 1e-3  # If relocation gains this share of stress, the rivals are relocated too.
SWEEPS, SLOW = 2000, ((4, 8), (1.2, 0.15))  # The first and last window, and the first and last rate.
WIDE = (4, 48), (1.2, 0.6)  # Only a wide window meets enough of the heavy pairs.
# A graph's minima are many and about equally low, so a longer search gains nothing.
GRAPH_STARTS, GRAPH_RIVALS = 16, 2
RANKING_STEPS = 5  # Iterations after which the rivals are compared.


class Clusters(NamedTuple):
    pairs: Dense  # Their mean dissimilarities and summed weights.
    labels: Integers
    looseness: float


def search(pairs: Dense, searcher: Searcher) -> tuple[Outcome, int]:
    """The best map that was found, and the number of starts."""
    run, close = searcher.run, CLOSE if pairs.size > FEW else 2 * CLOSE
    starts, most_rivals = _effort_for(pairs, searcher)
    with run.stage("clusters", 0, 0.1):
        clusters = _clustered(pairs, searcher)
        minima, tried = batches.search(clusters.pairs, replace(searcher, counted=False), starts, SAME_MINIMUM)
    rivals = _rivals(pairs, clusters, minima, most_rivals, close, searcher)
    sweeps = SWEEPS // 2 if minima[0].starts == tried else SWEEPS  # If all agree, less annealing will do.

    def expand(index: int) -> Outcome:
        # The classical map is not annealed: noise would erase the weak structure that it has found.
        outcome = rivals[index] or searcher.classical(pairs)
        if rivals[index]:
            schedule = moves.cooling(searcher.scaled(sweeps), *(WIDE if pairs.weighted else SLOW))
            moves.anneal(pairs, outcome.points, schedule, searcher.random(tried, index), run)
        phase, steps = ("annealing", RANKING_STEPS) if rivals[index] else ("start", 4 * RANKING_STEPS)
        return searcher.descend(pairs, outcome, ROUGH, phase, steps=steps if len(rivals) > 1 else None)

    with run.stage("annealing", 0.1, 0.5):
        ranked = sorted(run.map(expand, range(len(rivals)), counts=True), key=lambda outcome: outcome.stress)
    with run.stage("relocation", 0.5, 0.7):
        best, has_many_minima = settle(pairs, best_of(ranked, pairs.norm), searcher)
    with run.stage("relocation", 0.7, 1):
        others = [
            other for other in ranked[1:] if has_many_minima and other.stress < ranked[0].stress * (1 + close)
        ]
        finished = run.map(lambda other: settle(pairs, other, searcher)[0], others, counts=True)
    return best_of([best, *finished], pairs.norm), tried


def _effort_for(pairs: Dense, searcher: Searcher) -> tuple[int, int]:
    """The most starts on the clusters, and the most maps that are tried on all objects."""
    if pairs.size <= FEW:
        return STARTS, 2 * RIVALS
    is_graph = searcher.options.shortest_paths and pairs.falloff.power
    return (GRAPH_STARTS, GRAPH_RIVALS) if is_graph else (STARTS, RIVALS)


def _rivals(
    pairs: Dense, clusters: Clusters, minima: list[Outcome], most: int, close: float, searcher: Searcher
) -> Sequence[Outcome | None]:
    """The clusters' best maps, with each object at its cluster's place. None stands for the classical map."""
    rivals = [
        Outcome(by_axis(minimum.points.T[clusters.labels], pairs.dtype), starts=minimum.starts)
        for minimum in minima[: searcher.scaled(most)]
        # Clusters tell little of weights, which need not follow the dissimilarities.
        if pairs.weighted or minimum.stress <= minima[0].stress * (1 + close)
    ]
    is_undecided = len(rivals) > RIVALS  # The clusters have many minima that are about as low.
    if (clusters.looseness > LOOSE or pairs.missing or is_undecided) and searcher.options.init == "classical":
        return [None, *rivals[: most - 1]]
    return rivals


def settle(pairs: Objective, outcome: Outcome, searcher: Searcher) -> tuple[Outcome, bool]:
    """Relocate for as long as that lowers stress notably. Also returns whether it ever did."""
    best = outcome.copy()
    if best.stop_reason != "tolerance":
        searcher.descend(pairs, best, ROUGH, "descent" if best.trace else "start")
    for attempt in range(6):
        before = best.stress
        best = searcher.relocate(
            pairs, best, 2 + 2 * bool(attempt), ROUGH, searcher.random(*RELOCATION, attempt)
        )
        if not before - best.stress > NOTABLE_GAIN * before:
            break
    return best, attempt > 0


def _clustered(pairs: Dense, searcher: Searcher) -> Clusters:
    labels, gaps = np.zeros(pairs.size, np.int64), np.empty(pairs.size, pairs.dtype)
    count = seed_clusters(pairs.matrix, searcher.random().random(CLUSTERS), gaps, labels)
    by_object, sums = (
        aligned_zeros((2, count, pairs.values.shape[1]), pairs.dtype),
        np.zeros((2, count, count)),
    )
    passes: list[Callable[[], object]] = [
        lambda: sum_clusters(pairs.matrix, labels, by_object, sums),
        lambda: pairs.norm,
    ]
    searcher.run.map(lambda task: task(), passes)
    weight_sums, moments = sums + sums.transpose(0, 2, 1)
    np.fill_diagonal(weight_sums, 0)
    means = np.divide(moments, weight_sums, out=np.full_like(weight_sums, np.nan), where=weight_sums > 0)
    small = Dense.of(means, 1.0, int(np.count_nonzero(weight_sums)) // 2, weight_sums).narrowed(searcher.run)
    return Clusters(small, labels, float(gaps.mean()) / max(pairs.spread**2, 1e-300))
