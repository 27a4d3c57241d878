"""The default solver: the lowest stress, soonest."""

from proximap.runtime.run import Run
from proximap.solvers.auto import landmarks, strategy
from proximap.solvers.iterative import initial_of, solution_of, solve_by
from proximap.solvers.task import Solution, Task


def solve(task: Task, run: Run) -> Solution:
    if task.model is None and task.cloud:
        return solution_of(landmarks.minimise(task.cloud, initial_of(task), task.options, run), task, run)
    return solve_by(strategy.minimise, task, run)
