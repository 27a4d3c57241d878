"""Sixteen maps at once, one in each SIMD lane. A batch is annealed, and then descends with momentum."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from proximap.arrays import Integers, Reals
from proximap.kernels import batch
from proximap.kernels.batch import RUN, Cooling, Momentum, Pairs, Weights
from proximap.kernels.lanes import MAPS
from proximap.kernels.levels import Levels
from proximap.pairs.listed import Listed
from proximap.runtime.layout import aligned_empty, aligned_zeros, padded
from proximap.runtime.run import blocks
from proximap.solvers.search.staircase import staircase_of
from proximap.solvers.search.state import Random, Search

LANES = np.linspace(0, 1, MAPS, dtype=np.float32)
NORMALS = np.random.default_rng(0).standard_normal((256, MAPS), np.float32)


class Schedule(NamedTuple):
    """A way to anneal. A rate is the share of a pair's error by which each of its ends moves.

    Noise erases a weak structure, such as that of data in many dimensions. So the lanes magnify the
    differences between the dissimilarities, from not at all up to a coefficient of variation of `contrast`.
    """

    visits: int  # For each object.
    first_rate: float
    last_rate: float
    contrast: float
    jitters: Reals = np.maximum(1 + NORMALS / 2, 0)
    heat: Reals = np.ones(MAPS, np.float32)  # Each lane's factor on the rates.


FRESH, AGAIN = Schedule(2000, 0.6, 0.06, 0.7), Schedule(600, 0.2, 0.06, 0.4)
SLOW, HOT = FRESH._replace(visits=8000), Schedule(2000, 0.5, 0.25, 0.4)
# Among few objects, lanes that meet the same pairs end in the same map. So each skips a random half of them,
# and every fourth is hardly annealed, which finds the rare minima.
DIVERSE = FRESH._replace(
    jitters=np.float32(2) * (NORMALS > 0), heat=np.tile(np.array([1, 1, 1, 0.1], np.float32), MAPS // 4)
)
MOST_EPOCHS = 100  # Visits to each pair.
MOST_PAIRS = 300_000  # If there are more pairs, a random sample of this many is used.
# A descent visits about so many pairs, within these numbers of passes. Under a transform it takes longer.
DESCENT_VISITS, PASSES, FITTED_PASSES = 30_000, (16, 25), (20, 30)
# The length and the momentum of its steps. Heavy pairs, and a transform that lags a pass, need shorter ones.
EVEN, CAUTIOUS = (2.4, 0.6), (1.6, 0.75)
FITTING_PASSES = 3  # They fit the transform to maps that stay still.
VISITS_PER_CALL = 2e7  # In one dimension: about 20 ms.

TURNED = 1.75 - 1.05 * LANES  # A normal draw tops these for 4% to 24% of the objects.


class Batch:
    """A search's pairs as the kernels of a batch take them.

    An array of maps is (padded objects, axes, MAPS).
    """

    def __init__(self, search: Search):
        self._run, self._size, self._axes = search.run, search.size, search.options.dimensions
        self._unrolled = (0,) * self._axes if self._axes in (2, 3) else ()
        transformed = search.model.transformed
        staircase, listed = staircase_of(transformed) if transformed else (None, search.model.listed)
        order = _shuffled(listed.known)
        self._pairs, self._weights = _in_order(listed, order)
        self._staircase = staircase and staircase.taking(order, self._weights and self._weights.by_pair)
        values = self._pairs.values
        self._mean = float(values.sum()) / len(values) or 1.0
        self._variation = math.sqrt(max(float(values @ values) / len(values) / self._mean**2 - 1, 1e-6))
        fewest, most = FITTED_PASSES if transformed else PASSES
        passes = min(max(DESCENT_VISITS // len(values) * fewest // PASSES[0], fewest), most)
        self._descent = passes, *(CAUTIOUS if listed.weighted or listed.missing or transformed else EVEN)

    def fresh(self, schedule: Schedule, random: Random) -> tuple[Reals, Reals]:
        """Return the maps that random starts lead to, and their stresses."""
        maps, velocities = self._new_maps()
        normals = random.standard_normal((self._size, self._axes, MAPS), np.float32)
        np.multiply(normals, self._mean / self._axes, out=maps[: self._size])
        levels = self._staircase and self._staircase.levels(*self._lines(schedule))
        self._anneal(maps, levels, schedule, int(random.integers(2**62)))
        return maps, self._descend(maps, levels, velocities)

    def varied(self, schedule: Schedule, parents: list[Reals], random: Random) -> tuple[Reals, Reals]:
        """Turn some objects of `parents` and anneal again. Returns the new maps and their stresses."""
        (maps, velocities), seed = self._new_maps(), int(random.integers(2**62))
        for lane, parent in enumerate(parents):
            maps[:, :, lane :: len(parents)] = parent.T[:, :, None]
        levels = self._staircase and self._staircase.levels(LANES * 0 + 1, LANES * 0)
        self._fit(maps, levels)
        batch.turn_objects(maps, self._size, TURNED, NORMALS, seed)
        self._anneal(maps, levels, schedule, seed + 1)
        return maps, self._descend(maps, levels, velocities)

    def _new_maps(self) -> Reals:
        """Return two zeroed arrays of maps, stacked."""
        return aligned_zeros((2, padded(self._size), self._axes, MAPS), np.float32)

    def _lines(self, schedule: Schedule) -> tuple[Reals, Reals]:
        """Return the slopes and intercepts that give the lanes their contrast."""
        gains = LANES * max(schedule.contrast / self._variation - 1, 0)
        return 1 + gains, gains * -self._mean

    def _anneal(self, maps: Reals, levels: Levels | None, schedule: Schedule, seed: int) -> None:
        # In a longer run an object would often be moved twice for one error.
        pushes = aligned_empty((min(self._size // 2, RUN), self._axes, MAPS), np.float32)
        runs = min(schedule.visits * self._size // 2, MOST_EPOCHS * len(self._pairs.values)) // len(pushes)
        rates = schedule.heat * schedule.first_rate
        decay, lines = (schedule.last_rate / schedule.first_rate) ** (1 / runs), self._lines(schedule)
        for first, last in blocks(runs, pushes.size / MAPS, VISITS_PER_CALL):
            if not self._run.out_of_time():
                self._run.report()
                cooling = Cooling(last - first, rates, decay, *lines, schedule.jitters, pushes)
                batch.anneal(self._unrolled, self._pairs, self._weights, levels, maps, cooling, seed + first)

    def _fit(self, maps: Reals, levels: Levels | None) -> Reals:
        """Fit any transform to the maps as they are, and return their stresses under it."""
        stresses = np.zeros(MAPS, np.float32)
        if levels:
            self._step(maps, levels, Momentum(FITTING_PASSES, 0.0, 0.0, self._new_maps()[0], stresses))
        return stresses

    def _descend(self, maps: Reals, levels: Levels | None, velocities: Reals) -> Reals:
        plan = Momentum(*self._descent, velocities, self._fit(maps, levels))
        self._step(maps, levels, plan)
        return np.fmin(plan.stresses, np.inf)  # A lane that has diverged is NaN.

    def _step(self, maps: Reals, levels: Levels | None, plan: Momentum) -> None:
        for first, last in blocks(plan.passes, len(self._pairs.values) * self._axes, VISITS_PER_CALL):
            if not (first and self._run.out_of_time()):
                self._run.report()
                some = Momentum(last - first, *plan[1:])
                batch.descend(self._unrolled, self._pairs, self._weights, levels, maps, some)


@lru_cache(maxsize=16)
def _shuffled(count: int) -> Integers:
    """Return up to MOST_PAIRS of the numbers below `count`, shuffled, and then the first RUN again."""
    order = np.random.default_rng(0).choice(count, min(count, MOST_PAIRS), replace=False)
    return np.resize(order, len(order) + RUN)


def _in_order(listed: Listed, order: Integers) -> tuple[Pairs, Weights | None]:
    """Return the pairs that `order` lists, and any weights, as the batch kernels take them."""
    used = listed if len(order) - RUN == listed.known else listed.taking(order[:-RUN])
    sums, first, second = (
        np.maximum(used.weight_sums, 1e-30),
        listed.first.take(order),
        listed.second.take(order),
    )
    pairs = Pairs(first, second, listed.scaled.take(order).astype(np.float32), (1 / sums).astype(np.float32))
    if listed.weights is None:
        return pairs, None
    weights, inverse_means = (
        listed.weights.take(order).astype(np.float32),
        (used.degrees / sums).astype(np.float32),
    )
    return pairs, Weights(weights, weights * inverse_means.take(first), weights * inverse_means.take(second))
