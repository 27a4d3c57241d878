"""The search of a small problem: many annealed starts."""

import numpy as np

from proximap.kernels.annealing import anneal_edges
from proximap.objectives.base import Objective
from proximap.pairs.base import PairSet
from proximap.pairs.listed import Listed, as_dense, as_listed
from proximap.solvers import moves
from proximap.solvers.auto.searcher import FINE, ROUGH, Searcher
from proximap.solvers.outcome import Outcome

# Sweeps, and the first and last rate. Slow cooling finds the same few good minima again and again; quick
# cooling finds the rare ones. The rate at which a map takes shape depends on the data.
COOLINGS = ((3000, (1.5, 0.4)), (2000, (1.9, 0.5)), (100, (1.9, 0.5)), (2000, (1.0, 0.2)))
# A transform's best map need not lie near a good ratio map, so it needs more of the rare ones.
FITTED_COOLINGS = (COOLINGS[0], COOLINGS[2], (400, (1.9, 0.5)), (30, (1.9, 0.5)))
WINDOWS = (4, 8)


def attempt(
    pairs: PairSet, objective: Objective, index: int, searcher: Searcher, steps: int | None = None
) -> Outcome:
    """One start on `pairs`, taken down to a minimum of `objective` by descents of up to `steps`."""
    random = searcher.random(index)
    if index == 0 and searcher.options.init == "classical":
        outcome, phase = searcher.classical(pairs), "start"
        if objective is not pairs:
            searcher.descend(pairs, outcome, ROUGH, phase, steps=steps)
    else:
        outcome, phase = searcher.scattered(pairs, random), "annealing"
        if not pairs.is_sparse:
            coolings = COOLINGS if objective is pairs else FITTED_COOLINGS
            sweeps, rates = coolings[index % len(coolings)]
            schedule = moves.cooling(searcher.scaled(sweeps * min(pairs.size, 60) // 60 + 1), WINDOWS, rates)
            moves.anneal(as_dense(pairs), outcome.points, schedule, random, searcher.run)
            return searcher.descend(objective, outcome, FINE, phase, steps=steps)
        _anneal_list(as_listed(pairs), outcome, random, searcher)
    searcher.descend(objective, outcome, ROUGH, phase, steps=steps)
    return searcher.relocate(objective, outcome, 2, FINE, random, steps=steps)


def _anneal_list(pairs: Listed, outcome: Outcome, random: np.random.Generator, searcher: Searcher) -> None:
    """Stochastic descent by pairs (Zheng, Pawar and Goodman, 2019), as a list allows no windows."""
    lightest = 1.0 if pairs.weights is None else max(float(pairs.weights.min()), 1e-12)
    work = pairs.work(outcome.points)
    for rate in np.geomspace(4 / lightest, 0.02, 60):
        if not searcher.run.out_of_time():
            searcher.run.report()
            anneal_edges(work, outcome.points, rate, int(random.integers(2**62)))
