"""The solver of several sources: L-BFGS on the common map and the weights together, from many starts."""

import numpy as np

from proximap.objectives.views import Views
from proximap.results import Starts
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import Goal
from proximap.solvers.outcome import Rival
from proximap.solvers.sources.search import best_minima
from proximap.solvers.sources.standard import in_standard_form
from proximap.solvers.task import Solution, Task


def solve(task: Task, run: Run) -> Solution:
    objective = task.sources
    assert objective is not None
    options = task.options
    with run.stage("search", 0, 0.8):
        best = (minima := best_minima(objective, task.initial, options, run)).best()
    with run.stage("polish", 0.8, 1):
        descend(
            objective,
            best,
            Goal(options.tolerance or 0.0, options.max_iterations or 0, "polish", "polish"),
            run,
        )
    coordinates, weights = in_standard_form(objective, best.points)
    return Solution(
        coordinates=np.ascontiguousarray(coordinates),
        trace=best.scaled_trace(run.stress_unit),
        iterations=best.iterations,
        stop_reason="time_limit" if run.timed_out else best.stop_reason,
        starts=Starts(minima.tried, best.starts),
        rivals=tuple(
            Rival(by_axis(in_standard_form(objective, points)[0]), excess) for points, excess in best.rivals
        ),
        views=Views(objective, weights),
    )
