"""The map as the placers see it, and the placers for a classical map. `descent` has the other one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from proximap.arrays import Floats, Integers
from proximap.pairs.cloud import Cloud
from proximap.projection.gower import corrected_squares
from proximap.projection.still_map import StillMap
from proximap.solvers.placement import gower, nearest_of

# Of a typical δ. Nearer than this to a mapped object, a new one counts more and more as that same object.
SAME_OBJECT = 1e-3
MOST_CANDIDATES, SAME_PLACE = 32, 1e-4  # The latter is in map units.


@dataclass(frozen=True)
class Frame:
    """A map in map units, about an origin where precision is kept."""

    still: StillMap
    used: Integers  # The mapped objects that new ones are compared with.

    @cached_property
    def length(self) -> float:
        length = float(np.ptp(self.still.coordinates, axis=0).max())
        return length if length > 1e-140 else 1.0

    @cached_property
    def origin(self) -> Floats:
        """A classical map's own matters. Any other map may lie far from zero."""
        return np.asarray(self.still.coordinates[0] * (self.still.options.method != "classical"))

    @cached_property
    def coordinates(self) -> Floats:
        return self.places_of(self.used)

    def places_of(self, objects: Integers) -> Floats:
        return np.asarray((self.still.coordinates[objects] - self.origin) / self.length)

    def nearest(self, rows: Floats, misfit: Callable[[int, Integers], Floats]) -> Integers:
        """Each row's nearest object. Of several at zero, it is the one with the lowest `misfit` to the row.

        Zeros need not mean duplicates: estimates and ratings put distinct objects at zero too.
        """
        nearest = nearest_of(rows)
        at_zero = np.flatnonzero(rows[np.arange(len(rows)), nearest] == 0)
        for row in at_zero[np.count_nonzero(rows[at_zero] == 0, axis=1) > 1]:
            candidates = np.flatnonzero(rows[row] == 0)[:MOST_CANDIDATES]
            if np.ptp(self.coordinates[candidates], axis=0).max() > SAME_PLACE:
                nearest[row] = candidates[misfit(row, candidates).argmin()]
        return nearest


# Positions and their stress in map units, from a block's dissimilarities as given, its weights and its range.
Placer = Callable[[Floats, Floats | None, slice], tuple[Floats, Floats]]


def gower_placer(frame: Frame) -> Placer:
    still, length = frame.still, frame.length
    assert still.gower_offset is not None
    offset = still.gower_offset / length

    def positions_of(rows: Floats, selves: Integers | None) -> Floats:
        squares = corrected_squares(rows, still.options, still.additive_constant or 0.0, length)
        if selves is not None:  # An object is not corrected against itself, though it is against a duplicate.
            cells = np.arange(len(rows)), selves
            squares[cells] *= (
                np.minimum(rows[cells] / np.maximum(SAME_OBJECT * rows.mean(axis=1), 1e-300), 1) ** 2
            )
        return offset + gower(squares, frame.coordinates, 0.0, still.options.origin)

    def placer(rows: Floats, _: Floats | None, __: slice) -> tuple[Floats, Floats]:
        def misfit(row: int, selves: Integers) -> Floats:
            return apart(positions_of(rows[[row] * len(selves)], selves), frame.coordinates[selves])

        rows = rows / length
        positions = positions_of(rows, frame.nearest(rows, misfit) if still.options.correction else None)
        return positions, _stress_at(positions, frame, rows)

    return placer


def linear_placer(frame: Frame, cloud: Cloud, points: Floats) -> Placer:
    """Gower's formula for Euclidean points is a projection on the principal axes."""
    origin, mapped = frame.still.options.origin, frame.still.coordinates / frame.length
    squares = np.square(mapped).sum(axis=0)
    axes = mapped.T @ (cloud.about(origin, cloud.points) / frame.length)
    axes /= np.where(squares, squares, np.inf)[:, None]

    def placer(rows: Floats, _: Floats | None, block: slice) -> tuple[Floats, Floats]:
        positions = np.einsum("ij,kj->ik", cloud.about(origin, points[block]) / frame.length, axes)
        return positions, _stress_at(positions, frame, rows / frame.length)

    return placer


def apart(first: Floats, second: Floats) -> Floats:
    """The distance between each two rows of the same number."""
    return np.asarray(np.linalg.norm(first - second, axis=1))


def _stress_at(positions: Floats, frame: Frame, wanted: Floats) -> Floats:
    return np.asarray(np.square(cdist(positions, frame.coordinates) - wanted).sum(axis=1))
