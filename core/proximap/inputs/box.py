"""Checks on the options `box_min` and `box_max`."""

from proximap.errors import InputError
from proximap.inputs.derived import needs_pivots
from proximap.inputs.problem import Problem
from proximap.options import Options, solver_options

NAMES = ("box_min", "box_max")


def check_sides(options: Options, dimensions: int) -> None:
    """Refuse limits that are not one for each axis, or that leave no room."""
    for name in NAMES:
        if (count := len(getattr(options, name))) not in (0, dimensions):
            raise InputError(
                f"`{name}` needs a limit for each of the {dimensions} axes, and has {count}. Give null for "
                "an axis without one.",
                field=name,
            )
    for axis, (low, high) in enumerate(zip(options.box_min, options.box_max, strict=False)):
        if low is not None and high is not None and low > high:
            raise InputError(f"`box_min`[{axis}] is above `box_max`[{axis}].", field="box_min")


def check_box(problem: Problem) -> None:
    """Refuse a box that this problem's solver cannot keep to."""
    options = solver_options(problem.options)
    if not (name := next((name for name in NAMES if getattr(options, name)), None)):
        return
    check_sides(options, options.dimensions)
    if not problem.fixed:
        reason = "needs `fixed` points. Without them a map has no frame for the limits to lie in"
    elif problem.panel:
        reason = (
            "does not apply to `preferences`, whose objects are all fixed and whose raters take no limits"
        )
    elif problem.network or needs_pivots(problem, options):
        reason = (
            "does not apply to a graph of several components, which are packed side by side, nor to one so "
            "large that it is mapped by pivots"
        )
    else:
        return
    raise InputError(f"`{name}` {reason}.", field=name)
