"""The kinds of data. A new one is a module here with a `Kind`, and its place in `KINDS`."""

from functools import partial

from proximap.inputs.data import Data
from proximap.inputs.kinds.base import Kind
from proximap.inputs.kinds.dissimilarities import DISSIMILARITIES
from proximap.inputs.kinds.graph import GRAPH
from proximap.inputs.kinds.preferences import PREFERENCES
from proximap.inputs.kinds.sources import SOURCES
from proximap.inputs.problem import Problem
from proximap.runtime.run import Run
from proximap.solvers import SOLVERS
from proximap.solvers.flatness import solve_guarded
from proximap.solvers.task import Solution, Task

KINDS = (GRAPH, PREFERENCES, SOURCES)  # Any other data is one set of dissimilarities.


def kind_of(given: Data | Problem) -> Kind:
    """Return the `Kind` of some data or of a problem.

    A problem's kind may not be its data's: a small connected graph becomes a matrix of its paths.
    """
    for kind in KINDS:
        if getattr(given, kind.field if isinstance(given, Data) else kind.part) is not None:
            return kind
    return DISSIMILARITIES


def solution_of(problem: Problem, task: Task, run: Run) -> Solution:
    """Solve a task with the solver of its `method`, wrapped in the solver for the problem's kind."""
    return kind_of(problem).solve(partial(solve_guarded, SOLVERS[task.options.method]), task, run)
