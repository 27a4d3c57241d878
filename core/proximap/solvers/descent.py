"""L-BFGS on stress, in short calls of the kernels, between which time and cancels are checked."""

import math

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.constraints.base import Constraint
from proximap.kernels import descent
from proximap.objectives.base import Descendible
from proximap.pairs.base import EXACT
from proximap.runtime.layout import aligned_copy, aligned_zeros, by_axis, by_object, padded
from proximap.runtime.run import PAIRS_PER_CALL, Run
from proximap.solvers import lbfgs
from proximap.solvers.lbfgs import Goal
from proximap.solvers.outcome import Outcome

STEPS_PER_CALL = 250


def descend(
    objective: Descendible, outcome: Outcome, goal: Goal, run: Run, constraint: Constraint | None = None
) -> Outcome:
    """Minimise the objective by L-BFGS from an outcome's map. Update the outcome in place, and return it."""
    if constraint and not constraint.only_holds:
        return _descend_parameters(objective, outcome, goal, run, constraint)
    if constraint:
        points = by_axis(constraint.nearest(outcome.points.T[: objective.size]), objective.dtype)
    else:
        points = aligned_copy(outcome.points, objective.dtype)
    state, work = _new_descent(objective, points, constraint), objective.work(points)
    tolerance, limit, exact = float(goal.tolerance), goal.max_iterations, _exact_stress(objective)
    affordable = int(2 * PAIRS_PER_CALL / (objective.pass_cost * len(points)))
    per_call = max(min(affordable, objective.steps_per_fit or STEPS_PER_CALL), 1)
    with objective.helped(work, points, run):
        stress = objective.evaluate(work, points, state.gradient) if objective.steps_per_fit else math.nan
        stored, ended, is_first = 0, False, True
        while is_first or not (ended or outcome.iterations >= limit or run.out_of_time()):
            wanted = 0 if run.seconds_left < 0 else min(per_call, max(limit - outcome.iterations, 0))
            stop = descent.Stop(wanted, tolerance, exact)
            before, stress, stored, steps, ended = descent.descend(work, state, points, stress, stored, stop)
            if is_first:
                outcome.record(goal.before, before, run)
            is_first = False
            if not steps:
                continue
            if objective.steps_per_fit:
                stress = objective.evaluate(work, points, state.gradient)
                ended = bool(tolerance) and (stress <= exact or before - stress < tolerance * stress)
            # Flat data on a spare axis, or a long strip, creeps towards zero for thousands of steps.
            is_creeping = steps == STEPS_PER_CALL and before / 10 < stress < goal.negligible * objective.norm
            ended |= bool(tolerance and is_creeping)
            outcome.iterations += steps
            run.report(outcome.iterations / (outcome.iterations + 100))
            outcome.record(goal.phase, stress, run)
    if ended:
        outcome.stop_reason = "exact" if outcome.stress <= exact else "tolerance"
    else:
        outcome.stop_reason = "max_iterations" if outcome.iterations >= limit else "time_limit"
    outcome.points = points
    return outcome


def step_sizes_of(objective: Descendible, constraint: Constraint | None) -> Reals:
    """Return one over each object's sum of weights, padded. The Geometric step is the gradient times this.

    It is zero for a held object. L-BFGS builds its steps from these and its earlier moves, so it stays still.
    """
    step_sizes, sums = np.zeros(padded(objective.size)), objective.weight_sums
    np.divide(
        1,
        sums,
        out=step_sizes[: objective.size],
        where=sums > (1e-30 if objective.dtype == np.float32 else 1e-300),
    )
    if constraint and constraint.held is not None:
        step_sizes[: objective.size][constraint.held] = 0
    return step_sizes


def _exact_stress(objective: Descendible) -> float:
    """Return the stress below which a fit counts as exact, since the rest is only rounding."""
    return float(objective.norm * (EXACT if objective.dtype == np.float64 else 1e-13))


def _new_descent(objective: Descendible, like: Reals, constraint: Constraint | None) -> descent.Descent:
    ring = descent.MEMORY + 1
    arrays = aligned_zeros((3 + 2 * ring, *like.shape), objective.dtype)
    arrays[1] = step_sizes_of(objective, constraint)
    moves, gradient_changes = arrays[3 : 3 + ring], arrays[3 + ring :]
    return descent.Descent(arrays[0], arrays[1], arrays[2], moves, gradient_changes, np.zeros((2, ring)))


def _descend_parameters(
    objective: Descendible, outcome: Outcome, goal: Goal, run: Run, constraint: Constraint
) -> Outcome:
    """Descend on a constraint's free parameters."""
    size, points = objective.size, aligned_copy(outcome.points, objective.dtype)
    work, gradient = objective.work(points), aligned_zeros(points.shape, objective.dtype)

    def evaluate(parameters: Floats) -> tuple[float, Floats]:
        points[:, :size] = (coordinates := constraint.coordinates_of(parameters)).T
        stress = objective.evaluate(work, points, gradient)
        penalty, pulls = constraint.penalty(coordinates, objective.weight_sums)
        return stress + penalty, 2 * constraint.gradient_by(parameters, gradient.T[:size] + pulls)

    start = constraint.parameters_of(by_object(points, size))
    curvatures = constraint.curvatures(start, objective.weight_sums)
    scales = np.where(curvatures > 0, curvatures, np.inf) ** -0.5
    with objective.helped(work, points, run):
        found = lbfgs.descended(
            evaluate,
            start,
            scales,
            outcome,
            goal,
            run,
            exact=_exact_stress(objective),
            limits=constraint.limits,
        )
    outcome.points = by_axis(constraint.coordinates_of(found))
    return outcome
