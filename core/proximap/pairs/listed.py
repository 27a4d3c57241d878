"""Pairs as a list: for data with few known pairs, and for fits of a transform."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from proximap.arrays import Ends, Floats, Integers, Reals
from proximap.kernels.descent import Work
from proximap.kernels.edges import EdgeWork
from proximap.kernels.lists import list_pairs, scatter_pairs, sum_by_object
from proximap.kernels.visits import Neighbours
from proximap.pairs.base import Edges, PairSample, PairSet, Sums, assisted, relative_weights
from proximap.pairs.dense import Dense
from proximap.pairs.passes import NO_GRADIENT, ratio_work, scratch_for
from proximap.runtime.layout import frozen
from proximap.runtime.run import MAX_THREADS, Run

SHARED_FROM = 20_000  # Pairs. A pass over fewer is over before a second thread has begun.


@dataclass(frozen=True)
class Listed(PairSet):
    size: int
    first: Ends
    second: Ends
    values: Floats  # In the input's units.
    weights: Floats | None
    length: float
    weight: float
    loss_scale: float = math.inf

    @classmethod
    def of(cls, size: int, first: Any, second: Any, values: Floats, weights: Floats | None) -> Self:
        """Build the list from distinct pairs in the input's units.

        `weights` are kept and changed in place.
        """
        weight = 1.0
        if weights is not None:
            weights, weight = relative_weights(weights, weights.min(initial=np.inf))
        length = float(values.max(initial=0)) or 1.0
        return cls(size, first.astype(np.uint32), second.astype(np.uint32), values, weights, length, weight)

    def taking(self, chosen: Any) -> Self:
        """Return the `chosen` pairs as a new list, in the same units."""
        weights = None if self.weights is None else self.weights[chosen]
        return replace(
            self,
            first=self.first[chosen],
            second=self.second[chosen],
            values=self.values[chosen],
            weights=weights,
        )

    def as_square(self, values: Floats, filler: float) -> Floats:
        square = np.full((self.size, self.size), filler)
        for lower in (True, False):
            scatter_pairs(self.first, self.second, values, lower, square)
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
    def weight_sums(self) -> Floats:
        return self.by_object(self.weights)

    def weigh(self, values: Floats) -> Floats:
        return values if self.weights is None else self.weights * values

    def by_object(self, values: Floats | None) -> Floats:
        """Return for each object the sum of `values` over its pairs, or their count if `values` is None."""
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

    @property
    def pass_cost(self) -> float:
        return 50 * (self.known + 1)

    def work(self, points: Reals) -> EdgeWork:
        # Each part has a gradient of its own, which must cost little beside its pairs.
        parts = MAX_THREADS if self.known > max(SHARED_FROM, 50 * self.size) else 1
        ends, scratch = (self.first, self.second), scratch_for(points, parts)
        return ratio_work(ends, self.scaled, self.weights, self.norm, self.loss_scale, scratch)

    def helped(self, work: Work, points: Reals, run: Run) -> AbstractContextManager[None]:
        assert isinstance(work, EdgeWork)
        if len(work.scratch.stresses) == 1:
            return nullcontext()
        return assisted(work.scratch.board, work, points, run)

    @cached_property
    def _adjacency(self) -> tuple[Integers, Integers]:
        """The index of each object's pairs, and its partner in each, as two arrays sorted by object."""
        owners = np.concatenate([self.first, self.second]).astype(np.min_scalar_type(self.size))
        order = np.argsort(owners, kind="stable")  # On 16-bit integers this is a radix sort.
        return order % max(self.known, 1), np.concatenate([self.second, self.first])[order].astype(np.int64)

    @cached_property
    def opposite_entries(self) -> Integers:
        """For each entry of `neighbours`, the index of the entry that lists the same pair for the partner."""
        twins, opposite = np.argsort(self._adjacency[0]).reshape(-1, 2), np.empty(2 * self.known, np.int64)
        opposite[twins] = twins[:, ::-1]
        return opposite

    @cached_property
    def _loops(self) -> Integers:
        """The entries that pair an object with itself, as they do once objects have been merged."""
        return np.flatnonzero((self.first == self.second)[self._adjacency[0]])

    def neighbours(self, points: Reals | None = None, work: Work | None = None) -> Neighbours:
        return self.neighbours_with(self.scaled)

    def neighbours_with(self, disparities: Floats) -> Neighbours:
        pairs, partners = self._adjacency
        values = disparities[pairs]
        values[self._loops] = np.nan
        weights = np.empty(0) if self.weights is None else self.weights[pairs]
        starts = np.cumsum(self.degrees) - self.degrees
        found = Neighbours(frozen(values), frozen(weights), 1.0, starts, self.degrees, partners, True)
        return found._replace(loss_scale=self.loss_scale)

    def measure(self, points: Floats, run: Run) -> Sums:
        self.evaluate(work := self.work(points), points, NO_GRADIENT)
        return self.sums_of(work.fit.distances, self.scaled)

    def sums_of(self, distances: Floats, disparities: Floats) -> Sums:
        errors = distances - disparities
        pulls = self.weigh(errors)
        return Sums(self.by_object(pulls * errors), float(pulls @ disparities), self.norm)

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        return self.sample_with(self.values, count)

    def sample_with(self, disparities: Floats, count: int) -> PairSample:
        chosen = np.random.default_rng(0).choice(self.known, min(self.known, count), replace=False)
        return PairSample(self.first[chosen], self.second[chosen], self.values[chosen], disparities[chosen])


def pair_keys(first: Integers | Ends, second: Integers | Ends, size: int) -> Integers:
    """Return one integer for each pair, the same either way round.

    `divmod` by `size` gives the pair's higher and lower index back.
    """
    return np.maximum(first, second).astype(np.int64, copy=False) * size + np.minimum(first, second)


def as_listed(pairs: PairSet) -> Listed:
    if isinstance(pairs, Listed):
        return pairs
    dense, (first, second) = as_dense(pairs), np.empty((2, pairs.known), np.uint32)
    values, stored = np.empty(pairs.known), np.empty(0 if dense.weights is None else pairs.known)
    list_pairs(dense.matrix, first, second, values, stored)
    weights = dense.with_falloff(None if dense.weights is None else stored, values)
    return Listed(pairs.size, first, second, values, weights, pairs.length, pairs.weight, pairs.loss_scale)


def as_dense(pairs: PairSet) -> Dense:
    if isinstance(pairs, Dense):
        return pairs
    assert isinstance(pairs, Listed)
    weights = None if pairs.weights is None else pairs.as_square(pairs.weights, 0.0)
    values = pairs.as_square(pairs.values, np.nan)
    dense = Dense(values, weights, 1 / pairs.length, pairs.size, pairs.known, pairs.length, pairs.weight)
    return replace(dense, loss_scale=pairs.loss_scale)


def in_best_form(pairs: PairSet) -> PairSet:
    """Return the pairs as a list if few are known, and otherwise as a matrix."""
    return as_listed(pairs) if pairs.is_sparse else as_dense(pairs)
