"""A task for some of a graph's nodes."""

from proximap.arrays import Floats, Integers
from proximap.objectives.base import Scored
from proximap.objectives.fixed import Fixed
from proximap.objectives.model import Model
from proximap.objectives.paths import SampledPaths
from proximap.pairs.base import PairSet
from proximap.runtime.run import Run
from proximap.solvers.task import Solution, Solver, Task


def solve_among(
    nodes: Integers, pairs: PairSet | SampledPaths, task: Task, solver: Solver, run: Run, growth: float = 1.0
) -> Solution:
    """With their rows of `initial` and `fixed`. Their stress is reported times `growth`."""
    fixed, model = _fixed_among(task.fixed, nodes), None
    scored: Scored = pairs
    if isinstance(pairs, PairSet):
        model = Model.of(pairs, task.options, bool(fixed and fixed.sets_unit))
        scored = model.objective
    initial = None if task.initial is None else task.initial[nodes]
    own = Task(len(nodes), task.options, model, scored, None, initial, fixed)
    whole_unit, run.stress_unit = run.stress_unit, scored.stress_unit * growth
    solution = solver(own, run)
    run.stress_unit = whole_unit
    return solution


def _fixed_among(fixed: Fixed | None, nodes: Integers) -> Fixed | None:
    if not fixed or not len(held := fixed.mask[nodes].nonzero()[0]):
        return None
    positions: Floats = fixed.positions[fixed.objects.searchsorted(nodes[held])]
    return Fixed(len(nodes), held, positions)
