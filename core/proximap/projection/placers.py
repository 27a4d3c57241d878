"""The map in map units, and the placing of new objects on a classical map. `descent` serves the others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.orientation import spans
from proximap.pairs.cloud import Cloud
from proximap.projection.fixed_map import FixedMap
from proximap.projection.gower import corrected_squares
from proximap.runtime.run import Run, blocks
from proximap.solvers.placement import gower, nearest_of

# Within this share of a typical δ from a mapped object, a new one is gradually treated as that same object.
SAME_OBJECT = 1e-3
MOST_CANDIDATES = 32  # The most mapped objects at δ = 0 that are compared for one new object.
SAME_PLACE = 1e-4  # Positions this close, in map units, count as one.


@dataclass(frozen=True)
class Frame:
    """A map scaled to a width of 1, and shifted so that a large offset costs no precision."""

    fixed: FixedMap
    used: Integers  # The mapped objects that new ones are compared with.
    length: float  # The map's width.
    spans: bool  # Whether the map fills all its dimensions.

    @classmethod
    def of(cls, fixed: FixedMap, used: Integers | None = None) -> Self:
        length = float(np.ptp(fixed.coordinates, axis=0).max())
        used = np.arange(len(fixed.coordinates)) if used is None else used
        return cls(fixed, used, length if length > 1e-140 else 1.0, spans(fixed.coordinates))

    @cached_property
    def origin(self) -> Floats:
        """The frame's origin: zero for a classical map, as Gower's formula needs, else the first object."""
        return np.asarray(self.fixed.coordinates[0] * (self.fixed.options.method != "classical"))

    @cached_property
    def coordinates(self) -> Floats:
        return self.places_of(self.used)

    @cached_property
    def radius(self) -> float:
        """The root mean square distance from the centroid."""
        return float(np.sqrt(np.ascontiguousarray(self.coordinates.T).var(axis=1).sum()))

    def places_of(self, objects: Integers) -> Floats:
        return np.asarray((self.fixed.coordinates[objects] - self.origin) / self.length)

    def nearest(self, rows: Floats, misfit: Callable[[int, Integers], Floats]) -> Integers:
        """Return each row's nearest mapped object. Of several at zero, take the one of lowest `misfit`.

        Zeros need not mean duplicates: estimates and ratings put distinct objects at zero too.
        """
        nearest = nearest_of(rows)
        at_zero = np.flatnonzero(rows[np.arange(len(rows)), nearest] == 0)
        for row in at_zero[np.count_nonzero(rows[at_zero] == 0, axis=1) > 1]:
            candidates = np.flatnonzero(rows[row] == 0)[:MOST_CANDIDATES]
            if np.ptp(self.coordinates[candidates], axis=0).max() > SAME_PLACE:
                nearest[row] = candidates[misfit(row, candidates).argmin()]
        return nearest


class Placed(NamedTuple):
    """A block of new objects, in map units. The tables have a column for each mapped object that is used."""

    positions: Floats
    stresses: Floats
    disparities: Floats  # Of a pair in a tie, the lowest that it may take.
    errors: Floats  # d − δ̂.
    radii: Floats  # Of the mapped objects that each is compared with.
    is_mirrored: np.ndarray  # Whether a mirror image of the position fits as well.
    is_contested: np.ndarray  # Whether another place does, with another distance set aside.
    is_shut_out: np.ndarray  # Whether a place outside the box fits far better.


# Takes a block of new objects: their dissimilarities in the input's units, their weights, and their rows in
# the batch.
Placer = Callable[[Floats, Floats | None, Integers], Placed]


def gower_placer(frame: Frame) -> Placer:
    """Return the placer for a classical map, which applies Gower's formula."""
    fixed, length = frame.fixed, frame.length
    assert fixed.gower_offset is not None
    offset = fixed.gower_offset / length

    def positions_of(rows: Floats, selves: Integers | None) -> Floats:
        squares = corrected_squares(rows, fixed.options, fixed.additive_constant or 0.0, length)
        if selves is not None:  # An object is not corrected against itself, though it is against a duplicate.
            cells = np.arange(len(rows)), selves
            squares[cells] *= (
                np.minimum(rows[cells] / np.maximum(SAME_OBJECT * rows.mean(axis=1), 1e-300), 1) ** 2
            )
        return offset + gower(squares, frame.coordinates, 0.0, fixed.options.origin)

    def placer(rows: Floats, _: Floats | None, __: Integers) -> Placed:
        def misfit(row: int, selves: Integers) -> Floats:
            return row_distances(positions_of(rows[[row] * len(selves)], selves), frame.coordinates[selves])

        rows = rows / length
        positions = positions_of(rows, frame.nearest(rows, misfit) if fixed.options.correction else None)
        return _placed_at(positions, frame, rows)

    return placer


def principal_axes(frame: Frame, cloud: Cloud, run: Run) -> Floats:
    """Return the axes of a classical map of Euclidean points, as directions among their features."""
    origin, mapped = frame.fixed.options.origin, frame.fixed.coordinates / frame.length
    axes = np.zeros((mapped.shape[1], cloud.points.shape[1]))
    for first, last in blocks(*cloud.points.shape):
        run.report()
        axes += mapped[first:last].T @ (cloud.about(origin, cloud.points[first:last]) / frame.length)
    squares = np.square(mapped).sum(axis=0)
    return np.asarray(axes / np.where(squares, squares, np.inf)[:, None])


def linear_placer(frame: Frame, cloud: Cloud, axes: Floats, points: Floats) -> Placer:
    """Return the placer for a classical map of Euclidean points: a projection on the principal axes.

    For such points that equals Gower's formula.
    """
    first, first_place = cloud.transformed(cloud.points[:1]), frame.fixed.coordinates[0] / frame.length

    def placer(rows: Floats, _: Floats | None, block: Integers) -> Placed:
        offsets = cloud.transformed(points[block])[:, : axes.shape[1]] - first
        positions = first_place + np.einsum("ij,kj->ik", offsets / frame.length, axes)
        return _placed_at(positions, frame, rows / frame.length)

    return placer


def row_distances(first: Floats, second: Floats) -> Floats:
    """Return the distance from each row of `first` to the same row of `second`."""
    return np.asarray(np.linalg.norm(first - second, axis=1))


def _placed_at(positions: Floats, frame: Frame, wanted: Floats) -> Placed:
    """Score positions on a classical map.

    If the map does not span all its axes, an object that misfits lies off it, on either side.
    """
    errors = scipy.spatial.distance.cdist(positions, frame.coordinates)
    errors -= wanted
    stresses = np.einsum("ij,ij->i", errors, errors)
    is_mirrored = (stresses > SAME_PLACE**2 * wanted.shape[1]) & (not frame.spans)
    radii, never = np.full(len(positions), frame.radius), np.zeros(len(positions), bool)
    return Placed(positions, stresses, wanted, errors, radii, is_mirrored, never, never)
