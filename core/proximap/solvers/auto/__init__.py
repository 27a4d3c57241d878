"""The default solver: the lowest stress, soonest."""

from proximap.runtime.run import Run
from proximap.solvers.auto import around_fixed, landmarks, strategy
from proximap.solvers.framing import Frame
from proximap.solvers.iterative import solution_of, solve_by
from proximap.solvers.task import Solution, Task


def solve(task: Task, run: Run) -> Solution:
    if task.model is None and task.cloud:
        frame = Frame.of(task, run)
        return solution_of(landmarks.minimise(task.cloud, frame, run), frame, run)
    return solve_by(around_fixed.minimise, task, run, strategy.SLACK)
