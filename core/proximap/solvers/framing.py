"""Conversion between the caller's coordinates and the solvers' map units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.base import Constraint
from proximap.constraints.fixed import Fixed
from proximap.constraints.pulled import given_positions
from proximap.objectives.model import Model
from proximap.objectives.stress import in_map_units
from proximap.orientation import centred, in_standard_pose
from proximap.pairs.base import PairSet
from proximap.runtime.run import Run
from proximap.solvers.starts import ABSURD, given_start, paths_from
from proximap.solvers.task import Task

PROBES = 8  # Fixed objects whose distances to the others are compared with the data.


@dataclass(frozen=True)
class Frame:
    """A change of coordinates: the caller's are `origin` plus `length` times a solver's."""

    task: Task
    origin: Floats | float
    length: float

    @classmethod
    def of(cls, task: Task, run: Run) -> Self:
        """Return a task's frame.

        It lies about the median, so that neither a far-off origin nor a stray row costs digits.
        """
        fixed, length = given_positions(task.constraint), task.scored.length
        given = fixed.positions if fixed else None if task.constraint else task.initial
        if fixed and task.model and task.model.resizes:
            length = _unit_of(fixed, task.model.pairs, run)
        return cls(task, 0.0 if given is None else np.median(given, axis=0), length)

    @property
    def initial(self) -> Floats | None:
        initial = self.task.initial
        return None if initial is None else np.asarray((initial - self.origin) / self.length)

    @property
    def constraint(self) -> Constraint | None:
        return self.task.constraint and self.task.constraint.in_frame(self.origin, self.length)

    def outward(self, coordinates: Floats) -> Floats:
        """Convert a solver's map to the caller's coordinates, and pose it unless there is an `initial`."""
        if constraint := self.task.constraint:  # The change of units rounds.
            allowed = constraint.nearest(self.origin + coordinates * self.length)
            return constraint.posed(allowed) if self.task.initial is None else allowed
        if self.task.initial is None:
            return in_standard_pose(coordinates) * self.length
        return centred(coordinates) * self.length


def _unit_of(fixed: Fixed, pairs: PairSet, run: Run) -> float:
    """Estimate how long a map unit is among the fixed positions, which a transform lets have any unit."""
    probes = np.arange(0, len(fixed.objects), len(fixed.objects) // PROBES + 1)
    apart = np.linalg.norm(fixed.positions[probes, None] - fixed.positions, axis=2)
    wanted = pairs.rows(fixed.objects[probes])[:, fixed.objects]
    if not (wanted > 0).any():
        wanted = paths_from(fixed.objects[probes], pairs, run)[:, fixed.objects]
    if (usable := (apart > 0) & (wanted > 0) & np.isfinite(wanted)).any():
        return float(np.median(apart[usable] / wanted[usable]))
    return float(np.clip(pairs.length, apart.max() / ABSURD, apart.max() * ABSURD))


def ready_start(initial: Floats, model: Model, slack: float, run: Run) -> Floats:
    """Return the caller's map as a start, aligned with any constraint if it then fits far better."""
    moved = model.aligned(given_start(initial, model.pairs, slack, run))
    if not model.constraint or np.abs(initial).max() > ABSURD * max(np.abs(moved).max(), 1):
        return moved
    kept = model.constraint.nearest(initial)
    own, other = (model.objective.measure(in_map_units(each, 1), run).shares.sum() for each in (kept, moved))
    return moved if other < own / 2 else kept
