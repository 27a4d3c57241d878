"""Annealing one map of a large matrix, mildly enough to keep its outline while its parts rearrange."""

from functools import cache

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.annealing import anneal_matrix
from proximap.pairs.listed import as_dense
from proximap.runtime.layout import aligned_copy, aligned_empty
from proximap.runtime.run import PAIRS_PER_CALL, blocks
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.state import ROUGH, Random, Search

SWEEPS = 2500
# The first and last window, and the first and last rate. Only a wide window meets enough of the heavy pairs.
EVEN, WEIGHTED = ((4, 8), (1.2, 0.15)), ((4, 48), (1.2, 0.6))


def move(search: Search, minima: Minima, turn: int, random: Random) -> list[Outcome]:
    """Anneal the best map again, and relocate its objects.

    This costs as much as all that came before. So it waits for a second round, which only data with many
    minima gets.
    """
    if not turn:
        return []
    outcome = Outcome(aligned_copy(minima.distinct(1)[0].points, search.pairs.dtype), starts=0)
    anneal(search, outcome.points, SWEEPS, random)
    return [search.relocate(search.descend(outcome, ROUGH, "annealing"), 3, ROUGH, random)]


def anneal(search: Search, points: Reals, sweeps: int, random: Random) -> None:
    """Take Geometric steps against a few random partners, with noise that falls."""
    pairs, sweeps = as_dense(search.pairs), search.scaled(sweeps)
    (windows, rates), before = (
        _schedule(sweeps, *(WEIGHTED if pairs.weighted else EVEN)),
        aligned_empty(points.shape, points.dtype),
    )
    for first, last in blocks(sweeps, points.size * int(windows[sweeps // 2]), PAIRS_PER_CALL):
        if not search.run.out_of_time():
            search.run.report()
            seed = int(random.integers(2**62))
            anneal_matrix(pairs.matrix, points, before, windows[first:last], rates[first:last], seed)


@cache
def _schedule(
    sweeps: int, windows: tuple[float, float], rates: tuple[float, float]
) -> tuple[Integers, Floats]:
    """Return each sweep's window and rate, from the first to the last given.

    The window is the number of random partners that a step averages over, and the rate is its length as a
    multiple of the Geometric step. The noise of annealing grows with the rate and falls with the window.
    """
    wanted = np.geomspace(*windows, sweeps)
    rounded = 4 * (wanted / 4).round().astype(np.int64)  # The kernel takes four partners at a time.
    return rounded, np.geomspace(*rates, sweeps) * rounded / wanted
