"""From the ratio map of a large matrix towards the best map under a transform."""

import math
from dataclasses import replace

import numpy as np

from proximap.arrays import Reals
from proximap.kernels.edges import EdgeWork
from proximap.kernels.lists import scatter_pairs
from proximap.objectives.transformed import Transformed
from proximap.pairs.dense import Dense
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.auto import coarse
from proximap.solvers.auto.searcher import ROUGH, Searcher
from proximap.solvers.outcome import Outcome, best_of

ALTERNATIONS, ALTERNATE_TO = 30, 2e-4


def surrogate(
    pairs: Dense, objective: Transformed, points: Reals, run: Run, work: EdgeWork | None = None
) -> Dense:
    """The ratio problem whose values are this map's disparities. It overwrites `pairs`, the float32 copy.

    Pairs that are tied at the largest value may lie as far apart as they like, so they become lower bounds.
    """
    points = by_axis(by_object(points, pairs.size))
    disparities = objective.fit_in(work or objective.work(points), points, run).disparities
    saturation = math.inf
    if (tied := objective.tied_at_top) > 1:
        saturation = float(disparities[-tied:].min())
        np.minimum(disparities, saturation * (1 - 1e-6), out=disparities)
        disparities[-tied:] = saturation
    first, second = objective.pairs.first, objective.pairs.second
    run.map(lambda lower: scatter_pairs(first, second, disparities, lower, pairs.values), (True, False))
    return replace(pairs, saturation=saturation)


def in_turns(
    pairs: Dense, objective: Transformed, outcome: Outcome, searcher: Searcher, *, search: bool
) -> Outcome:
    """Fit the transform and the map in turns, since a pass over a matrix costs far less than a fit."""
    # `starts` is the first search's, and the result reports only that one's.
    inner = replace(searcher, options=replace(searcher.options, starts=None), counted=False)
    run, work, stress = searcher.run, objective.work(outcome.points), math.inf
    for turn in range(ALTERNATIONS):
        if run.out_of_time():
            break
        run.report(turn / (turn + 5))
        pairs = surrogate(pairs, objective, outcome.points, run, work)
        moved = inner.descend(pairs, Outcome(outcome.points), ROUGH / 10, "transform", steps=20)
        if turn == 1 and search:  # The transform may favour another minimum.
            with run.stage("transform", 0.2, 0.3):
                moved = best_of([moved, coarse.search(pairs, inner)[0]], pairs.norm)
            outcome.rivals = moved.rivals
        outcome.points = moved.points
        outcome.record("transform", moved.stress, run)
        if moved.stress > stress * (1 - ALTERNATE_TO):
            break
        stress = moved.stress
    return outcome
