"""Annealed starts on a small problem, under any objective."""

from typing import NamedTuple

import numpy as np

from proximap.arrays import Reals
from proximap.kernels.annealing import anneal_edges
from proximap.objectives.base import Objective
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed, as_dense, as_listed
from proximap.solvers import moves
from proximap.solvers.auto.searcher import FINE, ROUGH, Searcher
from proximap.solvers.outcome import Outcome


class Cooling(NamedTuple):
    """Slow cooling finds the same few good minima again and again; quick cooling finds the rare ones.

    The rate at which a map takes shape depends on the data.
    """

    sweeps: int
    first_rate: float
    last_rate: float


COOLINGS = (Cooling(3000, 1.5, 0.4), Cooling(2000, 1.9, 0.5), Cooling(100, 1.9, 0.5), Cooling(2000, 1.0, 0.2))
# A transform's best map need not lie near a good ratio map, so it needs more of the rare ones.
FITTED_COOLINGS = (COOLINGS[0], COOLINGS[2], Cooling(400, 1.9, 0.5), Cooling(30, 1.9, 0.5))
WINDOWS = (4, 8)


def anneal(
    pairs: Dense, maps: Reals, cooling: Cooling, random: np.random.Generator, searcher: Searcher
) -> None:
    """With fewer sweeps below 60 objects, where each meets a large share of the pairs."""
    sweeps = searcher.scaled(cooling.sweeps * min(pairs.size, 60) // 60 + 1)
    moves.anneal(pairs, maps, moves.cooling(sweeps, WINDOWS, cooling[1:]), random, searcher.run)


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
            anneal(as_dense(pairs), outcome.points, coolings[index % len(coolings)], random, searcher)
            return searcher.descend(objective, outcome, FINE, phase, steps=steps)
        _anneal_list(as_listed(pairs), outcome, random, searcher)
    searcher.descend(objective, outcome, ROUGH, phase, steps=steps)
    return searcher.relocate(objective, outcome, 2, FINE, random, steps=steps)


def attempt_fitted(pairs: Dense, objective: Objective, starts: range, searcher: Searcher) -> list[Outcome]:
    """Several starts under a transform that the kernels fit, with one call for all their descents."""
    first = [attempt(pairs, objective, 0, searcher)] if 0 in starts else []
    if not (others := starts[len(first) :]):
        return first
    maps = searcher.scattered_maps(pairs, len(others), random := searcher.random(others[0]))
    for cooling, some in zip(FITTED_COOLINGS, np.array_split(maps, len(FITTED_COOLINGS)), strict=True):
        anneal(pairs, some, cooling, random, searcher)
    # Under a transform a descent may creep for long, and yet end lowest.
    return first + searcher.descend_each(objective, maps, ["annealing"] * len(maps), lowest=None)


def _anneal_list(pairs: Listed, outcome: Outcome, random: np.random.Generator, searcher: Searcher) -> None:
    """Stochastic descent by pairs (Zheng, Pawar and Goodman, 2019), as a list allows no windows."""
    lightest = 1.0 if pairs.weights is None else max(float(pairs.weights.min()), 1e-12)
    work = pairs.work(outcome.points)
    for rate in np.geomspace(4 / lightest, 0.02, 60):
        if not searcher.run.out_of_time():
            searcher.run.report()
            anneal_edges(work, outcome.points, rate, int(random.integers(2**62)))
