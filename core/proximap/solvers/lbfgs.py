"""scipy's L-BFGS, for the objectives and constraints that the compiled descent does not know."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from proximap.arrays import Floats
from proximap.runtime.run import Run
from proximap.solvers.outcome import Outcome

NEGLIGIBLE_STRESS = 1e-12  # Below this normalized stress, no search could do visibly better.


class Goal(NamedTuple):
    """A descent's stop rule, and the trace's names for the phase before it and for its own steps."""

    tolerance: float  # A step's gain, as a share of stress. With 0 only `max_iterations` counts.
    max_iterations: int  # Of the outcome in all, with those that it has had.
    before: str = "start"
    phase: str = "descent"
    negligible: float = NEGLIGIBLE_STRESS  # A descent that only creeps below this normalized stress ends.


def descended(
    evaluate: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    scales: Floats,
    outcome: Outcome,
    goal: Goal,
    run: Run,
    *,
    exact: float = 0.0,
    limits: Floats | None = None,
    memory: int = 10,
) -> Floats:
    """Return the point at which a descent by L-BFGS-B (Byrd, Lu, Nocedal and Zhu, 1995) ends.

    Args:
        evaluate: Gives a point's stress and gradient.
        start: The first point.
        scales: The unit of each coordinate, in which all have about one curvature, over the root of the
            first stress. Zero holds it still. The first step has length 1.
        outcome: Gets the stress, the trace, the count of iterations and the reason to stop.
        exact: A stress that is as good as zero.
        limits: The lowest and the highest value of each column, as two rows.
        memory: How many moves are remembered.
    """
    from proximap.runtime.scipy_blas import minimize

    first = evaluate(start)
    outcome.record(goal.before, first[0], run)
    unit, bounds = max(first[0], exact) or 1.0, None
    scales = np.broadcast_to(scales * np.sqrt(unit), start.shape)
    if limits is not None:
        with np.errstate(over="ignore"):  # A limit that overflows is as good as none.
            bounds = (limits[:, None] - start) / np.where(scales, scales, 1)

    def point_at(steps: Floats) -> Floats:
        point: Floats = start + scales * (steps := steps.reshape(start.shape))
        if limits is None or bounds is None:
            return point
        # Rounding must not take a coordinate off the limit that it rests on.
        return np.select([steps <= bounds[0], steps >= bounds[1]], list(limits), point.clip(*limits))

    def evaluate_steps(steps: Floats) -> tuple[float, Floats]:
        stress, gradient = evaluate(point_at(steps)) if steps.any() else first
        return stress / unit, (scales * gradient).ravel() / unit

    def goes_on() -> bool:
        return outcome.stress > exact and outcome.iterations < goal.max_iterations and not run.out_of_time()

    def note(intermediate_result: Any) -> None:  # scipy knows this form by the argument's name.
        before, outcome.iterations = outcome.stress, outcome.iterations + 1
        outcome.record(goal.phase, intermediate_result.fun * unit, run)
        run.report(outcome.iterations / (outcome.iterations + 100))
        if before - outcome.stress < goal.tolerance * outcome.stress or not goes_on():
            raise StopIteration

    steps = np.zeros(start.size)
    if start.size and goes_on():
        settings: Any = {"maxcor": memory, "maxiter": np.inf, "maxfun": np.inf, "ftol": 0, "gtol": 0}
        ends = None if bounds is None else bounds.reshape(2, -1).T
        given: Any = {
            "jac": True,
            "method": "L-BFGS-B",
            "bounds": ends,
            "callback": note,
            "options": settings,
        }
        steps = minimize(evaluate_steps, steps, **given).x
    is_cut_short = outcome.iterations >= goal.max_iterations
    outcome.stop_reason = (
        "exact" if outcome.stress <= exact else "max_iterations" if is_cut_short else "tolerance"
    )
    return point_at(steps)
