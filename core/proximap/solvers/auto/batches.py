"""The search of a small matrix under a ratio fit.

One start takes less time than a call from Python does, so each call of a kernel gets a batch of them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proximap.arrays import Reals
from proximap.pairs.dense import Dense
from proximap.runtime.layout import aligned_copy
from proximap.solvers.auto import restarts
from proximap.solvers.auto.restarts import Cooling
from proximap.solvers.auto.searcher import FINE, Searcher
from proximap.solvers.multistart import Batches
from proximap.solvers.outcome import SAME_MINIMUM, Outcome
from proximap.solvers.starts import KRYLOV_BLOCKS, jittered, quick_classical_start


class Plan(NamedTuple):
    """The search of up to so many `objects`."""

    objects: float
    batch: int  # Starts in a batch.
    least: int
    most: int
    # The search ends once so many starts are within this share of the lowest stress.
    agreeing: int
    near: float
    coolings: tuple[Cooling, ...]  # One for each batch in turn.


FIRST = Cooling(700, 1.9, 0.5), Cooling(800, 1.4, 0.3)  # These run side by side, and take about as long.
MIXED = (*FIRST, Cooling(300, 1.9, 0.5), Cooling(1200, 1.9, 0.5))
# Larger data on which the first starts disagree, such as that with remote objects, needs slow cooling.
SLOWER = FIRST + (Cooling(2500, 1.9, 0.6), Cooling(2500, 1.9, 0.8)) * 3
# A few objects have few minima, and the lowest can be found. More have countless ones of nearly equal stress.
PLANS = (
    Plan(24, batch=32, least=32, most=256, agreeing=12, near=0, coolings=MIXED),
    Plan(48, batch=32, least=32, most=128, agreeing=12, near=0, coolings=MIXED),
    Plan(160, batch=8, least=16, most=64, agreeing=4, near=0.004, coolings=SLOWER),
    Plan(math.inf, batch=4, least=8, most=32, agreeing=4, near=0.004, coolings=SLOWER),
)
# These are mild enough to keep a map's outline while they rearrange its parts.
REHEATINGS = (Cooling(200, 1.1, 0.4), Cooling(200, 0.6, 0.3))
FEW = 48  # Among so few objects, reheating alone moves a misplaced one.


def search(
    pairs: Dense, searcher: Searcher, most: int | None = None, slack: float = 1
) -> tuple[list[Outcome], int]:
    """The distinct minima of up to `most` starts, lowest first, and the number of starts.

    Minima count as one within `slack` times the usual tolerance.
    """
    plan = next(plan for plan in PLANS if pairs.size <= plan.objects)
    batch = _Batch(
        pairs, searcher, searcher.scaled(plan.batch), plan.coolings, slack * SAME_MINIMUM * pairs.norm
    )

    def is_sure(minima: list[Outcome], _: int) -> bool:
        bound = minima[0].stress * (1 + plan.near)
        return sum(minimum.starts for minimum in minima if minimum.stress <= bound) >= plan.agreeing

    least = plan.least // plan.batch * batch.size
    batches = Batches(batch.size, batch.attempt)
    return searcher.repeat(batches, pairs, slack * pairs.norm, least, most or plan.most, is_sure)


@dataclass(frozen=True)
class _Batch:
    pairs: Dense
    searcher: Searcher
    size: int
    coolings: tuple[Cooling, ...]
    margin: float  # Minima whose stress differs by less count as one.

    def attempt(self, starts: range) -> list[Outcome]:
        """An outcome for each start. The lowest is improved, unless many others have reached it."""
        pairs, searcher, random = self.pairs, self.searcher, self.searcher.random(starts[0])
        maps, phases = searcher.scattered_maps(pairs, len(starts), random), ["annealing"] * len(starts)
        if is_classical := starts[0] == 0 and searcher.options.init == "classical":
            maps[0], phases[0] = self._classical(), "start"
        cooling = self.coolings[starts[0] // self.size % len(self.coolings)]
        restarts.anneal(pairs, maps[is_classical:], cooling, random, searcher)
        found = sorted(searcher.descend_each(pairs, maps, phases), key=lambda outcome: outcome.stress)
        if found[len(found) // 2].stress > found[0].stress + self.margin:
            improved = self._improved(found[0], math.ceil(len(starts) / 4), random)
            if improved.stress < found[0].stress - self.margin:
                found[0].starts = 0  # It stays as a rival, and its start counts for the improved map.
                found.append(improved)
        return found

    def _classical(self) -> Reals:
        pairs, options = self.pairs, self.searcher.options
        if pairs.missing or KRYLOV_BLOCKS * (options.dimensions + 2) > pairs.size / 1.5:
            return self.searcher.classical(pairs).points
        return jittered(quick_classical_start(pairs, options.dimensions), pairs, options.seed)

    def _improved(self, best: Outcome, copies: int, random: np.random.Generator) -> Outcome:
        pairs, searcher = self.pairs, self.searcher
        for cooling in REHEATINGS:
            maps = aligned_copy(np.broadcast_to(best.points, (copies, *best.points.shape)))
            restarts.anneal(pairs, maps, cooling, random, searcher)
            found = searcher.descend_each(pairs, maps, ["annealing"] * copies, best.stress)
            best = min([best, *found], key=lambda outcome: outcome.stress)
        return searcher.relocate(pairs, best, 2, FINE, random) if pairs.size > FEW else best
