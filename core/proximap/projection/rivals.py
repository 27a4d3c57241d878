"""Where to look for a second place that fits a new object, and whether it fits as well as the first."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.sides import MOST_DIMENSIONS, RESIDUALS, Planes
from proximap.projection.placers import row_distances

THICKNESSES = 6  # Two places are on opposite sides if they are so many of the plane's thicknesses apart,
NOTABLE = 0.01  # and this share of the partners' radius.
DISTINCT = 0.1  # Two places that are no mirror images differ if they are this share of that radius apart.
# The angles that are tried about a line. The small ones find the short arcs that a tight box leaves.
TURNS = np.pi * np.array([1, 1 / 2, -1 / 2, 1 / 4, -1 / 4, 1 / 8, -1 / 8, 1 / 16, -1 / 16])


class Leads(NamedTuple):
    """Places from which to look for rivals of some objects' positions. An object may have several."""

    objects: Integers
    places: Floats
    least: Floats  # How far from the position a rival must lie to count as another place.

    def taking(self, chosen: np.ndarray) -> Self:
        return type(self)(self.objects[chosen], self.places[chosen], self.least[chosen])


@dataclass(frozen=True)
class Partners:
    """The mapped objects, of which each new one is compared with some."""

    coordinates: Floats

    def planes(self, known: np.ndarray) -> Planes:
        """Return for each row of `known` the best-fitting plane of the mapped objects that it marks."""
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
        """The plane that fits all mapped objects best."""
        return Planes.through(self.coordinates, np.array([len(self.coordinates)]))

    @cached_property
    def _moments(self) -> Floats:
        """Rows: the objects' offsets from their centroid on each axis, then all products of two of those."""
        offsets = np.ascontiguousarray((self.coordinates - self.whole.centres).T)
        return np.vstack([offsets, *(offsets * axis for axis in offsets)])


def symmetric_leads(planes: Planes, positions: Floats) -> Leads:
    """Return the places that are about as far from each partner as the position is.

    These are its mirror image if the partners lie about in a plane, and a circle if they lie about in a line.
    """
    everyone, thicknesses = np.arange(len(positions)), np.sqrt(planes.variances.cumsum(axis=1))
    least = np.maximum(THICKNESSES * thicknesses[:, 0], NOTABLE * planes.radii)
    found = [Leads(everyone, planes.images(positions), least)]
    if positions.shape[1] > 1:
        least = np.maximum(THICKNESSES * thicknesses[:, 1], DISTINCT * planes.radii)
        offsets = np.vecmat(positions - planes.centres, planes.axes[:, :, :2])
        wide = np.flatnonzero(2 * np.linalg.norm(offsets, axis=1) > least)
        across, offsets = planes.axes[wide, :, :2], offsets[wide]
        outward, sideways = np.matvec(across, offsets), np.matvec(across, offsets[:, ::-1] * [-1, 1])
        for angle in TURNS if len(wide) else ():
            places = positions[wide] + (np.cos(angle) - 1) * outward + np.sin(angle) * sideways
            found.append(Leads(wide, places, least[wide]))
    leads = Leads(*map(np.concatenate, zip(*found, strict=True)))
    is_apart = row_distances(leads.places, positions[leads.objects]) > leads.least
    return leads.taking(is_apart)


def fit_alike(first: Floats, second: Floats, spare: Integers) -> np.ndarray:
    """Say for each object whether noise alone could make the difference between two of its stresses.

    The noise is known only from the object's own `spare` distances, those beyond its coordinates. The odds
    for one place are then the ratio of the stresses to the power of half their number. With many this is the
    test of a solve: the stresses differ by less than `RESIDUALS` squared residuals.
    """
    return np.asarray(spare * np.abs(np.log(first + 1e-300) - np.log(second + 1e-300)) <= RESIDUALS)
