"""Fitting a transform and a ratio map in turns. A pass over a matrix costs far less than a regression."""

import math
from dataclasses import replace

import numpy as np

from proximap.arrays import Reals
from proximap.kernels.lists import scatter_pairs
from proximap.objectives.model import Model
from proximap.pairs.dense import Dense
from proximap.pairs.listed import as_dense
from proximap.runtime.layout import aligned_copy, by_axis, by_object
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.loop import explore
from proximap.solvers.search.state import ROUGH, Search

ALTERNATIONS, ALTERNATE_TO, STEPS_PER_FIT = 30, 2e-4, 20


def in_turns(search: Search, outcome: Outcome, *, searches: bool) -> Outcome:
    """Fit the transform and the map in turns. With `searches`, the second fit's problem is searched anew."""
    surrogate, run, stress = _Surrogate(search), search.run, math.inf
    for turn in range(ALTERNATIONS):
        if run.out_of_time():
            break
        run.report(turn / (turn + 5))
        ratio = search.of(Model(surrogate.of(outcome.points)), starts=None)
        moved = ratio.descend(Outcome(outcome.points), ROUGH / 10, "transform", STEPS_PER_FIT)
        if turn == 1 and searches:  # The transform may favour another minimum.
            with run.stage("transform", 0.2, 0.3):
                (minima := explore(ratio)).add([moved])
            moved = minima.best()
            outcome.rivals = moved.rivals
        outcome.points = moved.points
        outcome.record("transform", moved.stress, run)
        if moved.stress > stress * (1 - ALTERNATE_TO):
            break
        stress = moved.stress
    return outcome


class _Surrogate:
    """Ratio problems whose values are a map's disparities. Each overwrites the one before."""

    def __init__(self, search: Search):
        assert search.model.transformed is not None
        self._objective, self._run, pairs = search.model.transformed, search.run, as_dense(search.pairs)
        self._pairs = replace(pairs, values=aligned_copy(pairs.values))
        self._work = self._objective.work(by_axis(np.zeros((pairs.size, search.options.dimensions))))

    def of(self, points: Reals) -> Dense:
        """Return the ratio problem whose values are the disparities of this map.

        Pairs tied at the largest value may lie further apart, so they are lower bounds.
        """
        objective, saturation = self._objective, math.inf
        points = by_axis(by_object(points, objective.size))
        disparities = objective.fit_in(self._work, points, self._run).disparities
        if (tied := objective.tied_at_top) > 1:
            saturation = float(disparities[-tied:].min())
            np.minimum(disparities, saturation * (1 - 1e-6), out=disparities)
            disparities[-tied:] = saturation
        ends, values = (objective.pairs.first, objective.pairs.second), self._pairs.values
        self._run.map(lambda lower: scatter_pairs(*ends, disparities, lower, values), (True, False))
        return replace(self._pairs, saturation=saturation)
