"""Given positions that pull their objects, as springs do, instead of holding them.

Each such object adds `weight` × the sum of its pairs' weights × its squared distance from the given position.
A result's stress leaves this penalty out.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.base import Constraint
from proximap.constraints.box import Box
from proximap.constraints.fixed import Fixed


@dataclass(frozen=True)
class Pulled(Constraint):
    """Every map within the box is allowed, and pays for each object's distance from its given place."""

    fixed: Fixed
    weight: float
    box: Box | None

    @property
    def limits(self) -> Floats | None:
        return self.box.limits if self.box else None

    def parameters_of(self, coordinates: Floats) -> Floats:
        return self.box.clipped(coordinates) if self.box else coordinates

    def coordinates_of(self, parameters: Floats) -> Floats:
        return parameters

    def gradient_by(self, parameters: Floats, gradient: Floats) -> Floats:
        return gradient

    def curvatures(self, parameters: Floats, weight_sums: Floats) -> Floats:
        return (weight_sums + self._stiffness(weight_sums))[:, None]

    def penalty(self, coordinates: Floats, weight_sums: Floats) -> tuple[float, Floats]:
        offsets = np.zeros_like(coordinates)
        offsets[self.fixed.objects] = coordinates[self.fixed.objects] - self.fixed.positions
        pulls = self._stiffness(weight_sums)[:, None] * offsets
        return float(np.vdot(pulls, offsets)), pulls

    def aligned(self, coordinates: Floats, groups: Integers, resizes: bool) -> Floats:
        return self.fixed.turned(coordinates, groups, resizes)

    def in_frame(self, origin: Floats | float, length: float) -> Self:
        box = self.box and self.box.scaled(origin, length)
        return replace(self, fixed=self.fixed.in_frame(origin, length), box=box)

    def merged(self, places: Integers) -> Self:
        return replace(self, fixed=self.fixed.merged(places))

    def _stiffness(self, weight_sums: Floats) -> Floats:
        return np.asarray(self.weight * weight_sums * self.fixed.mask)


def given_positions(constraint: Constraint | None) -> Fixed | None:
    """Return the positions that a constraint holds objects at, or pulls them to."""
    if isinstance(constraint, Pulled):
        return constraint.fixed
    return constraint if isinstance(constraint, Fixed) else None
