"""The solvers. A new one is a module here with a `solve`, and its name in `options.Method`."""

from collections.abc import Callable

from proximap.options import Method
from proximap.runtime.registry import registry
from proximap.runtime.run import Run
from proximap.solvers.task import Solution, Task

SOLVERS: dict[str, Callable[[Task, Run], Solution]] = registry(__name__, Method, "solve")
