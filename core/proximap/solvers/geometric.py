"""Geometric MDS (Dzemyda and Sabaliauskas, 2021).

Each other point i proposes the place A_ij = Y_i + δ_ij·(Y_j − Y_i)/‖Y_j − Y_i‖, and Y_j moves to the
weighted mean of the proposals. That is its gradient over its sum of weights, and never raises stress.

An iteration is a sweep over all points, each of which takes `steps` steps in its turn. With
`update=simultaneous` all step against the old map. That is SMACOF's step lengthened by n/(n − 1), and it is
halved if it fails to lower stress. With `search=global` each point also runs downhill from a few places at
the wanted distance from another point, and keeps the best.

Only the paper's introduction and section openings were available. The formula agrees with that text and with
a third party's code. `search=global` is this project's own reading of the paper's Algorithm 2.
"""

import math
from contextlib import nullcontext
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.descent import Work
from proximap.kernels.matrix import BOARD_SIZE
from proximap.kernels.sweeps import STRIP, sweep_strips
from proximap.kernels.visits import Visit
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.dense import SHARED_FROM, Dense
from proximap.runtime.layout import aligned_copy
from proximap.runtime.run import Run
from proximap.solvers import iteration
from proximap.solvers.descent import step_sizes_of
from proximap.solvers.iteration import Stepper
from proximap.solvers.iterative import solve_by
from proximap.solvers.placement import visit
from proximap.solvers.task import Solution, Task

RESTARTS = 4


def solve(task: Task, run: Run) -> Solution:
    return solve_by(partial(iteration.minimise, _stepper), task, run)


def _stepper(model: Model, options: Options, run: Run) -> Stepper:
    objective, simultaneous = model.objective, options.update == "simultaneous"
    objects = model.fixed.free if model.fixed else np.arange(objective.size)
    step_sizes = step_sizes_of(objective, model.fixed)
    if (
        isinstance(objective, Dense)
        and not simultaneous
        and options.steps == 1
        and options.search != "global"
    ):
        return _matrix_stepper(objective, step_sizes, run)

    def sweep(points: Floats, gradient: Floats, work: Work, random: np.random.Generator) -> Floats:
        moved, plan = aligned_copy(points), Visit(steps=options.steps)
        if simultaneous:
            if options.steps == 1:
                moved -= gradient * step_sizes
            else:
                visit(objective.neighbours(points, work), points, moved, objects, objects, plan, run)
            # Restarts take turns even so: a point's new place is better only while the others stay.
            plan = Visit()
        if options.search == "global":
            plan = plan._replace(restarts=RESTARTS)
        if plan != Visit():
            seeds = random.integers(2**62, size=len(objects)) if plan.restarts else objects
            visit(objective.neighbours(points, work), moved, moved, objects, seeds, plan, run)
        return moved

    return Stepper(sweep, overshoots=simultaneous)


def _matrix_stepper(pairs: Dense, step_sizes: Floats, run: Run) -> Stepper:
    """Return a stepper for single steps over a matrix, which is threaded and reuses the evaluation."""

    def over_strips(points: Floats, gradient: Floats, step_sizes: Floats) -> float:
        stresses, board = np.zeros(math.ceil(pairs.size / STRIP)), np.zeros(BOARD_SIZE, np.int64)
        take_strips = partial(sweep_strips, pairs.matrix, points, gradient, step_sizes, stresses, board)
        with run.helped_by(take_strips) if pairs.size >= SHARED_FROM else nullcontext():
            take_strips()
        return float(stresses.sum())

    def evaluate(points: Floats, gradient: Floats) -> float:
        gradient.fill(0)
        return over_strips(points, gradient, np.empty(0))

    def sweep(points: Floats, gradient: Floats, *_: object) -> Floats:
        over_strips(moved := aligned_copy(points), aligned_copy(gradient), step_sizes)
        return moved

    return Stepper(sweep, evaluate=evaluate)
