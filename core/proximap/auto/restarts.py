"""The search of a small problem: many annealed starts."""

import numpy as np

from proximap.auto.effort import FINE, ROUGH, Effort
from proximap.kernels.edges import anneal_edges
from proximap.methods import moves
from proximap.methods.outcome import Outcome
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed

# Slow cooling finds the same few good minima again and again; quick cooling finds the rare ones.
COOLINGS = (2000, 500, 1000, 100)
HOT = (4, 8), (1.9, 0.5)


def attempt(pairs: PairSet, index: int, effort: Effort) -> Outcome:
    """One start, taken down to its minimum."""
    random = effort.random(index)
    if index == 0 and effort.options.init == "classical":
        outcome = effort.descend(pairs, effort.classical(pairs), ROUGH, "start")
    else:
        outcome = effort.scattered(pairs, random)
        if isinstance(pairs, Dense):
            sweeps = effort.scaled(COOLINGS[index % len(COOLINGS)])
            moves.anneal(pairs, outcome.points, moves.cooling(sweeps, *HOT), random, effort.run)
        else:
            assert isinstance(pairs, Listed)
            _anneal_list(pairs, outcome, random, effort)
        effort.descend(pairs, outcome, ROUGH, "annealing")
    return effort.relocate(pairs, outcome, 2, FINE, random)


def _anneal_list(pairs: Listed, outcome: Outcome, random: np.random.Generator, effort: Effort) -> None:
    """Stochastic descent by pairs (Zheng, Pawar and Goodman, 2019), as a list allows no windows."""
    lightest = 1.0 if pairs.weights is None else max(float(pairs.weights.min()), 1e-12)
    work = pairs.work(outcome.points)
    for rate in np.geomspace(4 / lightest, 0.02, 60):
        if not effort.run.out_of_time():
            effort.run.report()
            anneal_edges(work, outcome.points, rate, int(random.integers(2**62)))
