"""The solvers. A new one is a module here with a `solve`, and its name in `options.Method`."""

from collections.abc import Callable
from functools import partial

from proximap.options import Method
from proximap.runtime.registry import registry
from proximap.runtime.run import Run
from proximap.solvers import sources, unfolding
from proximap.solvers.task import Solution, Task

SOLVERS: dict[str, Callable[[Task, Run], Solution]] = registry(__name__, Method, "solve")


def solver_of(task: Task) -> Callable[[Task, Run], Solution]:
    if task.preferences:
        return partial(unfolding.solve, SOLVERS[task.options.method])
    return sources.solve if task.sources else SOLVERS[task.options.method]
