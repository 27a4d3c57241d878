"""Fixed points that lie about in a line or plane, and the side of it that free objects take."""

from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.objectives.fixed import Fixed
from proximap.pairs.base import PairSet
from proximap.pairs.graph import components, scatters_of
from proximap.solvers.orientation import centred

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
        """For runs of `counts` rows."""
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
        """How many dimensions each set does not span."""
        return np.asarray(self._is_null.sum(axis=1))

    @property
    def radii(self) -> Floats:
        """Each set's root mean square distance from its centre."""
        return np.asarray(np.sqrt(self.variances.sum(axis=1)))

    def taking(self, sets: Integers) -> Self:
        return type(self)(*(part[sets] for part in self))

    def images(self, points: Floats) -> Floats:
        """Each point mirrored in its own set's plane, and along any other axis that the set does not span."""
        is_flipped = self._is_null | (np.arange(points.shape[1]) == 0)
        heights = np.vecmat(points - self.centres, self.axes) * is_flipped
        return np.asarray(points - 2 * np.matvec(self.axes, heights))

    @property
    def _is_null(self) -> np.ndarray:
        return np.asarray(self.variances <= 1e-12 * self.variances[:, -1:])


def free_groups(pairs: PairSet, fixed: Fixed) -> Integers:
    """Each object's group, as the pairs among free objects connect them. A fixed one is alone."""
    if not pairs.missing:
        return np.where(fixed.mask, np.arange(1, fixed.size + 1), 0)
    blocks = (np.array(block[:2]) for block in pairs.edges())
    return components(fixed.size, (tuple(ends[:, ~fixed.mask[ends].any(axis=0)]) for ends in blocks))


def has_only_fixed_partners(pairs: PairSet, fixed: Fixed) -> np.ndarray:
    """For each object. It is false for the fixed ones."""
    groups = free_groups(pairs, fixed)
    return np.asarray((np.bincount(groups)[groups] == 1) & ~fixed.mask)


def mirrored(coordinates: Floats, fixed: Fixed) -> Floats | None:
    """The map's image in the line or plane of the fixed points, if they lie about in one."""
    if (normal := _normal(coordinates, fixed, ROUGHLY_FLAT)) is None:
        return None
    return np.asarray(coordinates - 2 * np.outer(_heights(coordinates, fixed, normal) * ~fixed.mask, normal))


def mirrored_back(coordinates: Floats, start: Floats, pairs: PairSet, fixed: Fixed) -> Floats | None:
    """If the fixed points lie in a line or plane that some groups crossed, the map with those mirrored."""
    if (normal := _normal(coordinates, fixed, FLAT)) is None:
        return None
    heights = _heights(coordinates, fixed, normal) * ~fixed.mask
    if not ((agreement := heights * _heights(start, fixed, normal)) < 0).any():
        return None
    groups = free_groups(pairs, fixed)
    crossed = np.bincount(groups, agreement)[groups] < 0
    return coordinates - 2 * np.outer(heights * crossed, normal) if crossed.any() else None


def _normal(coordinates: Floats, fixed: Fixed, thickness: float) -> Floats | None:
    """Of the fixed points' plane, unless they stray from it by `thickness` times as much as any object."""
    offsets = centred(coordinates[fixed.objects])
    normal: Floats = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    heights = np.abs(_heights(coordinates, fixed, normal))
    return normal if heights[fixed.objects].max() < thickness * heights.max() else None


def _heights(coordinates: Floats, fixed: Fixed, normal: Floats) -> Floats:
    return np.asarray((coordinates - coordinates[fixed.objects].mean(axis=0)) @ normal)
