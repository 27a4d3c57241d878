"""Levenberg-Marquardt steps, for a map of few pairs.

A long, thin map bends at almost no cost in stress. L-BFGS needs many thousands of steps to straighten it.
"""

import numpy as np
from scipy.sparse import eye_array

from proximap.arrays import Floats
from proximap.pairs import framework
from proximap.pairs.base import EXACT, PairSet
from proximap.pairs.listed import Listed, as_listed
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.auto.precise import NEARLY_EXACT
from proximap.solvers.auto.searcher import Searcher
from proximap.solvers.outcome import Outcome

MOST_STEPS, GAIN = 60, 1e-3


def finish(pairs: PairSet, outcome: Outcome, searcher: Searcher) -> Outcome:
    """Take a map that L-BFGS has not brought to rest further down, where the steps are affordable."""
    is_resting = outcome.stop_reason in ("tolerance", "exact") and outcome.stress > NEARLY_EXACT * pairs.norm
    if is_resting or outcome.stress <= EXACT * pairs.norm or pairs.known > framework.MOST_ENTRIES / 2:
        return outcome
    return _descend(as_listed(pairs), outcome, searcher.options.max_iterations or 0, searcher.run)


def _descend(pairs: Listed, outcome: Outcome, limit: int, run: Run) -> Outcome:
    bars, coordinates = (pairs.first, pairs.second), by_object(outcome.points, pairs.size)
    if not framework.is_affordable(bars, *coordinates.shape):
        return outcome
    roots, damping = np.sqrt(pairs.weigh(np.ones(pairs.known))), 1e-6

    def residuals_of(coordinates: Floats) -> tuple[Floats, Floats]:
        gaps = coordinates[pairs.first] - coordinates[pairs.second]
        distances = np.linalg.norm(gaps, axis=1)
        return roots * (distances - pairs.scaled), gaps * (roots / np.maximum(distances, 1e-150))[:, None]

    residuals, directions = residuals_of(coordinates)
    for _ in range(min(MOST_STEPS, limit - outcome.iterations)):
        stress = float(residuals @ residuals)
        if stress <= EXACT * pairs.norm or damping > 1 or run.out_of_time():
            break
        jacobian = framework.rigidity_matrix(directions, bars, pairs.size)
        normal = framework.factor(jacobian.T @ jacobian + damping * eye_array(coordinates.size))
        moved = coordinates - normal.solve(jacobian.T @ residuals).reshape(coordinates.shape)
        # A second-order correction, since a straight step stretches a map that should bend.
        moved -= normal.solve(jacobian.T @ residuals_of(moved)[0]).reshape(coordinates.shape)
        trial = residuals_of(moved)
        if not (found := float(trial[0] @ trial[0])) < stress:
            damping *= 10
            continue
        coordinates, (residuals, directions), damping = moved, trial, max(damping / 10, 1e-13)
        outcome.points, outcome.iterations = by_axis(coordinates), outcome.iterations + 1
        outcome.record("newton", found, run)
        if found > stress * (1 - GAIN):
            break
    return outcome
