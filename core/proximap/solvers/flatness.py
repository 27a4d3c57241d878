"""The guard against a transform that goes flat.

A constant transform asks only that the pairs be equally long, and says nothing of the data. It has the lowest
stress wherever the pairs that count can be made so: if a weighting gives a few short pairs all the weight, or
if one set of objects can share a dot in a ring of the other. A ratio fit cannot go flat, so it is the
yardstick.

A fit that follows the data clearly less well than the ratio map is run again from that map. If it goes flat
again, the result is the ratio map, scored under the transform, with the warning `degenerate_fit`.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from proximap.objectives.agreement import ENOUGH_PAIRS, mapped_pairs
from proximap.objectives.views import Views
from proximap.orientation import in_standard_pose
from proximap.pairs.listed import as_listed, in_best_form
from proximap.runtime.run import Run
from proximap.solvers.framing import Frame
from proximap.solvers.task import Solution, Solver, Task

KEPT = 0.7  # A fit is flat if it shows less than this share of what the ratio map shows.
# Distances have shrunk to one length if their coefficient of variation is below this over √dimensions, which
# is half that of a normal cloud.
VARIED = 0.35
SHRUNK = 0.5  # The mean δ̂ over the mean δ, below which a few heavy pairs hold nearly all of Σw·δ̂².


class Shown(NamedTuple):
    """How much of the data a map shows."""

    share: float  # Up to 1. The distances must follow δ, and must differ.
    has_shrunk: bool = False  # Then most pairs hardly count, and the stress is low for that reason alone.

    def suffices(self, yardstick: float) -> bool:
        return self.share >= max(yardstick, 0) * (1 if self.has_shrunk else KEPT)


def solve_guarded(solver: Solver, task: Task, run: Run) -> Solution:
    """Solve a task. A flat fit is tried again from the ratio map, and failing that gives way to that map."""
    found = solver(task, run)
    if task.options.transform == "ratio" or run.timed_out or (shown := _shown(task, found, run)).suffices(1):
        return found
    assert task.model is not None
    with run.stage(None, 1, 1):
        plain = solver(_as_ratio(task, run), run)
        if task.sources and plain.views:
            plain = replace(plain, views=replace(plain.views, objective=task.sources))
        if shown.suffices(yardstick := _shown(task, plain, run).share):
            return found
        once = task.options.resolved(starts=1)
        refitted = solver(replace(task, options=once, initial=plain.coordinates), run)
    if not _shown(task, refitted, run).suffices(yardstick):
        robust = plain.robust and replace(plain.robust, transformed=task.model.transformed)
        return replace(plain, starts=found.starts, rivals=(), robust=robust, collapsed=True)
    if not task.sources and task.initial is None:
        pose = task.constraint.posed if task.constraint else in_standard_pose
        refitted = replace(refitted, coordinates=pose(refitted.coordinates))
    return replace(refitted, starts=found.starts)


def _shown(task: Task, solution: Solution, run: Run) -> Shown:
    pairs = mapped_pairs(task.after(solution).scored, solution.coordinates, ENOUGH_PAIRS, run)
    if not (agreement := pairs.agreement()):
        return Shown(float(agreement is None))  # If the data itself is flat, there is nothing to lose.
    distances = pairs.distance / pairs.distance.max()
    variation = float(np.std(distances) / np.mean(distances))
    has_unit = task.model and not task.model.resizes
    return Shown(
        agreement * min(variation * math.sqrt(task.options.dimensions) / VARIED, 1),
        bool(
            task.options.weighting and has_unit and pairs.disparity.sum() < SHRUNK * pairs.dissimilarity.sum()
        ),
    )


def _as_ratio(task: Task, run: Run) -> Task:
    """Return the task without its transform, and in the unit of any fixed points."""
    assert task.model is not None
    options = task.options.resolved(transform="ratio", ties="primary", starts=None)
    if task.sources:
        sources = task.sources.as_ratio
        return replace(task, options=options, sources=sources, scored=Views(sources, sources.identities))
    model = replace(task.model, transformed=None)
    if task.model.resizes:
        pairs, length = as_listed(model.pairs), Frame.of(task, run).length
        model = replace(
            model, pairs=in_best_form(replace(pairs, values=pairs.scaled * length, length=length))
        )
    return replace(task, options=options, model=model, scored=model.pairs)
