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
from proximap.runtime.layout import by_axis, by_object
from proximap.solvers.auto import lateration, restarts
from proximap.solvers.auto.flipping import flipped
from proximap.solvers.auto.lifting import lifted
from proximap.solvers.auto.searcher import FINE, IMPROVEMENT, ROUGH, Searcher, mostly_agree
from proximap.solvers.moves import NEGLIGIBLE_STRESS
from proximap.solvers.outcome import Outcome, best_of

MOST_DIMENSIONS = 6  # Above, maps have room to unfold by themselves.
PARTNERS = 24  # An object needs no more of its pairs for a start.
NEARLY_METRIC = 0.02  # Above this normalized stress the minima are no folds, and annealing does better.
AGREEMENT = 0.01  # Two starts agree if their stress differs by less than this share.
BUDGET = 800_000  # The most starts times pairs.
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
STEPS = 200  # The most iterations of a descent. By then a map only bends slightly.
FLIPS = 10  # Flips that are tried in a round.
PROMISING = 1.5  # A flip is pursued if its stress is under this multiple of the best.
UNEVEN = 12  # An object with this multiple of the median stress may lie on a fold.
LIFTS = ((2, 0.7), (1, 2.0), (3, 1.0), (2, 0.3))  # Added axes, and their height.


def applies(pairs: PairSet, dimensions: int) -> bool:
    """Whether more than the odd object lacks half its pairs. Many pairs chosen at random do not fold."""
    if not pairs.missing or dimensions > MOST_DIMENSIONS:
        return False
    if np.count_nonzero(pairs.degrees < pairs.size / 2) <= max(pairs.size / 50, 1):
        return False
    density = pairs.known / (pairs.known + pairs.missing)
    return density * pairs.size <= PARTNERS or pairs.clustering > density + 0.15


def search(pairs: PairSet, objective: Objective, most: int, searcher: Searcher) -> tuple[Outcome, int]:
    """The best map that was found, and the number of starts: up to `most`, or those of STARTS."""
    sparse = SparseSearch(pairs, objective, searcher)

    def is_sure(minima: list[Outcome], tried: int) -> bool:
        if minima[0].stress > NEARLY_METRIC * pairs.norm:
            return tried >= 8 and (tried >= most or mostly_agree(minima, tried))
        confirmed = sparse.is_confirmed(minima[0], 2 if tried < 16 else 1)
        return minima[0].stress < NEGLIGIBLE_STRESS * pairs.norm or confirmed or tried >= len(STARTS)

    with searcher.run.stage("search", 0, 0.6):
        affordable = max(most, min(len(STARTS), BUDGET // pairs.known))
        least = 1 if affordable < 8 else 2  # On much data the first start, which is cheaper, may be exact.
        minima, tried = searcher.repeat(sparse.attempt, pairs, pairs.norm, least, affordable, is_sure)
    with searcher.run.stage("lifting", 0.6, 1):
        return sparse.improve(minima[0]), tried


def challenge(pairs: PairSet, best: Outcome, searcher: Searcher) -> Outcome:
    """For a large matrix: the best of its clusters' map and a few braced starts."""
    if (
        not NEGLIGIBLE_STRESS * pairs.norm < best.stress < 5 * NEARLY_METRIC * pairs.norm
        or searcher.run.out_of_time()
    ):
        return best
    sparse = SparseSearch(pairs, pairs, searcher)
    for indices in ((1, 2), (3, 4), (5, 6)):
        best = best_of([best, *searcher.run.map(sparse.attempt, indices)], pairs.norm)
        if sparse.is_confirmed(best) or best.stress > NEARLY_METRIC * pairs.norm:
            return best
    return sparse.improve(best)


class SparseSearch:
    """Starts and lifts for one problem, which share a thinned list of its pairs."""

    def __init__(self, pairs: PairSet, objective: Objective, searcher: Searcher):
        self.pairs, self.objective, self.searcher = pairs, objective, searcher
        self.graph = thinned(pairs, PARTNERS, searcher.run)

    def attempt(self, index: int) -> Outcome:
        searcher, random = self.searcher, self.searcher.random(index)
        kind, weight = STARTS[index if index < len(STARTS) else 0]
        if kind == "usual":
            steps = STEPS if index else 5 * STEPS  # The first must show whether the data fits exactly.
            return restarts.attempt(self.pairs, self.objective, index, searcher, steps)
        if kind == "lateration":
            points = lateration.start(self._braced(weight), searcher.options.dimensions, random, searcher.run)
        else:
            start = searcher.classical(self.graph).points
            points = lifted(self._braced(weight), start, *LIFTS[0], random, searcher.run)
        return self._settled(Outcome(points), kind, random)

    def improve(self, best: Outcome) -> Outcome:
        """Lift the best map and flip parts of it, for as long as that lowers stress."""
        run, norm, failures = self.searcher.run, self.objective.norm, 0

        def vary(number: int) -> Outcome:
            random, (turn, kind) = self.searcher.random(*IMPROVEMENT, number), divmod(number, 2 + FLIPS)
            if kind < 2:
                points = lifted(self._braced(0.1 * kind), best.points, *LIFTS[turn % len(LIFTS)], random, run)
                return self._settled(Outcome(points), "lifting", random)
            tried = self._settled(
                Outcome(flipped(self.graph, best.points, random, run)), "flipping", random, 20
            )
            return (
                self._settled(tried, "flipping", random) if tried.stress < PROMISING * best.stress else tried
            )

        is_confirmed = self.is_confirmed(best)
        for turn in range(min(BUDGET // self.pairs.known // 3, 20)):
            may_be_folded = not is_confirmed and best.stress < 3 * NEARLY_METRIC * norm
            patience = 6 if may_be_folded else 2 if self.pairs.size <= 500 else 1
            if failures >= patience or best.stress < NEGLIGIBLE_STRESS * norm or run.out_of_time():
                break
            run.report(turn / (turn + 3))
            before, first = best.stress, turn * (2 + FLIPS)
            best = best_of([best, *run.map(vary, range(first, first + 2 + FLIPS * may_be_folded))], norm)
            if best.stress < before * (1 - AGREEMENT):
                failures, is_confirmed = 0, False
            else:
                failures += 1
        return best

    def is_confirmed(self, best: Outcome, times: int = 2) -> bool:
        """Whether other starts agree with it, and no stress stands out: they may all share a fold."""
        if sum(rival.excess < AGREEMENT for rival in best.rivals) < times:
            return False
        shares = self.graph.measure(
            by_axis(by_object(best.points, self.graph.size)), self.searcher.run
        ).shares
        shares /= np.maximum(self.graph.weight_sums, 1e-300)
        return bool(shares.max() < UNEVEN * np.median(shares))

    def _settled(
        self, outcome: Outcome, phase: str, random: np.random.Generator, steps: int = STEPS
    ) -> Outcome:
        searcher, objective = self.searcher, self.objective
        if objective is not self.pairs:
            searcher.descend(self.pairs, outcome, ROUGH, phase, steps=steps)
        searcher.descend(objective, outcome, ROUGH, phase, steps=steps)
        for _ in range(2):
            outcome = searcher.relocate(objective, outcome, 6, FINE, random, steps=steps)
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
