"""The steps that a search is made of, bound to one solve's options."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from proximap.arrays import Reals
from proximap.kernels.visits import Visit
from proximap.objectives.base import Descendible, Objective
from proximap.objectives.fixed import Fixed
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.runtime.layout import aligned_zeros, padded
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.multistart import Attempt, Multistart
from proximap.solvers.outcome import Outcome
from proximap.solvers.starts import classical_start, generator, jittered, random_start

ROUGH = 1e-4  # A tolerance that is enough to tell which minimum a start reaches.
FINE = 1e-6  # The tolerance for ranking minima, and the smallest that float32 allows.
MOST_STEPS = 500  # Of a descent that only ranks a start.
ENOUGH_AGREEING = 24  # Starts that must agree on the lowest minimum, unless nearly all do.
# Streams of random numbers, apart from each other and from those of the starts.
RELOCATION, IMPROVEMENT, TWO_SCALES = (0, 0), (0, 0, 0), (0, 0, 0, 0, 0)


def mostly_agree(minima: list[Outcome], tried: int) -> bool:
    """Whether the lowest minimum has been found so often that a lower one is unlikely."""
    return minima[0].starts >= min(0.85 * tried, ENOUGH_AGREEING)


@dataclass(frozen=True)
class Searcher:
    options: Options
    run: Run
    counted: bool = True  # Whether iterations count against `max_iterations`; not so on a surrogate problem.
    fixed: Fixed | None = None  # Descents and relocations leave these still. Annealing does not.

    def random(self, *stream: int) -> np.random.Generator:
        return generator(self.options.seed, len(stream), *stream)

    def scaled(self, amount: int) -> int:
        """Less of it above three dimensions, where local minima are fewer."""
        return math.ceil(amount * min(1, (3 / self.options.dimensions) ** 2))

    def scattered(self, pairs: PairSet, random: np.random.Generator) -> Outcome:
        return Outcome(self.scattered_maps(pairs, 1, random)[0])

    def scattered_maps(self, pairs: PairSet, count: int, random: np.random.Generator) -> Reals:
        maps = aligned_zeros((count, self.options.dimensions, padded(pairs.size)), pairs.dtype)
        maps[:, :, : pairs.size] = random_start(pairs, self.options.dimensions, random, count).mT
        return maps

    def classical(self, pairs: PairSet) -> Outcome:
        start = classical_start(pairs, self.options.dimensions, self.run, tolerance=1e-2)
        return Outcome(jittered(start, pairs, self.options.seed))

    def descend(
        self,
        objective: Descendible,
        outcome: Outcome,
        tolerance: float,
        after: str,
        *,
        steps: int | None = None,
    ) -> Outcome:
        """L-BFGS, after the phase that is named."""
        limit = (self.counted and self.options.max_iterations) or outcome.iterations + MOST_STEPS
        limit = min(limit, outcome.iterations + (steps or limit))
        return moves.descend(objective, outcome, self.run, tolerance, limit, (after, "descent"), self.fixed)

    def descend_each(
        self, objective: Descendible, maps: Reals, phases: list[str], lowest: float | None = math.inf
    ) -> list[Outcome]:
        """L-BFGS on a stack of maps, each after its phase. `lowest` is as in `moves.descend_each`."""
        limit = min((self.counted and self.options.max_iterations) or MOST_STEPS, MOST_STEPS)
        return moves.descend_each(objective, maps, phases, self.run, FINE, limit, lowest)

    def relocate(
        self,
        objective: Objective,
        outcome: Outcome,
        restarts: int,
        tolerance: float,
        random: np.random.Generator,
        *,
        steps: int | None = None,
    ) -> Outcome:
        """Move objects that are in the wrong one of their own minima, and descend again."""
        is_at_limit = self.counted and outcome.iterations >= (self.options.max_iterations or math.inf)
        if self.run.out_of_time() or is_at_limit:
            return outcome
        # A misplaced object has more than its share of stress.
        plan = Visit(restarts=restarts, good_enough=float(outcome.stress / (objective.weight_sums.sum() / 2)))
        moves.relocate(objective, moved := outcome.copy(), plan, random, self.run, self.fixed)
        self.descend(objective, moved, tolerance, "relocation", steps=steps)
        return moved if moved.stress <= outcome.stress else outcome

    def repeat(
        self,
        attempt: Attempt,
        pairs: Descendible,
        norm: float,
        least: int,
        most: int,
        is_sure: Callable[[list[Outcome], int], bool] = mostly_agree,
    ) -> tuple[list[Outcome], int]:
        """The distinct minima of many starts on `pairs`, lowest first, and the number of starts.

        Unless `starts` is given, their number doubles from `least` to `most`, until `is_sure` of
        the minima and that number. Minima count as one if their stress is equal to a millionth of `norm`.
        """
        starts = Multistart(attempt, norm, pairs.size * self.options.dimensions, self.run)
        most = self.scaled(most)
        goal = self.options.starts or min(least, most)
        while True:
            minima = starts.extend_to(goal)
            sure = minima[0].stop_reason == "exact" or is_sure(minima, goal)
            if sure or self.options.starts or self.run.timed_out or goal >= most:
                return minima, starts.tried
            goal = min(2 * goal, most)
