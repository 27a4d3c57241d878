"""Whether a new object's partners lie so nearly in a line or plane that they leave its side open."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.projection.placers import row_distances
from proximap.solvers.sides import MOST_DIMENSIONS, RESIDUALS, Planes

THICKNESSES = 6  # Two places are on opposite sides if they are so many of the plane's thicknesses apart,
NOTABLE = 0.01  # and this share of the partners' radius.


@dataclass(frozen=True)
class Partners:
    """The mapped objects, of which each new one is compared with some."""

    coordinates: Floats

    def planes(self, known: np.ndarray) -> Planes:
        """For each row of `known`, the plane of the objects that it marks."""
        dimensions = self.coordinates.shape[1]
        # The plane of all objects is also the plane of any of them, if they lie in it.
        planes = Planes(*(np.broadcast_to(part, (len(known), *part.shape[1:])) for part in self.whole))
        if dimensions > MOST_DIMENSIONS or not len(gapped := np.flatnonzero(~known.all(axis=1))):
            return planes
        marks = known[gapped].astype(np.float64)
        # Unlike a matrix product, this sums each row in the same order whatever the size of the batch.
        means = np.einsum("ij,kj->ik", marks, self._moments) / marks.sum(axis=1, keepdims=True)
        offsets, products = means[:, :dimensions], means[:, dimensions:].reshape(-1, dimensions, dimensions)
        own = Planes.of(self.whole.centres + offsets, products - offsets[:, :, None] * offsets[:, None])
        planes = Planes(*map(np.array, planes))
        for part, found in zip(planes, own, strict=True):
            part[gapped] = found
        return planes

    @cached_property
    def whole(self) -> Planes:
        """The one plane of all objects."""
        return Planes.through(self.coordinates, np.array([len(self.coordinates)]))

    @cached_property
    def _moments(self) -> Floats:
        """Rows: the objects' offsets from their centroid on each axis, then all products of two of those."""
        offsets = np.ascontiguousarray((self.coordinates - self.whole.centres).T)
        return np.vstack([offsets, *(offsets * axis for axis in offsets)])


def are_apart(planes: Planes, here: Floats, there: Floats) -> np.ndarray:
    """For each object, whether two places are far enough apart to be on opposite sides of its plane."""
    least = np.maximum(THICKNESSES * np.sqrt(planes.variances[:, 0]), NOTABLE * planes.radii)
    return np.asarray(row_distances(here, there) > least)


def fit_alike(first: Floats, second: Floats, spare: Integers) -> np.ndarray:
    """For each object, whether noise alone could make the difference between two of its stresses.

    The noise is known only from the object's own `spare` distances, those beyond its coordinates. The odds
    for one place are then the ratio of the stresses to the power of half their number. With many this is the
    test of a solve: the stresses differ by less than `RESIDUALS` squared residuals.
    """
    return np.asarray(spare * np.abs(np.log(first + 1e-300) - np.log(second + 1e-300)) <= RESIDUALS)
