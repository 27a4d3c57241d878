"""Between the caller's coordinates and map units, and from a free map onto the fixed points."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.fixed import Fixed
from proximap.objectives.model import Model
from proximap.objectives.stress import in_map_units
from proximap.pairs.base import PairSet
from proximap.runtime.run import Run
from proximap.solvers.orientation import best_rotations, centred, on_principal_axes, with_signs_fixed
from proximap.solvers.starts import ABSURD, given_start, paths_from
from proximap.solvers.task import Task

PROBES = 8  # Fixed objects whose distances to the others are compared with the data.


@dataclass(frozen=True)
class Frame:
    """The caller's coordinates are `origin` plus `length` times a solver's."""

    task: Task
    origin: Floats | float
    length: float

    @classmethod
    def of(cls, task: Task, run: Run) -> Self:
        """About the median, so that neither a far-off origin nor a stray row costs digits."""
        given, length = task.fixed.positions if task.fixed else task.initial, task.scored.length
        if task.fixed and task.model and task.model.resizes:
            length = _unit_of(task.fixed, task.model.pairs, run)
        return cls(task, 0.0 if given is None else np.median(given, axis=0), length)

    @property
    def initial(self) -> Floats | None:
        return None if self.task.initial is None else self._inward(self.task.initial)

    @property
    def fixed(self) -> Fixed | None:
        fixed = self.task.fixed
        return fixed and replace(fixed, positions=self._inward(fixed.positions))

    def outward(self, coordinates: Floats) -> Floats:
        """A solver's map as it is returned."""
        if fixed := self.task.fixed:
            coordinates = self.origin + coordinates * self.length
            coordinates[fixed.objects] = fixed.positions
            return coordinates
        if self.task.initial is None:
            return with_signs_fixed(on_principal_axes(centred(coordinates))) * self.length
        return centred(coordinates) * self.length

    def _inward(self, coordinates: Floats) -> Floats:
        return np.asarray((coordinates - self.origin) / self.length)


def _unit_of(fixed: Fixed, pairs: PairSet, run: Run) -> float:
    """Roughly how long a map unit is among the fixed positions, which a transform lets have any unit."""
    probes = np.arange(0, len(fixed.objects), len(fixed.objects) // PROBES + 1)
    apart = np.linalg.norm(fixed.positions[probes, None] - fixed.positions, axis=2)
    wanted = pairs.rows(fixed.objects[probes])[:, fixed.objects]
    if not (wanted > 0).any():
        wanted = paths_from(fixed.objects[probes], pairs, run)[:, fixed.objects]
    if (usable := (apart > 0) & (wanted > 0) & np.isfinite(wanted)).any():
        return float(np.median(apart[usable] / wanted[usable]))
    return float(np.clip(pairs.length, apart.max() / ABSURD, apart.max() * ABSURD))


def ready_start(initial: Floats, model: Model, slack: float, run: Run) -> Floats:
    """The caller's map after `given_start`, and moved onto any fixed points if it then fits far better."""
    mended = given_start(initial, model.pairs, slack, run)
    if not (fixed := model.fixed):
        return mended
    moved = onto_fixed(mended, model)
    if np.abs(initial).max() > ABSURD * max(np.abs(moved).max(), 1):
        return moved
    kept = np.where(fixed.mask[:, None], fixed.rows(), initial)
    own, other = (model.objective.measure(in_map_units(each, 1), run).shares.sum() for each in (kept, moved))
    return moved if other < own / 2 else kept


def onto_fixed(coordinates: Floats, model: Model) -> Floats:
    """Each connected group of a map, turned onto its fixed points, which then take their exact places."""
    fixed, groups = model.fixed, model.groups
    assert fixed is not None
    own, count, dimensions = groups[fixed.objects], groups.max() + 1, coordinates.shape[1]

    def sums(values: Floats) -> Floats:
        found = np.zeros((count, *values.shape[1:]))
        np.add.at(found, own, values)
        return found

    members = np.maximum(np.bincount(own, minlength=count), 1)[:, None]
    offsets = coordinates - (sums(coordinates[fixed.objects]) / members)[groups]
    centres = sums(fixed.positions) / members
    moving, wanted = offsets[fixed.objects], fixed.positions - centres[own]
    # Where the fixed points leave the turn open, the small addition keeps the map as it is.
    products = sums(moving[:, :, None] * wanted[:, None])
    products += (1e-10 * np.abs(products).max(axis=(1, 2), keepdims=True) + 1e-300) * np.eye(dimensions)
    if model.resizes and moving.any() and wanted.any():
        offsets *= np.linalg.norm(wanted) / np.linalg.norm(moving)
    turns = best_rotations(products)
    moved = centres[groups] + (offsets @ turns[0] if count == 1 else np.vecmat(offsets, turns[groups]))
    moved[fixed.objects] = fixed.positions
    return np.asarray(moved)
