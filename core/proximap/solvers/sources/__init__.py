"""The solver of several sources: L-BFGS on the common map and the weights together, from many starts."""

import numpy as np

from proximap.objectives.views import Views
from proximap.results import Starts
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.auto.searcher import Searcher
from proximap.solvers.outcome import Rival
from proximap.solvers.sources.search import Search
from proximap.solvers.sources.standard import in_standard_form
from proximap.solvers.task import Solution, Task


def solve(task: Task, run: Run) -> Solution:
    objective = task.sources
    assert objective is not None
    options, search = task.options, Search(objective, Searcher(task.options, run))
    with run.stage("search", 0, 0.8):
        best, tried = search.best() if task.initial is None else (search.from_given(task.initial), 1)
    with run.stage("polish", 0.8, 1):
        tolerance, limit = options.tolerance or 0.0, options.max_iterations or 0
        moves.descend(objective, best, run, tolerance, limit, ("polish", "polish"))
    coordinates, weights = in_standard_form(objective, best.points)
    return Solution(
        coordinates=np.ascontiguousarray(coordinates),
        trace=best.scaled_trace(run.stress_unit),
        iterations=best.iterations,
        stop_reason="time_limit" if run.timed_out else best.stop_reason,
        starts=Starts(tried, best.starts),
        rivals=tuple(
            Rival(by_axis(in_standard_form(objective, points)[0]), excess) for points, excess in best.rivals
        ),
        views=Views(objective, weights),
    )
