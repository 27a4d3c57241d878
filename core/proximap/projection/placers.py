"""How a new object is placed, by the way that its map was made."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from proximap.arrays import Floats, Integers
from proximap.cloud import Cloud
from proximap.methods.placement import gower
from proximap.projection.gower import corrected_squares
from proximap.projection.still_map import StillMap

# A corrected classical map takes a new object this near to a mapped one, over its mean δ, for that one.
SAME_OBJECT = 1e-3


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


# Positions and their stress in map units, from a block's dissimilarities as given, its weights and its range.
Placer = Callable[[Floats, Floats | None, slice], tuple[Floats, Floats]]


def gower_placer(frame: Frame) -> Placer:
    still, length = frame.still, frame.length
    assert still.gower_offset is not None
    offset = still.gower_offset / length

    def placer(rows: Floats, _: Floats | None, __: slice) -> tuple[Floats, Floats]:
        rows = rows / length
        squares = corrected_squares(rows, still.options, still.additive_constant or 0.0, length)
        if still.options.correction:
            # An object is not corrected against itself, though it is against its duplicates.
            nearest = np.arange(len(rows)), rows.argmin(axis=1)
            apart = np.minimum(rows[nearest] / np.maximum(SAME_OBJECT * rows.mean(axis=1), 1e-300), 1)
            squares[nearest] *= apart**2
        positions = offset + gower(squares, frame.coordinates, 0.0, still.options.origin)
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


def _stress_at(positions: Floats, frame: Frame, wanted: Floats) -> Floats:
    return np.asarray(np.square(cdist(positions, frame.coordinates) - wanted).sum(axis=1))
