"""A task for some of a graph's nodes."""

from proximap.arrays import Integers
from proximap.objectives.base import Scored
from proximap.objectives.model import Model
from proximap.objectives.paths import SampledPaths
from proximap.pairs.base import PairSet
from proximap.runtime.run import Run
from proximap.solvers.task import Solution, Solver, Task


def solve_among(
    nodes: Integers, pairs: PairSet | SampledPaths, task: Task, solver: Solver, run: Run, growth: float = 1.0
) -> Solution:
    """Map some nodes, with their rows of `initial` and `fixed`. Their stress is reported times `growth`."""
    fixed, model = task.fixed and task.fixed.among(nodes), None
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
