"""From the ratio map of a large matrix towards the best map under a transform."""

from dataclasses import replace

from proximap.auto import coarse
from proximap.auto.effort import ROUGH, Effort
from proximap.kernels.lists import scatter_pairs
from proximap.layout import by_axis, by_object
from proximap.methods.outcome import Outcome
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed

ALTERNATIONS, ALTERNATE_TO = 30, 2e-4


def in_turns(pairs: Dense, objective: Listed, outcome: Outcome, effort: Effort, *, search: bool) -> Outcome:
    """Fit the transform and the map in turns, since a pass over a matrix costs far less than a fit.

    `pairs` is the float32 copy. Its values become the disparities.
    """
    # `starts` is the first search's, and the result reports only that one's.
    inner, stress = Effort(replace(effort.options, starts=None), effort.run, counted=False), float("inf")
    for turn in range(ALTERNATIONS):
        if effort.run.out_of_time():
            break
        effort.run.report(turn / (turn + 5))
        coordinates = by_object(outcome.points, pairs.size)
        disparities = objective.fit(by_axis(coordinates)).disparities
        scatter_pairs(objective.first, objective.second, disparities, pairs.values)
        moved = inner.descend(pairs, Outcome(by_axis(coordinates)), ROUGH / 10, "transform", steps=20)
        if turn == 1 and search:  # The transform may favour another fold.
            with effort.run.stage("transform", 0.2, 0.3):
                moved = min(moved, coarse.search(pairs, inner)[0], key=lambda found: found.stress)
        outcome.points = moved.points
        outcome.record("transform", moved.stress, effort.run)
        if moved.stress > stress * (1 - ALTERNATE_TO):
            break
        stress = moved.stress
    return outcome
