"""The solvers. A new one is a module here with a `solve`, and its name in `options.Method`."""

from proximap.options import Method
from proximap.runtime.registry import registry
from proximap.solvers.task import Solver

SOLVERS: dict[str, Solver] = registry(__name__, Method, "solve")
