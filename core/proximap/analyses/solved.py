"""What analyses and checks look at."""

from dataclasses import dataclass

from proximap.arrays import Integers
from proximap.inputs.problem import Problem
from proximap.inputs.tables import name_of
from proximap.options import Options
from proximap.results import Embedding
from proximap.runtime.run import Run
from proximap.solvers.task import Solution, Task

NAMED = 5


@dataclass(frozen=True)
class Solved:
    problem: Problem
    task: Task
    solution: Solution
    result: Embedding  # So far without warnings.
    run: Run

    @property
    def options(self) -> Options:
        return self.task.options

    def names(self, objects: Integers) -> str:
        """The first few, for a message."""
        shown = ", ".join(name_of(index, self.problem.labels) for index in objects[:NAMED])
        return shown if len(objects) <= NAMED else f"{shown} and {len(objects) - NAMED:,} more"
