"""Mirror images of a map whose fixed points lie nearly in a line or plane."""

from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.orientation import centred
from proximap.pairs.base import PairSet
from proximap.pairs.graph import components, scatters_of

FLAT, ROUGHLY_FLAT = 0.1, 0.5  # How thick a layer of fixed points may be, beside the whole map.
RESIDUALS = 10  # Noise alone can favour one of two maps by so many squared residuals.
MOST_DIMENSIONS = 3  # Above so many, no plane is fitted to each object's own partners.


class Planes(NamedTuple):
    """For each of several sets of points, the line or plane that fits it best."""

    centres: Floats
    axes: Floats  # Each set's principal axes as columns, the plane's normal first.
    variances: Floats  # Of the points along each of those.

    @classmethod
    def through(cls, positions: Floats, counts: Integers) -> Self:
        """Fit a plane to each run of `counts` rows."""
        if len(counts) == 1:  # It may be a whole large map, and this way takes no matrix for each point.
            offsets = centred(positions)
            return cls.of(positions.mean(axis=0)[None], (offsets.T @ offsets)[None] / len(positions))
        centres, _, scatters = scatters_of(positions - positions[0], counts)
        return cls.of(centres + positions[0], scatters / counts[:, None, None])

    @classmethod
    def of(cls, centres: Floats, covariances: Floats) -> Self:
        variances, axes = np.linalg.eigh(covariances)
        return cls(centres, axes, variances.clip(0))

    @property
    def lacking(self) -> Integers:
        """The number of dimensions that each set does not span."""
        return np.asarray(self._is_null.sum(axis=1))

    @property
    def radii(self) -> Floats:
        """Each set's root mean square distance from its centre."""
        return np.asarray(np.sqrt(self.variances.sum(axis=1)))

    def taking(self, sets: Integers) -> Self:
        return type(self)(*(part[sets] for part in self))

    def images(self, points: Floats) -> Floats:
        """Mirror each point in its own set's plane, and along any other axis that the set does not span."""
        is_flipped = self._is_null | (np.arange(points.shape[1]) == 0)
        heights = np.vecmat(points - self.centres, self.axes) * is_flipped
        return np.asarray(points - 2 * np.matvec(self.axes, heights))

    @property
    def _is_null(self) -> np.ndarray:
        return np.asarray(self.variances <= 1e-12 * self.variances[:, -1:])


def free_groups(pairs: PairSet, is_fixed: np.ndarray) -> Integers:
    """Number each object's group, as the pairs among free objects connect them. A fixed one is alone."""
    if not pairs.missing:
        return np.where(is_fixed, np.arange(1, pairs.size + 1), 0)
    blocks = (np.array(block[:2]) for block in pairs.edges())
    return components(pairs.size, (tuple(ends[:, ~is_fixed[ends].any(axis=0)]) for ends in blocks))


def has_only_fixed_partners(pairs: PairSet, is_fixed: np.ndarray) -> np.ndarray:
    """Say for each object whether it is free, and all its partners are fixed."""
    groups = free_groups(pairs, is_fixed)
    return np.asarray((np.bincount(groups)[groups] == 1) & ~is_fixed)


def mirrored(coordinates: Floats, is_fixed: np.ndarray) -> Floats | None:
    """Return the map's image in the line or plane of the fixed points, if they lie about in one."""
    if (normal := _normal(coordinates, is_fixed, ROUGHLY_FLAT)) is None:
        return None
    return np.asarray(coordinates - 2 * np.outer(_heights(coordinates, is_fixed, normal) * ~is_fixed, normal))


def mirrored_back(coordinates: Floats, start: Floats, pairs: PairSet, is_fixed: np.ndarray) -> Floats | None:
    """Mirror the groups that crossed a line or plane of fixed points since `start`. None if none did."""
    if (normal := _normal(coordinates, is_fixed, FLAT)) is None:
        return None
    heights = _heights(coordinates, is_fixed, normal) * ~is_fixed
    if not ((agreement := heights * _heights(start, is_fixed, normal)) < 0).any():
        return None
    groups = free_groups(pairs, is_fixed)
    crossed = np.bincount(groups, agreement)[groups] < 0
    return coordinates - 2 * np.outer(heights * crossed, normal) if crossed.any() else None


def _normal(coordinates: Floats, is_fixed: np.ndarray, thickness: float) -> Floats | None:
    """Return the fixed points' normal, unless they lie `thickness` of the map's height off their plane."""
    offsets = centred(coordinates[is_fixed])
    normal: Floats = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    heights = np.abs(_heights(coordinates, is_fixed, normal))
    return normal if heights[is_fixed].max() < thickness * heights.max() else None


def _heights(coordinates: Floats, is_fixed: np.ndarray, normal: Floats) -> Floats:
    return np.asarray((coordinates - coordinates[is_fixed].mean(axis=0)) @ normal)
