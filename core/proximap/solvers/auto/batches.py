"""The search of a small matrix under a ratio fit.

One start takes less time than a call from Python does, so each call of a kernel gets a batch of them.
"""

import math
from dataclasses import dataclass

import numpy as np

from proximap.arrays import Reals
from proximap.pairs.dense import Dense
from proximap.runtime.layout import aligned_zeros, padded
from proximap.solvers.auto import restarts
from proximap.solvers.auto.restarts import Cooling
from proximap.solvers.auto.searcher import FINE, Searcher
from proximap.solvers.multistart import Batches
from proximap.solvers.outcome import SAME_MINIMUM, Outcome
from proximap.solvers.starts import random_start

# Up to so many objects: the starts in a batch, and the most batches.
SIZES = ((24, 16, 16), (48, 16, 8), (160, 8, 8), (math.inf, 4, 8))
# One for each batch in turn. The first is the shortest, since its batch also makes the classical map.
COOLINGS = (Cooling(600, 1.9, 0.5), Cooling(1000, 1.4, 0.3), Cooling(300, 1.9, 0.5), Cooling(1200, 1.9, 0.5))
# These are mild enough to keep a map's outline while they rearrange its parts.
REHEATINGS = (Cooling(200, 1.1, 0.4), Cooling(200, 0.6, 0.3))
FEW = 48  # Objects. So few have few minima, and reheating alone moves a misplaced one.
AGREEING_SHARE, FEWEST_AGREEING = 0.4, 6
# More objects have countless minima. If so many starts end so near the lowest, more would gain little.
NEAR_STARTS, NEAR = 4, 0.004


def search(
    pairs: Dense, searcher: Searcher, most: int | None = None, slack: float = 1
) -> tuple[list[Outcome], int]:
    """The distinct minima of up to `most` batches, lowest first, and the number of starts.

    Minima count as one within `slack` times the usual tolerance.
    """
    _, size, affordable = next(row for row in SIZES if pairs.size <= row[0])
    batch = _Batch(pairs, searcher, searcher.scaled(size), slack * SAME_MINIMUM * pairs.norm)
    batches = Batches(batch.size, batch.attempt)
    most_starts = size * (most or affordable)
    return searcher.repeat(batches, pairs, slack * pairs.norm, 2 * batch.size, most_starts, batch.is_sure)


@dataclass(frozen=True)
class _Batch:
    pairs: Dense
    searcher: Searcher
    size: int
    margin: float  # Minima whose stress differs by less count as one.

    def attempt(self, starts: range) -> list[Outcome]:
        """An outcome for each start. The lowest is improved, unless many others have reached it."""
        pairs, searcher, random = self.pairs, self.searcher, self.searcher.random(starts[0])
        maps, phases = self._stack(len(starts)), ["annealing"] * len(starts)
        maps[:, :, : pairs.size] = random_start(pairs, searcher.options.dimensions, random, len(starts)).mT
        if is_classical := starts[0] == 0 and searcher.options.init == "classical":
            maps[0], phases[0] = searcher.classical(pairs).points, "start"
        cooling = COOLINGS[starts[0] // self.size % len(COOLINGS)]
        restarts.anneal(pairs, maps[is_classical:], cooling, random, searcher)
        found = sorted(searcher.descend_each(pairs, maps, phases), key=lambda outcome: outcome.stress)
        if found[len(found) // 2].stress > found[0].stress + self.margin:
            improved = self._improved(found[0], math.ceil(len(starts) / 4), random)
            if improved.stress < found[0].stress - self.margin:
                found[0].starts = 0  # It stays as a rival, and its start counts for the improved map.
                found.append(improved)
        return found

    def is_sure(self, minima: list[Outcome], tried: int) -> bool:
        if self.pairs.size <= FEW:
            return minima[0].starts >= max(AGREEING_SHARE * tried, FEWEST_AGREEING)
        bound = minima[0].stress * (1 + NEAR) + self.margin
        return sum(minimum.starts for minimum in minima if minimum.stress <= bound) >= NEAR_STARTS

    def _improved(self, best: Outcome, copies: int, random: np.random.Generator) -> Outcome:
        pairs, searcher = self.pairs, self.searcher
        for cooling in REHEATINGS:
            maps = self._stack(copies)
            maps[:] = best.points
            restarts.anneal(pairs, maps, cooling, random, searcher)
            found = searcher.descend_each(pairs, maps, ["annealing"] * copies, best.stress)
            best = min([best, *found], key=lambda outcome: outcome.stress)
        return searcher.relocate(pairs, best, 2, FINE, random) if pairs.size > FEW else best

    def _stack(self, count: int) -> Reals:
        shape = count, self.searcher.options.dimensions, padded(self.pairs.size)
        return aligned_zeros(shape, self.pairs.dtype)
