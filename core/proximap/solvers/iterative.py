"""What the iterative solvers do before and after their search."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.orientation import centred, on_principal_axes, with_signs_fixed
from proximap.solvers.outcome import Found, one_dot
from proximap.solvers.task import Solution, Task

# From a model and the caller's start, if any, to the best map; in map units.
Minimiser = Callable[[Model, Floats | None, Options, Run], Found]


def solve_by(minimise: Minimiser, task: Task, run: Run) -> Solution:
    assert task.model is not None
    return solution_of(_minimum(minimise, task.model, initial_of(task), task.options, run), task, run)


def initial_of(task: Task) -> Floats | None:
    """In map units. About the median, so that neither a far-off origin nor a stray row costs digits."""
    if task.initial is None:
        return None
    return np.asarray((task.initial - np.median(task.initial, axis=0)) / task.scored.length)


def solution_of(found: Found, task: Task, run: Run) -> Solution:
    best = found.best
    coordinates = centred(by_object(best.points, task.size))
    if task.initial is None:
        coordinates = with_signs_fixed(on_principal_axes(coordinates))
    return Solution(
        coordinates=coordinates * task.scored.length,
        trace=[replace(entry, stress=entry.stress * run.stress_unit) for entry in best.trace],
        iterations=best.iterations,
        stop_reason="time_limit" if run.timed_out else best.stop_reason,
        starts=found.starts,
        rivals=best.rivals,
        searched=found.searched,
        collapsed=found.collapsed,
    )


def _minimum(minimise: Minimiser, model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    """Objects that must share a position are solved as one."""
    if model.places is None:
        if not model.pairs.norm:
            return one_dot(model.pairs.size, options.dimensions, run)
        return minimise(model, initial, options, run)
    leaders = np.unique(model.places, return_index=True)[1]
    found = _minimum(minimise, model.merged(), None if initial is None else initial[leaders], options, run)
    best = found.best
    best.points = by_axis(best.points.T[model.places])
    constant = float(model.objective.measure(best.points, run).shares.sum() / 2 - best.stress)
    best.trace = [replace(entry, stress=entry.stress + constant) for entry in best.trace]
    return replace(found, searched=leaders)
