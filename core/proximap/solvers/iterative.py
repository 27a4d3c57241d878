"""What the iterative solvers do before and after their search."""

from dataclasses import replace
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.pulled import given_positions
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers import robust
from proximap.solvers.framing import Frame, ready_start
from proximap.solvers.outcome import Found, Minimiser, as_it_is
from proximap.solvers.starts import ABSURD
from proximap.solvers.task import Solution, Task


def solve_by(minimise: Minimiser, task: Task, run: Run, slack: float = ABSURD) -> Solution:
    """Solve a task in map units. The caller's map is resized if it is `slack` times too large or small."""
    assert task.model is not None
    frame = Frame.of(task, run)
    model = replace(task.model, constraint=frame.constraint)
    initial = None if (given := frame.initial) is None else ready_start(given, model, slack, run)
    minimise = partial(minimum, minimise)
    if task.options.loss == "robust":
        minimise = partial(robust.minimise, minimise)
    return solution_of(minimise(model, initial, task.options, run), frame, run)


def solution_of(found: Found, frame: Frame, run: Run) -> Solution:
    """Return the best map of a search as a `Solution`, in the caller's units."""
    best, task = found.best, frame.task
    return Solution(
        coordinates=frame.outward(by_object(best.points, task.size)),
        trace=best.scaled_trace(run.stress_unit),
        iterations=best.iterations,
        stop_reason="time_limit" if run.timed_out else best.stop_reason,
        starts=found.starts,
        rivals=best.rivals,
        searched=found.searched,
        robust=best.robust,
    )


def minimum(minimise: Minimiser, model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    """Minimise a model, in which objects that must share a position are solved as one."""
    if model.places is None:
        if model.fixed and not len(model.fixed.free):
            return as_it_is(model.fixed.positions, run)
        if model.pairs.is_all_zero and not given_positions(model.constraint):
            return as_it_is(np.zeros((model.pairs.size, options.dimensions)), run)
        return minimise(model, initial, options, run)
    leaders = np.unique(model.places, return_index=True)[1]
    found = minimum(minimise, model.merged(), None if initial is None else initial[leaders], options, run)
    best = found.best
    best.points = by_axis(best.points.T[model.places])
    constant = float(model.objective.measure(best.points, run).shares.sum() / 2 - best.stress)
    best.trace = [replace(entry, stress=entry.stress + constant) for entry in best.trace]
    return replace(found, searched=leaders)
