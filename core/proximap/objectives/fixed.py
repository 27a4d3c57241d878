"""Objects whose positions are given, and stay."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.pairs.base import PairSet
from proximap.pairs.farthest import farthest_first
from proximap.pairs.listed import Listed, as_listed, in_best_form, pair_keys

BASES = 12  # Each fixed object is linked to so many others, beyond the dimensions.
LONG = 15  # A link that is over so many times the typical dissimilarity weighs less.


@dataclass(frozen=True)
class Fixed:
    size: int  # Of the whole map.
    objects: Integers
    positions: Floats

    @classmethod
    def of(cls, rows: Floats) -> Self | None:
        """From a row for each object, NaN where it is free."""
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
        rows = np.full((self.size, self.positions.shape[1]), np.nan)
        rows[self.objects] = self.positions
        return rows

    def pin(self, points: Reals) -> None:
        """Put the objects in their places, on a map in the kernels' layout."""
        points[:, self.objects] = self.positions.T

    def merged(self, places: Integers) -> Self:
        """For one object at each place."""
        objects, leaders = np.unique(places[self.objects], return_index=True)
        return replace(self, size=int(places.max()) + 1, objects=objects, positions=self.positions[leaders])

    def linked(self, pairs: PairSet) -> PairSet:
        """`pairs`, in whose map units the positions are, and enough distances to hold their shape."""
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
        """Some of the positions, each as far as can be from those before it."""
        return farthest_first(
            np.full(len(self.objects), np.inf),
            BASES + self.positions.shape[1],
            lambda base: np.linalg.norm(self.positions - self.positions[base], axis=1),
        )


def free_coordinates(size: int, dimensions: int, fixed: Fixed | None = None) -> int:
    """How many numbers a fit chooses, without those that only shift or turn the map."""
    held, dimensions = len(fixed.objects) if fixed else 0, min(dimensions, size - 1)
    loose = max(dimensions - held, 0)
    return (size - held) * dimensions - loose * (loose + 1) // 2


def extended(pairs: Listed, ends: Integers, scaled: Floats, weights: Floats) -> Listed:
    """`weights` are relative to the typical one."""
    own = pairs.weigh(np.ones(pairs.known))
    is_weighted = pairs.weighted or (weights < 1).any()
    return replace(
        pairs,
        first=np.append(pairs.first, ends[1].astype(np.uint32)),
        second=np.append(pairs.second, ends[0].astype(np.uint32)),
        values=np.append(pairs.values, scaled * pairs.length),
        weights=np.append(own, weights * np.median(own if len(own) else 1)) if is_weighted else None,
    )
