"""A problem that is being searched, and the recipe that says how."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.visits import Visit
from proximap.objectives.base import Descendible, Objective
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.runtime.layout import aligned_copy
from proximap.runtime.run import Run
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import Goal
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.placement import visit
from proximap.solvers.starts import generator

Shared = TypeVar("Shared")
Random = np.random.Generator
# The first argument of each is a `Search`, or the subclass that its recipe is for.
Reduction = Callable[[Any], Minima | None]
Start = Callable[[Any, Random], list[Outcome]]
Move = Callable[[Any, Minima, int, Random], list[Outcome]]  # It is also told the number of the round.

ROUGH = 1e-4  # A tolerance that is enough to tell which minimum a start reaches.
FINE = 1e-6  # The tolerance for ranking minima, and the smallest that float32 allows.
RANKING_STEPS = 500  # The most iterations of a descent that only ranks a map.
NARROW_FROM = 64  # Objects. A pass over fewer is so short that a float32 copy does not pay.


class Effort(NamedTuple):
    """The limits that decide how long a search goes on.

    Attributes:
        starts: The fewest and the most. Their number doubles until the search is sure of its map.
        agreeing: It is sure once so many starts have ended within the share `near` of the lowest stress.
        majority: They must also be this share of all starts.
        patience: The rounds of moves that may fail in a row, while the search is sure and while it is not.
        gain: A round fails if it lowers stress by less than this share.
        rounds: The most rounds of moves.
        budget: The most starts times pairs, and the most rounds times pairs.
    """

    starts: tuple[int, int] = (1, 1)
    agreeing: int = 2
    near: float = 1e-3
    majority: float = 0.0
    patience: tuple[int, int] = (1, 1)
    gain: float = 1e-3
    rounds: int = 12
    budget: float = np.inf


class Recipe(NamedTuple):
    """What the loop uses on one kind of data.

    Attributes:
        reductions: All are tried, in order.
        starts: They are taken in turn, unless the reductions have made the search sure.
        moves: Each round tries them all.
        width: How many starts one call of a start makes.
        precision: The share by which two stresses may differ, and still count as one minimum.
        has_doubts: Whether the best map is suspect, even though enough starts agree on it.
    """

    reductions: tuple[Reduction, ...] = ()
    starts: tuple[Start, ...] = ()
    moves: tuple[Move, ...] = ()
    effort: Effort = Effort()
    width: int = 1
    precision: float = 0.0
    has_doubts: Callable[[Any, Minima], bool] = lambda search, minima: False


@dataclass(frozen=True)
class Search:
    """A model in map units, and the steps that its starts and moves are made of."""

    model: Model
    options: Options
    run: Run
    recipe_for: Callable[["Search"], Recipe]
    initial: Floats | None = None
    is_reduced: bool = False  # If so, its iterations do not count against `max_iterations`.
    is_precise: bool = False  # If so, the search keeps to float64.
    _shared: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)

    def of(self, model: Model, **options: Any) -> "Search":
        """Return the search of a problem that stands in for this one, with any other options."""
        return Search(model, self.options.resolved(**options), self.run, self.recipe_for, is_reduced=True)

    @cached_property
    def pairs(self) -> PairSet:
        """The pairs in the form whose passes are fastest."""
        return (
            self.model.pairs.narrowed(self.run)
            if self.size >= NARROW_FROM and not self.is_precise
            else self.model.pairs
        )

    @property
    def objective(self) -> Objective:
        return self.model.transformed or self.pairs

    @property
    def size(self) -> int:
        return self.model.pairs.size

    @property
    def known(self) -> int:
        """The number of pairs that one pass visits, but at least 1, since budgets are divided by it."""
        return max(self.model.pairs.known, 1)

    @cached_property
    def norm(self) -> float:
        """The stress of a map with all objects at one point."""
        return self.objective.norm

    def shared(self, make: Callable[["Search"], Shared]) -> Shared:
        """Return `make(self)`, computed once and shared by all starts and moves of this search."""
        if make not in self._shared:
            self._shared[make] = make(self)
        found: Shared = self._shared[make]
        return found

    def minima(self, outcomes: Sequence[Outcome] = (), tried: int = 0, precision: float = 0.0) -> Minima:
        """Return a collection of this search's minima, with these in it."""
        minima = Minima(self.norm, self.size * self.options.dimensions, precision)
        minima.add(outcomes)
        minima.tried = tried
        return minima

    def random(self, *stream: int) -> Random:
        return generator(self.options.seed, len(stream), *stream)

    def scaled(self, amount: int) -> int:
        """Lessen an amount of effort above three dimensions, where local minima are fewer."""
        return max(round(amount * min(1, (3 / self.options.dimensions) ** 2)), 1)

    def descend(
        self,
        outcome: Outcome,
        tolerance: float,
        after: str,
        steps: int = RANKING_STEPS,
        objective: Descendible | None = None,
    ) -> Outcome:
        """Take up to `steps` steps of L-BFGS. `after` names the preceding phase in the trace."""
        limit = outcome.iterations + steps
        if not self.is_reduced:
            limit = min(limit, self.options.max_iterations or limit)
        goal = Goal(tolerance, limit, after)
        return descend(objective or self.objective, outcome, goal, self.run, self.model.constraint)

    def relocate(
        self, outcome: Outcome, restarts: int, tolerance: float, random: Random, steps: int = RANKING_STEPS
    ) -> Outcome:
        """Let each object try other places and keep its best, and descend again. Returns the lower map."""
        objective, constraint = self.objective, self.model.constraint
        is_at_limit = not self.is_reduced and outcome.iterations >= (self.options.max_iterations or np.inf)
        if is_at_limit or (constraint and not constraint.moves_singly) or self.run.out_of_time():
            return outcome
        # A misplaced object has more than its share of stress.
        plan = Visit(restarts=restarts, good_enough=float(outcome.stress / (objective.weight_sums.sum() / 2)))
        held, limits = (constraint.held, constraint.limits) if constraint else (None, None)
        objects = np.arange(self.size) if held is None else np.flatnonzero(~held)
        references = aligned_copy(outcome.points, objective.dtype)
        points = aligned_copy(references) if objective.moves_at_once else references
        seeds = random.integers(2**62, size=len(objects))
        visit(objective.neighbours(references), references, points, objects, seeds, plan, self.run, limits)
        moved = replace(outcome, points=points, trace=list(outcome.trace))
        self.descend(moved, tolerance, "relocation", steps)
        return moved if moved.stress <= outcome.stress else outcome

    def settle(self, outcome: Outcome, after: str, random: Random, steps: int = RANKING_STEPS) -> Outcome:
        """Take a start to a minimum, and its misplaced objects to their places."""
        if self.model.transformed and not self.model.resizes:  # A start says little of the transform.
            self.descend(outcome, ROUGH, after, steps, self.pairs)
        self.descend(outcome, ROUGH, after, steps)
        for _ in range(2):
            outcome = self.relocate(outcome, 6, FINE, random, steps)
        return outcome
