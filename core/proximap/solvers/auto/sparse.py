"""The search of data with most pairs missing, whose maps fold.

Where only near pairs are known, a map can be bent back over itself at little cost in stress. So starts are
braced: two objects with a partner in common, but no known pair, are lightly pushed to their path's length.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from proximap.objectives.base import Objective
from proximap.pairs.base import Edges, PairSet
from proximap.pairs.graph import second_neighbours, thinned
from proximap.pairs.listed import Listed
from proximap.solvers.auto import lateration, restarts
from proximap.solvers.auto.lifting import lifted
from proximap.solvers.auto.search import FINE, GOOD_ENOUGH, ROUGH, Effort, mostly_agree
from proximap.solvers.outcome import Outcome, best_of

MOST_DIMENSIONS = 6  # Above, maps have room to unfold by themselves.
PARTNERS = 24  # An object needs no more of its pairs for a start.
NEARLY_METRIC = 0.02  # Above this normalized stress the minima are no folds, and annealing does better.
AGREEMENT = 0.01  # Of stress: maps this close differ in a few loosely held objects.
BUDGET = 800_000  # Starts, or lifts, times pairs.
# The kind of each start, and the weight of its braces. Lateration is best in corridors, and without braces
# on exact data. The map of the shortest paths is best where corridors close into loops.
STARTS = 4 * (
    ("usual", 0.0),
    ("lateration", 0.3),
    ("paths", 0.3),
    ("lateration", 0.0),
    ("lateration", 0.1),
    ("paths", 0.1),
    ("lateration", 0.03),
    ("lateration", 1.0),
)
STEPS = 200  # Of a descent. What is left by then is slight bending, and no change of fold.
LIFTS = ((2, 0.7), (1, 2.0), (3, 1.0), (2, 0.3))  # Added axes, and their height.


def applies(pairs: PairSet, dimensions: int) -> bool:
    """Whether more than the odd object lacks half its pairs. Many pairs chosen at random do not fold."""
    if not pairs.missing or dimensions > MOST_DIMENSIONS:
        return False
    if np.count_nonzero(pairs.degrees < pairs.size / 2) <= max(pairs.size / 50, 1):
        return False
    density = pairs.known / (pairs.known + pairs.missing)
    return density * pairs.size <= PARTNERS or pairs.clustering > density + 0.15


def search(pairs: PairSet, objective: Objective, most: int, effort: Effort) -> tuple[Outcome, int]:
    """The best map that was found, and the number of starts: up to `most`, or those of STARTS."""
    unfolder = Unfolder(pairs, objective, effort)

    def is_sure(minima: list[Outcome], tried: int) -> bool:
        lowest = minima[0].stress / pairs.norm
        if lowest > NEARLY_METRIC:
            return tried >= 8 and (tried >= most or mostly_agree(minima, tried))
        confirmed = _confirmations(minima[0]) >= (2 if tried < 16 else 1)
        return lowest < GOOD_ENOUGH or confirmed or tried >= len(STARTS)

    with effort.run.stage("search", 0, 0.6):
        affordable = max(most, min(len(STARTS), BUDGET // pairs.known))
        least = 1 if affordable < 8 else 2  # On much data the first start, which is cheaper, may be exact.
        minima, tried = effort.repeat(unfolder.attempt, pairs, pairs.norm, least, affordable, is_sure)
    with effort.run.stage("lifting", 0.6, 1):
        return unfolder.improve(minima[0]), tried


def challenge(pairs: PairSet, best: Outcome, effort: Effort) -> Outcome:
    """For a large matrix: the best of its clusters' map and a few braced starts."""
    if not GOOD_ENOUGH < best.stress / pairs.norm < 5 * NEARLY_METRIC or effort.run.out_of_time():
        return best
    unfolder = Unfolder(pairs, pairs, effort)
    for indices in ((1, 2), (3, 4), (5, 6)):
        best = best_of([best, *effort.run.map(unfolder.attempt, indices)], pairs.norm)
        if _confirmations(best) >= 2 or best.stress > NEARLY_METRIC * pairs.norm:
            return best
    return unfolder.improve(best)


class Unfolder:
    """Starts and lifts for one problem, which share a thinned list of its pairs."""

    def __init__(self, pairs: PairSet, objective: Objective, effort: Effort):
        self.pairs, self.objective, self.effort = pairs, objective, effort
        self.graph = thinned(pairs, PARTNERS, effort.run)

    def attempt(self, index: int) -> Outcome:
        effort, random = self.effort, self.effort.random(index)
        kind, weight = STARTS[index if index < len(STARTS) else 0]
        if kind == "usual":
            steps = STEPS if index else 5 * STEPS  # The first must show whether the data fits exactly.
            return restarts.attempt(self.pairs, self.objective, index, effort, steps)
        if kind == "lateration":
            points = lateration.start(self._braced(weight), effort.options.dimensions, random, effort.run)
        else:
            start = effort.classical(self.graph).points
            points = lifted(self._braced(weight), start, *LIFTS[0], random, effort.run)
        return self._settled(Outcome(points), kind, random)

    def improve(self, best: Outcome) -> Outcome:
        """Lift the best map, for as long as that pays."""
        run, norm, failures = self.effort.run, self.objective.norm, 0

        def lift(number: int) -> Outcome:
            random, graph = self.effort.random(0, 0, 0, number), self._braced(0.1 * (number % 2))
            points = lifted(graph, best.points, *LIFTS[number // 2 % len(LIFTS)], random, run)
            return self._settled(Outcome(points), "lifting", random)

        for turn in range(min(BUDGET // self.pairs.known // 2, 20)):
            may_be_folded = _confirmations(best) < 2 and best.stress < 3 * NEARLY_METRIC * norm
            patience = 6 if may_be_folded else 2 if self.pairs.size <= 500 else 1
            if failures >= patience or best.stress < GOOD_ENOUGH * norm or run.out_of_time():
                break
            run.report(turn / (turn + 3))
            before = best.stress
            best = best_of([best, *run.map(lift, [2 * turn, 2 * turn + 1])], norm)
            failures = 0 if best.stress < before * (1 - AGREEMENT) else failures + 1
        return best

    def _settled(self, outcome: Outcome, phase: str, random: np.random.Generator) -> Outcome:
        effort, objective = self.effort, self.objective
        if objective is not self.pairs:
            effort.descend(self.pairs, outcome, ROUGH, phase, steps=STEPS)
        effort.descend(objective, outcome, ROUGH, phase, steps=STEPS)
        for _ in range(2):
            outcome = effort.relocate(objective, outcome, 6, FINE, random, steps=STEPS)
        return outcome

    @cached_property
    def _paths(self) -> Edges:
        return second_neighbours(self.graph, PARTNERS)

    def _braced(self, weight: float) -> Listed:
        """The thinned pairs, and the paths of two steps at this weight beside theirs."""
        graph = self.graph
        if not weight:
            return graph
        paths, weights = self._paths, graph.weigh(np.ones(graph.known))
        return replace(
            graph,
            first=np.concatenate([graph.first, paths.first.astype(np.uint32)]),
            second=np.concatenate([graph.second, paths.second.astype(np.uint32)]),
            values=np.concatenate([graph.values, paths.values]),
            weights=np.concatenate([weights, np.full(len(paths.values), weight * np.median(weights))]),
        )


def _confirmations(best: Outcome) -> int:
    return sum(rival.excess < AGREEMENT for rival in best.rivals)
