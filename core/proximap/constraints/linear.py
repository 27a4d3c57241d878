"""A map whose axes are made of the objects' variables (de Leeuw and Heiser, 1980).

With classical scaling this is db-RDA. The map is the centred columns of the terms times the coefficients.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.base import Constraint
from proximap.errors import InputError
from proximap.orientation import best_rotations, centred, in_standard_pose
from proximap.results import ConstraintFit


@dataclass(frozen=True)
class Linear(Constraint):
    """X = Z·C, for any C. The parameters are the map's components along an orthonormal basis of Z."""

    names: list[str]
    columns: Floats  # Z: independent, and each of length 1.
    lengths: Floats  # Of the columns as they were given.

    @cached_property
    def basis(self) -> Floats:
        return np.asarray(np.linalg.qr(self.columns)[0])

    def parameters_of(self, coordinates: Floats) -> Floats:
        return self.basis.T @ coordinates

    def coordinates_of(self, parameters: Floats) -> Floats:
        return self.basis @ parameters

    def gradient_by(self, parameters: Floats, gradient: Floats) -> Floats:
        return self.parameters_of(gradient)

    def curvatures(self, parameters: Floats, weight_sums: Floats) -> Floats:
        return np.asarray(weight_sums @ self.basis**2)[:, None]

    def merged(self, places: Integers) -> Self:
        columns = self.columns[np.unique(places, return_index=True)[1]]
        if (columns[places] != self.columns).any():
            raise InputError(
                "Under a `weighting`, objects at a distance of zero share a position, but some of them "
                "differ in `terms`. Leave out the `weighting`, or one of each such pair.",
                field="weighting",
            )
        return replace(self, columns=columns / np.linalg.norm(columns, axis=0))

    def posed(self, coordinates: Floats) -> Floats:
        return in_standard_pose(coordinates)

    def summary(self, coordinates: Floats) -> ConstraintFit:
        return ConstraintFit(
            columns=self.names, coefficients=self._factors(coordinates) / self.lengths[:, None]
        )

    def _factors(self, coordinates: Floats) -> Floats:
        return np.asarray(np.linalg.lstsq(self.columns, coordinates)[0])


@dataclass(frozen=True)
class Diagonal(Linear):
    """C is diagonal, so each axis is a multiple of one column. The parameters are those factors."""

    @cached_property
    def basis(self) -> Floats:
        return self.columns

    def parameters_of(self, coordinates: Floats) -> Floats:
        return np.asarray(np.vecdot(self.columns.T, coordinates.T))[:, None]

    def coordinates_of(self, parameters: Floats) -> Floats:
        return self.columns * parameters.T

    def aligned(self, coordinates: Floats, groups: Integers, resizes: bool) -> Floats:
        coordinates = centred(coordinates)
        return coordinates @ best_rotations(coordinates.T @ self.columns)

    def posed(self, coordinates: Floats) -> Floats:
        """Flip the axes so that each one rises with its variable."""
        return self.coordinates_of(np.abs(self.parameters_of(coordinates)))

    def _factors(self, coordinates: Floats) -> Floats:
        return np.diag(self.parameters_of(coordinates)[:, 0])
