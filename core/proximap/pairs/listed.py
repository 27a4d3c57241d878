"""Pairs as a list: for data with few known pairs, and for fits of a transform."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from proximap.arrays import Ends, Floats, Integers, Reals
from proximap.kernels.descent import Work, evaluate
from proximap.kernels.edges import EdgeWork
from proximap.kernels.lists import list_pairs, scatter_pairs, sum_by_object
from proximap.kernels.transforms import INTERVAL, PRIMARY, RATIO, Fit
from proximap.kernels.visits import Neighbours
from proximap.pairs.base import Edges, PairSet, Sums, relative_weights
from proximap.pairs.dense import Dense
from proximap.runtime.layout import frozen
from proximap.runtime.run import Run


@dataclass(frozen=True)
class Listed(PairSet):
    size: int
    first: Ends
    second: Ends
    values: Floats  # In the input's units.
    weights: Floats | None
    length: float
    weight: float
    kind: int = RATIO  # The transform that disparities are fitted by.
    penalties: tuple[float, ...] = ()  # For each axis, the factor of a penalty on the pairs' gaps along it.

    @classmethod
    def of(cls, size: int, first: Any, second: Any, values: Floats, weights: Floats | None) -> Self:
        """Distinct pairs in the input's units. `weights` are taken over."""
        weight = 1.0
        if weights is not None:
            weights, weight = relative_weights(weights, weights.min(initial=np.inf))
        length = float(values.max(initial=0)) or 1.0
        return cls(size, first.astype(np.uint32), second.astype(np.uint32), values, weights, length, weight)

    @classmethod
    def listing(cls, pairs: PairSet) -> "Listed":
        if isinstance(pairs, Listed):
            return pairs
        assert isinstance(pairs, Dense)
        first, second = np.empty((2, pairs.known), np.uint32)
        values, room = np.empty(pairs.known), np.empty(pairs.known * pairs.weighted)
        list_pairs(pairs.matrix, first, second, values, room)
        weights = room if pairs.weighted else None
        return cls(pairs.size, first, second, values, weights, pairs.length, pairs.weight)

    def taking(self, chosen: Any) -> Self:
        """Some of the pairs, in the same units."""
        weights = None if self.weights is None else self.weights[chosen]
        return replace(
            self,
            first=self.first[chosen],
            second=self.second[chosen],
            values=self.values[chosen],
            weights=weights,
        )

    def fitted_by(self, kind: int) -> Self:
        return replace(self if kind == INTERVAL else self.taking(np.argsort(self.values)), kind=kind)

    def as_dense(self) -> Dense:
        weights = None if self.weights is None else self.as_square(self.weights, 0.0)
        values = self.as_square(self.values, np.nan)
        return Dense(values, weights, 1 / self.length, self.size, self.known, self.length, self.weight)

    def as_square(self, values: Floats, filler: float) -> Floats:
        square = np.full((self.size, self.size), filler)
        scatter_pairs(self.first, self.second, values, square)
        return square

    @property
    def known(self) -> int:  # type: ignore[override]
        return len(self.values)

    @property
    def unit(self) -> float:  # type: ignore[override]
        return 1 / self.length

    @property
    def weighted(self) -> bool:
        return self.weights is not None

    @cached_property
    def scaled(self) -> Floats:
        return self.values / self.length

    @cached_property
    def norm(self) -> float:
        return float(self.weigh(self.scaled) @ self.scaled)

    @cached_property
    def degrees(self) -> Integers:
        return self.by_object(None).astype(np.int64)

    @cached_property
    def masses(self) -> Floats:
        return self.by_object(self.weights)

    def weigh(self, values: Floats) -> Floats:
        return values if self.weights is None else self.weights * values

    def by_object(self, values: Floats | None) -> Floats:
        """For each object, the sum of `values` over its pairs, or their count."""
        sums = np.zeros(self.size)
        sum_by_object(self.first, self.second, np.empty(0) if values is None else values, sums)
        return sums

    def edges(self) -> Iterator[Edges]:
        yield Edges(self.first.astype(np.int64), self.second.astype(np.int64), self.values, self.weights)

    def rows(self, objects: Integers) -> Floats:
        distinct, repeats = np.unique(objects, return_inverse=True)
        rows, places = np.full((len(distinct), self.size), np.nan), np.full(self.size, -1, np.int32)
        places[distinct] = np.arange(len(distinct))
        for own, partners in ((self.first, self.second), (self.second, self.first)):
            found = np.flatnonzero(places[own] >= 0)
            rows[places[own[found]], partners[found]] = self.values[found] / self.length
        return rows[repeats]

    @cached_property
    def _ties(self) -> Integers:
        if self.kind in (RATIO, INTERVAL):
            return np.empty(0, np.int64)
        return np.flatnonzero(np.diff(self.values, prepend=-np.inf, append=np.inf))

    @property
    def tied_at_top(self) -> int:
        """How many pairs, the last ones, share the largest value and yet may differ on the map."""
        return int(self.known - self._ties[-2]) if self.kind == PRIMARY else 0

    def work(self, points: Reals) -> EdgeWork:
        disparities = self.scaled if self.kind == RATIO else np.empty(self.known)
        weights = np.empty(0) if self.weights is None else self.weights
        pools = min(2 * len(self._ties), self.known)
        room = np.empty((pools, 3)), np.empty((pools, 4), np.int64)
        fit = Fit(self.kind, self.scaled, weights, np.empty(self.known), disparities, self._ties, *room)
        return EdgeWork(self.first, self.second, self.norm, fit, np.array(self.penalties, np.float64))

    def fit(self, points: Floats) -> Fit:
        """The distances of a map, and its disparities."""
        evaluate(work := self.work(points), points, np.empty_like(points))
        return work.fit

    @cached_property
    def _adjacency(self) -> tuple[Integers, Integers]:
        """Object by object, its pairs and its partners in them."""
        order = np.argsort(np.concatenate([self.first, self.second]), kind="stable")
        return order % max(self.known, 1), np.concatenate([self.second, self.first])[order].astype(np.int64)

    @cached_property
    def opposite_entries(self) -> Integers:
        """For each entry of `neighbours`, the one that lists the same pair for the partner."""
        twins, opposite = np.argsort(self._adjacency[0]).reshape(-1, 2), np.empty(2 * self.known, np.int64)
        opposite[twins] = twins[:, ::-1]
        return opposite

    @cached_property
    def _loops(self) -> Integers:
        """The entries that pair an object with itself, as they do once objects have been merged."""
        return np.flatnonzero((self.first == self.second)[self._adjacency[0]])

    def neighbours(self, work: Work | None = None) -> Neighbours:
        pairs, partners = self._adjacency
        values = (work.fit.disparities if isinstance(work, EdgeWork) else self.scaled)[pairs]
        values[self._loops] = np.nan
        weights = np.empty(0) if self.weights is None else self.weights[pairs]
        starts = np.cumsum(self.degrees) - self.degrees
        return Neighbours(frozen(values), frozen(weights), 1.0, starts, self.degrees, partners, True)

    def measure(self, points: Floats, run: Run) -> Sums:
        fit = self.fit(points)
        errors = fit.distances - fit.disparities
        pulls = self.weigh(errors)
        return Sums(self.by_object(pulls * errors), float(pulls @ fit.disparities), self.norm)
