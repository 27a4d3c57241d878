"""The search under an ordinal fit whose largest value is shared by many pairs.

Sites with no species in common are all at the largest Bray-Curtis value. A ratio map holds them at one
distance, and so curls up; the ordinal map need only keep them apart, and may lie far from it.
"""

from dataclasses import replace

from proximap.objectives.transformed import Transformed
from proximap.pairs.dense import Dense
from proximap.runtime.layout import by_axis, by_object
from proximap.solvers import moves
from proximap.solvers.auto import refit
from proximap.solvers.auto.searcher import FINE, IMPROVEMENT, ROUGH, Searcher
from proximap.solvers.moves import NEGLIGIBLE_STRESS
from proximap.solvers.orientation import displacements
from proximap.solvers.outcome import Outcome, best_of

SHARE = 0.15  # The search applies if more than this share of the pairs is tied at the largest value.
# Sweeps, and the first and last window and rate: to reheat the best map, and to anneal random starts.
REHEATINGS = ((2000, (4, 8), (1.2, 0.15)), (200, (32, 64), (0.3, 0.05)))
COOLINGS = (
    (2000, (4, 8), (1.9, 0.3)),
    (500, (8, 32), (1.9, 1.0)),
    (300, (4, 8), (1.9, 0.3)),
    (60, (8, 32), (1.9, 1.0)),
)
DIFFERENT = 0.2  # Two maps are unlike if their mean displacement exceeds this share of the radius.
GAIN = 3e-4  # A round fails if it lowers stress by less than this share.
PATIENCE = 4  # The search ends after so many failures in a row.
BUDGET = 2_000_000  # The most rounds times pairs.


def applies(objective: Transformed) -> bool:
    return SHARE * objective.known < objective.tied_at_top < objective.known


def search(pairs: Dense, objective: Transformed, best: Outcome, searcher: Searcher) -> Outcome:
    """Rounds of annealed starts under the best map's transform. They overwrite `pairs`, the float32 copy."""

    def refitted(outcome: Outcome) -> Outcome:
        return searcher.descend(objective, outcome, 10 * FINE, "transform")

    if searcher.run.out_of_time():
        return best
    run, best, failures = searcher.run, refitted(best), 0
    for turn in range(min(BUDGET // objective.known + 1, 12)):
        if failures == PATIENCE or best.stress < NEGLIGIBLE_STRESS * objective.norm or run.out_of_time():
            break
        run.report(turn / (turn + 3))
        before, surrogate = best.stress, refit.surrogate(pairs, objective, best.points, run)
        proposals = _proposals(surrogate, best, turn, replace(searcher, counted=False))
        best = best_of([best, *run.map(refitted, proposals)], objective.norm)
        failures = 0 if best.stress < before * (1 - GAIN) else failures + 1
    return best


def _proposals(pairs: Dense, best: Outcome, turn: int, searcher: Searcher) -> list[Outcome]:
    """The lowest map found, and those unlike `best`, since a surrogate favours the map that it came from."""
    current, schedules = by_object(best.points, pairs.size), REHEATINGS + COOLINGS

    def attempt(index: int) -> Outcome:
        random, (sweeps, windows, rates) = searcher.random(*IMPROVEMENT, turn, index), schedules[index]
        reheats = index < len(REHEATINGS)
        outcome = Outcome(by_axis(current, pairs.dtype)) if reheats else searcher.scattered(pairs, random)
        schedule = moves.cooling(searcher.scaled(sweeps), windows, rates)
        moves.anneal(pairs, outcome.points, schedule, random, searcher.run)
        searcher.descend(pairs, outcome, ROUGH, "annealing")
        for _ in range(2):
            outcome = searcher.relocate(pairs, outcome, 6, ROUGH / 10, random)
        return outcome

    lowest, *others = sorted(searcher.run.map(attempt, range(len(schedules))), key=lambda found: found.stress)
    unlike = [
        found
        for found in others
        if displacements(current, by_object(found.points, pairs.size)).mean() > DIFFERENT
    ]
    return [Outcome(found.points) for found in (lowest, *unlike[: BUDGET // 4 // pairs.known + 1])]
