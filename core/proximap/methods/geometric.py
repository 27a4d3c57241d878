"""Geometric MDS (Dzemyda and Sabaliauskas, 2021).

Each other point i proposes the place A_ij = Y_i + δ_ij·(Y_j − Y_i)/‖Y_j − Y_i‖, and Y_j moves to the
weighted mean of the proposals. That is its slope over its sum of weights, and never raises stress.
"""

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.descent import Work
from proximap.kernels.visits import Visit
from proximap.methods.iteration import Stepper
from proximap.methods.moves import reach_of, visit
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.run import Run

RESTARTS = 4


def stepper(pairs: PairSet, options: Options, run: Run) -> Stepper:
    plan = Visit(steps=options.steps, restarts=RESTARTS if options.search == "global" else 0)
    simultaneous, objects = options.update == "simultaneous", np.arange(pairs.size)
    if simultaneous and plan == Visit(steps=1):
        reach = reach_of(pairs)
        return Stepper(lambda points, slope, *_: points - slope * reach, overshoots=True)

    def sweep(points: Floats, _: Floats, work: Work, random: np.random.Generator) -> Floats:
        moved = points.copy()
        seeds = random.integers(2**62, size=pairs.size) if plan.restarts else objects
        visit(pairs.neighbours(work), points if simultaneous else moved, moved, objects, seeds, plan, run)
        return moved

    return Stepper(sweep, overshoots=simultaneous)
