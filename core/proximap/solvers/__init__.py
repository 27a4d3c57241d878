"""The solvers. A new one is a module here with a `solve`, and its name in `options.Method`."""

from functools import partial

from proximap.objectives.paths import ByComponent, SampledPaths
from proximap.options import Method
from proximap.runtime.registry import registry
from proximap.solvers import networks, sources, unfolding
from proximap.solvers.task import Solver, Task

SOLVERS: dict[str, Solver] = registry(__name__, Method, "solve")


def solver_of(task: Task) -> Solver:
    """That of the task's `method`, within the one for its kind of data."""
    solver = SOLVERS[task.options.method]
    if task.sources:
        return sources.solve
    if task.preferences:
        return partial(unfolding.solve, solver)
    return partial(networks.solve, solver) if isinstance(task.scored, SampledPaths | ByComponent) else solver
