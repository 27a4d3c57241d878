"""Graphs that have no single matrix of paths. Their parts are handed to the solver of the chosen `method`."""

from proximap.objectives.paths import ByComponent
from proximap.runtime.run import Run
from proximap.solvers.networks import components, pivots
from proximap.solvers.task import Solution, Solver, Task


def solve(solver: Solver, task: Task, run: Run) -> Solution:
    if isinstance(task.scored, ByComponent):
        return components.solve(solver, task, run)
    return pivots.solve(solver, task, run)
