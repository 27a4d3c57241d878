"""Levenberg-Marquardt steps, for a map of few pairs.

A long, thin map bends at almost no cost in stress. L-BFGS needs many thousands of steps to straighten it.
"""

import numpy as np
import scipy

from proximap.arrays import Floats
from proximap.objectives.robust import losses, trust_in
from proximap.pairs import framework
from proximap.pairs.base import EXACT
from proximap.pairs.listed import Listed, as_listed
from proximap.runtime.layout import by_axis, by_object
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.state import Search

NEARLY_EXACT = 1e-7  # Below this normalized stress, float32's rounding matters.
MOST_STEPS, GAIN = 60, 1e-3


def straighten(search: Search, outcome: Outcome) -> None:
    """Take Levenberg-Marquardt steps on a map that L-BFGS has not brought to rest, if they are affordable."""
    pairs, constraint = search.model.pairs, search.model.constraint
    is_resting = outcome.stop_reason in ("tolerance", "exact") and outcome.stress > NEARLY_EXACT * pairs.norm
    is_affordable = pairs.known <= framework.MOST_ENTRIES / 2 and (not constraint or constraint.only_holds)
    if is_affordable and not is_resting and outcome.stress > EXACT * pairs.norm:
        _descend(as_listed(pairs), outcome, search)


def _descend(pairs: Listed, outcome: Outcome, search: Search) -> None:
    run, fixed, limit = search.run, search.model.fixed, search.options.max_iterations or 0
    bars, coordinates = (pairs.first, pairs.second), by_object(outcome.points, pairs.size)
    if not framework.is_affordable(bars, *coordinates.shape):
        return
    weights, damping = pairs.weigh(np.ones(pairs.known)), 1e-6
    least_damping = 1e-14 * pairs.weight_sums.max()  # Any less would be lost in rounding.
    is_free = (~fixed.mask if fixed else np.ones(pairs.size, bool)).repeat(coordinates.shape[1])
    if fixed:
        coordinates[fixed.objects] = fixed.positions

    def errors_of(coordinates: Floats) -> tuple[Floats, Floats]:
        gaps = coordinates[pairs.first] - coordinates[pairs.second]
        distances = np.linalg.norm(gaps, axis=1)
        return distances - pairs.scaled, gaps / np.maximum(distances, 1e-150)[:, None]

    errors, directions = errors_of(coordinates)
    for _ in range(min(MOST_STEPS, limit - outcome.iterations)):
        stress = float(weights @ losses(errors, pairs.loss_scale))
        if stress <= EXACT * pairs.norm or damping > 1 or run.out_of_time():
            break
        roots = np.sqrt(weights * trust_in(errors, pairs.loss_scale))
        jacobian = framework.rigidity_matrix(directions * roots[:, None], bars, pairs.size)
        jacobian.data *= is_free[jacobian.indices]
        normal = framework.factor(jacobian.T @ jacobian + damping * scipy.sparse.eye_array(coordinates.size))
        moved = coordinates - normal.solve(jacobian.T @ (roots * errors)).reshape(coordinates.shape)
        # A second-order correction, since a straight step stretches a map that should bend.
        moved -= normal.solve(jacobian.T @ (roots * errors_of(moved)[0])).reshape(coordinates.shape)
        trial = errors_of(moved)
        if not (found := float(weights @ losses(trial[0], pairs.loss_scale))) < stress:
            damping *= 10
            continue
        coordinates, (errors, directions), damping = moved, trial, max(damping / 10, least_damping)
        outcome.points, outcome.iterations = by_axis(coordinates), outcome.iterations + 1
        outcome.record("newton", found, run)
        if found > stress * (1 - GAIN):
            break
