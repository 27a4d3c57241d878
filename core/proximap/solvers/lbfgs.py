"""scipy's L-BFGS, for the objectives that the compiled descent does not know."""

from collections.abc import Callable
from typing import Any

import numpy as np

from proximap.arrays import Floats


def descended(
    evaluate: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    scales: Floats,
    goes_on: Callable[[float], bool],
    memory: int = 10,
) -> Floats:
    """The point that a descent ends at.

    Args:
        evaluate: Gives a point's value and gradient.
        start: The first point.
        scales: The unit of each coordinate, in which all have about one curvature. Zero holds it still.
        goes_on: Is told the value after each iteration, and says whether to take another.
        memory: How many moves are remembered.
    """
    from proximap.runtime.scipy_blas import minimize

    def point_at(steps: Floats) -> Floats:
        return np.asarray(start + scales * steps.reshape(start.shape))

    def evaluate_steps(steps: Floats) -> tuple[float, Floats]:
        value, gradient = evaluate(point_at(steps))
        return value, (scales * gradient).ravel()

    def note(intermediate_result: Any) -> None:  # scipy knows this form by the argument's name.
        if not goes_on(intermediate_result.fun):
            raise StopIteration

    settings: Any = {"maxcor": memory, "maxiter": np.inf, "maxfun": np.inf, "ftol": 0, "gtol": 0}
    origin = np.zeros(start.size)
    return point_at(
        minimize(evaluate_steps, origin, jac=True, method="L-BFGS-B", callback=note, options=settings).x
    )
