"""Fixed points: objects whose positions are given and do not move.

Stress is minimised over the free objects, and still counts the pairs among the fixed ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.base import Constraint
from proximap.constraints.sides import mirrored
from proximap.orientation import best_rotations
from proximap.pairs.base import PairSet
from proximap.pairs.farthest import farthest_first
from proximap.pairs.listed import Listed, as_listed, in_best_form, pair_keys

BASES = 12  # Each fixed object is linked to so many others, beyond the dimensions.
LONG = 15  # A link that is over so many times the typical dissimilarity weighs less.


@dataclass(frozen=True)
class Fixed(Constraint):
    size: int  # Of the whole map.
    objects: Integers
    positions: Floats
    only_holds: ClassVar[bool] = True

    @classmethod
    def of(cls, rows: Floats) -> Self | None:
        """Build the constraint from a row for each object, NaN where it is free.

        Return None if all are free.
        """
        objects = np.flatnonzero(~np.isnan(rows[:, 0]))
        return cls(len(rows), objects, rows[objects]) if len(objects) else None

    @cached_property
    def mask(self) -> np.ndarray:
        mask = np.zeros(self.size, bool)
        mask[self.objects] = True
        return mask

    @cached_property
    def free(self) -> Integers:
        return np.flatnonzero(~self.mask)

    @property
    def sets_unit(self) -> bool:
        """Whether the positions give the map its size."""
        return bool((self.positions != self.positions[0]).any())

    def rows(self) -> Floats:
        """Return the fixed positions as a row for each object, with NaN for a free object."""
        rows = np.full((self.size, self.positions.shape[1]), np.nan)
        rows[self.objects] = self.positions
        return rows

    def among(self, objects: Integers) -> Self | None:
        """Return the constraint on a map of only these objects, or None if they are all free."""
        if not len(held := self.mask[objects].nonzero()[0]):
            return None
        positions = self.positions[self.objects.searchsorted(objects[held])]
        return replace(self, size=len(objects), objects=held, positions=positions)

    @property
    def held(self) -> np.ndarray:
        return self.mask

    @property
    def moves_singly(self) -> bool:
        return True

    def parameters_of(self, coordinates: Floats) -> Floats:
        return coordinates[self.free]

    def coordinates_of(self, parameters: Floats) -> Floats:
        coordinates = np.empty((self.size, self.positions.shape[1]))
        coordinates[self.objects], coordinates[self.free] = self.positions, parameters
        return coordinates

    def gradient_by(self, parameters: Floats, gradient: Floats) -> Floats:
        return gradient[self.free]

    def curvatures(self, parameters: Floats, weight_sums: Floats) -> Floats:
        return weight_sums[self.free, None]

    def aligned(self, coordinates: Floats, groups: Integers, resizes: bool) -> Floats:
        """Turn each group onto its fixed points, which then take their exact places."""
        moved = self.turned(coordinates, groups, resizes)
        moved[self.objects] = self.positions
        return moved

    def turned(self, coordinates: Floats, groups: Integers, resizes: bool) -> Floats:
        """Shift and turn each group so that its fixed points come nearest to their places."""
        own, count, dimensions = groups[self.objects], groups.max() + 1, coordinates.shape[1]

        def sums(values: Floats) -> Floats:
            found = np.zeros((count, *values.shape[1:]))
            np.add.at(found, own, values)
            return found

        members = np.maximum(np.bincount(own, minlength=count), 1)[:, None]
        offsets = coordinates - (sums(coordinates[self.objects]) / members)[groups]
        centres = sums(self.positions) / members
        moving, wanted = offsets[self.objects], self.positions - centres[own]
        # Where the fixed points leave the turn open, the small addition keeps the map as it is.
        products = sums(moving[:, :, None] * wanted[:, None])
        products += (1e-10 * np.abs(products).max(axis=(1, 2), keepdims=True) + 1e-300) * np.eye(dimensions)
        if resizes and moving.any() and wanted.any():
            offsets *= np.linalg.norm(wanted) / np.linalg.norm(moving)
        turns = best_rotations(products)
        moved = centres[groups] + (offsets @ turns[0] if count == 1 else np.vecmat(offsets, turns[groups]))
        return np.asarray(moved)

    def images(self, coordinates: Floats) -> list[Floats]:
        """Return the map's mirror image, if the fixed points lie about in a line or plane."""
        return [] if (image := mirrored(coordinates, self.mask)) is None else [image]

    def in_frame(self, origin: Floats | float, length: float) -> Self:
        return replace(self, positions=(self.positions - origin) / length)

    def merged(self, places: Integers) -> Self:
        objects, leaders = np.unique(places[self.objects], return_index=True)
        return replace(self, size=int(places.max()) + 1, objects=objects, positions=self.positions[leaders])

    def linked(self, pairs: PairSet) -> PairSet:
        """Return `pairs` plus enough distances among the fixed points to hold their shape.

        The positions must be in the map units of `pairs`.
        """
        if pairs.has_short_paths:
            return pairs
        listed, bases = as_listed(pairs), self._bases()
        first, second = np.divmod(np.arange(len(bases) * len(self.objects)), len(bases))
        is_once = ~np.isin(first, bases) | (first > bases[second])
        first, second = first[is_once], bases[second[is_once]]
        lengths = np.linalg.norm(self.positions[first] - self.positions[second], axis=1)
        ends = np.sort([self.objects[first], self.objects[second]], axis=0)
        among = listed.taking(self.mask[listed.first] & self.mask[listed.second])
        new = ~np.isin(
            pair_keys(ends[0], ends[1], self.size), pair_keys(among.first, among.second, self.size)
        )
        longest = LONG * listed.spread or np.inf
        weights = np.maximum(lengths[new] / longest, 1) ** -2.0
        return in_best_form(extended(listed, ends[:, new], lengths[new], weights))

    def _bases(self) -> Integers:
        """Choose some of the positions, each as far as can be from those before it."""
        return farthest_first(
            np.full(len(self.objects), np.inf),
            BASES + self.positions.shape[1],
            lambda base: np.linalg.norm(self.positions - self.positions[base], axis=1),
        )


def free_coordinates(size: int, dimensions: int, fixed: Fixed | None = None) -> int:
    """Count the numbers that a fit chooses, without those that only shift or turn the map."""
    held, dimensions = len(fixed.objects) if fixed else 0, min(dimensions, size - 1)
    loose = max(dimensions - held, 0)
    return (size - held) * dimensions - loose * (loose + 1) // 2


def extended(pairs: Listed, ends: Integers, scaled: Floats, weights: Floats) -> Listed:
    """Return the list with further pairs, in map units. Their `weights` are relative to the typical one."""
    own = pairs.weigh(np.ones(pairs.known))
    is_weighted = pairs.weighted or (weights < 1).any()
    return replace(
        pairs,
        first=np.append(pairs.first, ends[1].astype(np.uint32)),
        second=np.append(pairs.second, ends[0].astype(np.uint32)),
        values=np.append(pairs.values, scaled * pairs.length),
        weights=np.append(own, weights * np.median(own if len(own) else 1)) if is_weighted else None,
    )
