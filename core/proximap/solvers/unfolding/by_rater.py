"""The search for a map of objects and raters, where each rater has its own transform.

The penalty keeps disparities from going flat, but not from forming one step, which also fits well and says
little. So an ordinal fit is mixed with a straight line through the ranks, the more so the worse it fits.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.objectives.unfolding import ByRater, PenalisedByRater
from proximap.pairs.preferences import Preferences
from proximap.results import Starts
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.lbfgs import Goal, descended
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.loop import explore
from proximap.solvers.search.recipes import recipe_for
from proximap.solvers.search.state import Effort, Random, Recipe, Search
from proximap.solvers.starts import generator
from proximap.solvers.task import Solution, Task

FIRST_PENALTY = 0.02
LINE_PER_STRESS, LINE_SHARES = 12, (0.03, 0.5)  # The line's share, by the ordinal fit's normalized stress.
EFFORT, FEWEST_STARTS = Effort((6, 24), agreeing=6, budget=50_000), 3
TRIALS = 12  # Other places that each rater tries in a relocation.
ROUGH, FINEST = 1e-5, 1e-8
# A better fit lowers the penalty, which allows a better fit. Rounds go on while it falls below this share.
FEWEST_ROUNDS, MOST_ROUNDS, STILL_FALLING = 3, 16, 0.7
SAME_MINIMUM = 100  # Minima count as one within this multiple of the usual tolerance.


def solve(task: Task, objects: Floats | None, run: Run) -> Solution:
    """Map objects and raters.

    `objects` are their places, to start from or, if the task fixes them, to keep.
    """
    scored, options = task.scored, task.options
    assert isinstance(scored, ByRater)
    preferences, is_ordinal = scored.preferences, options.transform == "ordinal"
    line = ByRater(preferences.as_ranks(), replace(options, transform="interval", ties="primary"))
    first = PenalisedByRater(((1.0, line if is_ordinal else scored),), FIRST_PENALTY)
    origin, radius = 0.0, 1.0
    if objects is not None:
        origin, radius = objects.mean(axis=0), float(np.ptp(objects, axis=0).max()) or 1.0
        objects, options = (objects - origin) / radius, options.resolved(starts=1)
    search = UnfoldingSearch(
        Model(preferences.pairs),
        options,
        run,
        recipe_for,
        objects,
        first=first,
        holds_objects=task.fixed is not None,
    )
    starts = (
        (UnfoldingSearch.principal, *[UnfoldingSearch.scattered] * 255)
        if objects is None
        else (UnfoldingSearch.from_given,)
    )
    with run.stage("search", 0, 0.5):
        effort = EFFORT._replace(budget=max(EFFORT.budget, FEWEST_STARTS * search.known))
        best = (minima := explore(search, Recipe(starts=starts, effort=effort))).best()
    coordinates = by_object(best.points, task.size)
    objective = first.balanced(by_object(best.points, task.size), run)
    found = Outcome(best.points, iterations=best.iterations)
    for turn in range(MOST_ROUNDS):
        if is_ordinal:
            stress = scored.importance @ scored.fit(coordinates, 0.0, run).stresses
            share = float(np.clip(LINE_PER_STRESS * stress, *LINE_SHARES))
            objective = replace(objective, parts=((1 - share, scored), (share, line)))
        with run.stage("transform", 1 - 0.5 ** (turn + 1), 1 - 0.5 ** (turn + 2)):
            before, objective = objective.penalty, objective.balanced(coordinates, run)
            has_settled = turn + 1 >= FEWEST_ROUNDS and objective.penalty > STILL_FALLING * before
            is_last = has_settled or turn + 1 == MOST_ROUNDS
            if not is_last:
                coordinates = search.relocated(objective, coordinates, generator(options.seed, 0, turn))
            tolerance = max(options.tolerance or 0.0, FINEST if is_last else ROUGH)
            coordinates = search.descended(objective, coordinates, tolerance, found)
            found.record("transform", float(scored.measure(by_axis(coordinates), run).shares.sum() / 2), run)
        if is_last:
            break
    if task.fixed:
        coordinates = np.vstack([task.fixed.positions, origin + radius * coordinates[preferences.objects :]])
    else:
        coordinates = (
            (coordinates - coordinates.mean(axis=0)) * scored.size_of(coordinates, run) * scored.length
        )
    return Solution(
        coordinates=coordinates,
        trace=found.scaled_trace(run.stress_unit),
        iterations=found.iterations,
        stop_reason="time_limit" if run.timed_out else found.stop_reason,
        starts=Starts(minima.tried, best.starts),
        rivals=best.rivals,
    )


def beside_favourites(preferences: Preferences, objects: Floats) -> Floats:
    """Return the objects, and each rater at their mean, weighted steeply towards those that it likes."""
    liking = scipy.sparse.csr_array(
        ((1 - preferences.ranks) ** 4, preferences.pairs.second, preferences.starts),
        shape=(preferences.raters, len(objects)),
    )
    return np.vstack([objects, (liking @ objects) / liking.sum(axis=1)[:, None]])


@dataclass(frozen=True)
class UnfoldingSearch(Search):
    """A search for a map of objects and raters, whose stresses are the penalised losses of `first`."""

    first: PenalisedByRater = field(kw_only=True)
    holds_objects: bool = field(kw_only=True)

    @cached_property
    def norm(self) -> float:
        return SAME_MINIMUM

    def from_given(self, random: Random) -> list[Outcome]:
        """Fit the map from one start: the objects at `initial`, and each rater beside its favourites."""
        assert self.initial is not None
        return self._settled(self.initial, random)

    def scattered(self, random: Random) -> list[Outcome]:
        """Settle a map from random places for the objects."""
        return self._settled(self._random_objects(random), random)

    def principal(self, random: Random) -> list[Outcome]:
        """Settle a map from the principal components of the ranks, unless init=random."""
        if self.options.init != "classical":
            return self.scattered(random)
        return self._settled(_principal_objects(self.first.preferences, self._random_objects(random)), random)

    def _random_objects(self, random: Random) -> Floats:
        return random.standard_normal((self.first.preferences.objects, self.options.dimensions))

    def _settled(self, objects: Floats, random: Random) -> list[Outcome]:
        objective = self.first
        outcome = Outcome(by_axis(start := beside_favourites(objective.preferences, objects)))
        moved = self.relocated(objective, self.descended(objective, start, 10 * ROUGH, outcome), random)
        outcome.points = by_axis(self.descended(objective, moved, ROUGH, outcome))
        return [outcome]

    def descended(
        self, objective: PenalisedByRater, start: Floats, tolerance: float, outcome: Outcome
    ) -> Floats:
        """Return the map after L-BFGS.

        `outcome` gets the loss, the count of iterations and the reason to stop.
        """

        def evaluate(coordinates: Floats) -> tuple[float, Floats]:
            losses, gradient = objective.evaluate(coordinates, self.run)
            return float(losses.sum()), gradient

        # In these units the first step gains about a tenth of the loss.
        sums = objective.preferences.pairs.weight_sums
        squares = start.var(axis=0).sum() / 10 * sums.sum() / np.where(sums, sums, np.inf)
        squares[: objective.preferences.objects] *= not self.holds_objects
        own, goal = outcome.changed(trace=[]), Goal(tolerance, self.options.max_iterations or 0)
        found = descended(evaluate, start, np.sqrt(squares)[:, None], own, goal, self.run)
        outcome.stress, outcome.iterations, outcome.stop_reason = own.stress, own.iterations, own.stop_reason
        return found

    def relocated(self, objective: PenalisedByRater, coordinates: Floats, random: Random) -> Floats:
        """Let each rater try places around its own and around its favourite object, and keep the best."""
        preferences, count = objective.preferences, objective.preferences.objects
        best, lowest = coordinates.copy(), objective.evaluate(coordinates, self.run)[0]
        spread = coordinates[:count].std(axis=0)
        favourites = coordinates[preferences.pairs.second[preferences.starts[:-1]]]
        for trial in range(TRIALS):
            if self.run.out_of_time():
                break
            steps = spread * (1 + trial % 3) / 3 * random.standard_normal(favourites.shape)
            moved = np.vstack([best[:count], (favourites if trial % 2 else best[count:]) + steps])
            losses = objective.evaluate(moved, self.run)[0]
            better = np.flatnonzero(losses < lowest)
            best[count + better], lowest[better] = moved[count + better], losses[better]
        return best


def _principal_objects(preferences: Preferences, start: Floats) -> Floats:
    """Return the leading singular vectors of the centred ranks, by orthogonal iteration from `start`."""
    objects, means = preferences.pairs.second, preferences.pairs.degrees[: preferences.objects]
    ranks = preferences.ranks - (np.bincount(objects, preferences.ranks) / means)[objects]
    table, vectors = scipy.sparse.csr_array((ranks, objects, preferences.starts)), start[:, : len(start)]
    for _ in range(20):
        vectors = np.linalg.qr(table.T @ (table @ (vectors - vectors.mean(axis=0))))[0]
    return np.asarray(np.pad(vectors, ((0, 0), (0, start.shape[1] - vectors.shape[1]))) + 1e-3 * start)
