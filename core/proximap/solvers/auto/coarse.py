"""The search of a large matrix, through a small stand-in.

Which way a map folds is decided by where whole groups of objects go. So the objects are gathered into
clusters, weighted by their size, and the many starts are spent on those. A random sample would do worse:
its own noise favours other folds than the whole data's.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from proximap.arrays import Integers
from proximap.kernels.clusters import seed_clusters, sum_clusters
from proximap.objectives.base import Objective
from proximap.pairs.dense import Dense
from proximap.runtime.layout import aligned_zeros, by_axis
from proximap.solvers import moves
from proximap.solvers.auto import restarts
from proximap.solvers.auto.search import ROUGH, Effort
from proximap.solvers.outcome import Outcome, best_of

CLUSTERS = 160
LEAST, MOST = 8, 32  # Starts on the clusters.
SAME_FOLD = 30  # Times the gap between two minima that count as one.
CLOSE, RIVALS = 0.012, 4  # The clusters cannot rank folds this close in stress, so some are tried in full.
FEW = 800  # Objects. Up to here chance decides more and passes are cheap, so both are doubled.
BLURRED = 0.2  # Objects this far from their cluster's seed, in mean squares, are not told by their cluster.
RUGGED = 1e-3  # A gain by relocation that shows many minima, and so earns more rounds and the rivals' too.
SWEEPS, SLOW = 2000, ((4, 8), (1.2, 0.15))
WIDE = (4, 48), (1.2, 0.6)  # Only a wide window meets enough of the heavy pairs.
GLANCE = 5  # Iterations that rank the rivals.


class Clusters(NamedTuple):
    pairs: Dense  # Their mean dissimilarities and summed weights.
    labels: Integers
    blur: float


def search(pairs: Dense, effort: Effort) -> tuple[Outcome, int]:
    """The best map that was found, and the number of starts."""
    run, inner = effort.run, replace(effort, counted=False)
    with run.stage("clusters", 0, 0.1):
        small, labels, blur = _gathered(pairs, effort)
        folds, tried = inner.repeat(
            lambda index: restarts.attempt(small, small, index, inner),
            small,
            small.norm * SAME_FOLD,
            LEAST,
            MOST,
        )
    close, most = (CLOSE, RIVALS) if pairs.size > FEW else (2 * CLOSE, 2 * RIVALS)
    rivals: list[Outcome | None] = [
        Outcome(by_axis(fold.points.T[labels], pairs.dtype), starts=fold.starts)
        for fold in folds[: effort.scaled(most)]
        # Clusters tell little of weights, which need not follow the dissimilarities.
        if pairs.weighted or fold.stress <= folds[0].stress * (1 + close)
    ]
    if (blur > BLURRED or pairs.missing) and effort.options.init == "classical":
        rivals = [None, *rivals[: most - 1]]

    sweeps = SWEEPS // 2 if folds[0].starts == tried else SWEEPS  # Smooth data needs less heat.

    def unfold(index: int) -> Outcome:
        # Heat would melt the faint order of blurred data, which the leading eigenvectors hold.
        outcome = rivals[index] or effort.classical(pairs)
        if rivals[index]:
            schedule = moves.cooling(effort.scaled(sweeps), *(WIDE if pairs.weighted else SLOW))
            moves.anneal(pairs, outcome.points, schedule, effort.random(tried, index), run)
        phase, steps = ("annealing", GLANCE) if rivals[index] else ("start", 4 * GLANCE)
        return effort.descend(pairs, outcome, ROUGH, phase, steps=steps if len(rivals) > 1 else None)

    with run.stage("annealing", 0.1, 0.5):
        ranked = sorted(run.map(unfold, range(len(rivals)), counts=True), key=lambda outcome: outcome.stress)
    with run.stage("relocation", 0.5, 0.7):
        best, rugged = settle(pairs, best_of(ranked, pairs.norm), effort)
    with run.stage("relocation", 0.7, 1):
        others = [other for other in ranked[1:] if rugged and other.stress < ranked[0].stress * (1 + close)]
        finished = run.map(lambda other: settle(pairs, other, effort)[0], others, counts=True)
    return best_of([best, *finished], pairs.norm), tried


def settle(pairs: Objective, outcome: Outcome, effort: Effort) -> tuple[Outcome, bool]:
    """Relocate for as long as that pays. Also returns whether it paid at all."""
    best = outcome.copy()
    if best.stop_reason != "tolerance":
        effort.descend(pairs, best, ROUGH, "descent" if best.trace else "start")
    for attempt in range(6):
        before = best.stress
        best = effort.relocate(pairs, best, 2 + 2 * bool(attempt), ROUGH, effort.random(0, 0, attempt))
        if not before - best.stress > RUGGED * before:
            break
    return best, attempt > 0


def _gathered(pairs: Dense, effort: Effort) -> Clusters:
    labels, gaps = np.zeros(pairs.size, np.int64), np.empty(pairs.size, pairs.dtype)
    count = seed_clusters(pairs.matrix, effort.random().random(CLUSTERS), gaps, labels)
    room, sums = aligned_zeros((2, count, pairs.values.shape[1]), pairs.dtype), np.zeros((2, count, count))
    passes: list[Callable[[], object]] = [
        lambda: sum_clusters(pairs.matrix, labels, room, sums),
        lambda: pairs.norm,
    ]
    effort.run.map(lambda task: task(), passes)
    masses, moments = sums + sums.transpose(0, 2, 1)
    np.fill_diagonal(masses, 0)
    means = np.divide(moments, masses, out=np.full_like(masses, np.nan), where=masses > 0)
    small = Dense.of(means, 1.0, int(np.count_nonzero(masses)) // 2, masses).narrowed(effort.run)
    return Clusters(small, labels, float(gaps.mean()) / max(pairs.spread**2, 1e-300))
