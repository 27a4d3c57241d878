"""All objects equally far from the origin (Cox and Cox, 1991). Their distances stay the straight ones."""

from dataclasses import dataclass

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.base import Constraint
from proximap.orientation import on_principal_axes, with_signs_fixed
from proximap.results import ConstraintFit


@dataclass(frozen=True)
class Sphere(Constraint):
    """Any map is a set of parameters: its objects keep their directions, and take their mean radius."""

    def parameters_of(self, coordinates: Floats) -> Floats:
        return self.coordinates_of(coordinates)

    def coordinates_of(self, parameters: Floats) -> Floats:
        directions, radii = polar(parameters)
        return np.asarray(directions * radii.mean())

    def gradient_by(self, parameters: Floats, gradient: Floats) -> Floats:
        directions, radii = polar(parameters)
        outward = np.vecdot(gradient, directions)[:, None]
        along = (gradient - outward * directions) * (radii.mean() / np.where(radii, radii, np.inf))
        return np.asarray(along + outward.mean() * directions)

    @property
    def moves_singly(self) -> bool:
        return True

    def images(self, coordinates: Floats) -> list[Floats]:
        """Return starts in which the objects cover only a cap: about their best-fitting sphere, and flat."""
        design = np.column_stack([2 * coordinates, np.ones(len(coordinates))])
        centre = np.linalg.lstsq(design, np.vecdot(coordinates, coordinates))[0][:-1]
        flat = on_principal_axes(coordinates)
        flat[:, -1] = polar(coordinates)[1].mean()
        return [coordinates - centre, flat]

    def posed(self, coordinates: Floats) -> Floats:
        """Turn the sphere about its centre, so that objects on a cap are seen from above."""
        offsets = coordinates - coordinates.mean(axis=0)
        return with_signs_fixed(coordinates @ np.linalg.eigh(offsets.T @ offsets)[1][:, ::-1])

    def summary(self, coordinates: Floats) -> ConstraintFit:
        return ConstraintFit(radius=float(polar(coordinates)[1].mean()))


def polar(points: Floats) -> tuple[Floats, Floats]:
    """Return the points' directions, and their radii as a column. The origin lies along the first axis."""
    radii = np.sqrt(np.vecdot(points, points))[:, None]
    directions = points / np.where(radii, radii, 1)
    directions[:, :1] += radii == 0
    return directions, radii
