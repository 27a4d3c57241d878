"""Pairs as a square matrix."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Self

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.descent import Work
from proximap.kernels.forces import Falloff
from proximap.kernels.matrix import (
    BOARD_SIZE,
    Matrix,
    MatrixWork,
    pass_for,
)
from proximap.kernels.sums import measure_rows, narrow_rows, sum_rows
from proximap.kernels.visits import Neighbours
from proximap.pairs.base import Edges, PairSample, PairSet, Sums, assisted, relative_weights
from proximap.runtime.layout import aligned_empty, aligned_zeros, frozen, padded
from proximap.runtime.run import MAX_THREADS, Run, blocks

SHARED_FROM = 600  # Objects. A smaller pass is over before a second thread has begun.
CACHED_CELLS = 2000  # The places of so small a sample are kept, as drawing them takes longer than its use.
NO_FALLOFF = Falloff()


@dataclass(frozen=True)
class Dense(PairSet):
    """Pairs as symmetric matrices of values and weights, whose rows may be padded.

    The diagonal is never read.
    """

    values: Reals  # NaN where missing.
    weights: Reals | None
    unit: float
    size: int
    known: int
    length: float
    weight: float = 1.0
    saturation: float = math.inf  # In map units. To the solvers, a value from here on is only a lower bound.
    loss_scale: float = math.inf
    falloff: Falloff = NO_FALLOFF  # A factor on `weights` that follows from `values`.

    @classmethod
    def of(cls, values: Floats, largest: float, known: int, weights: Floats | None = None) -> Self:
        """Build the pairs from a square in the input's units.

        `weights` are kept and changed in place, and may be NaN where `values` are.
        """
        weight, length = 1.0, largest or 1.0
        if weights is not None:
            lowest = np.inf
            for first, last in blocks(len(values), len(values)):
                block = weights[first:last]
                np.putmask(block, np.isnan(values[first:last]), 0)
                lowest = min(lowest, block.min(where=block > 0, initial=np.inf))
            weights, weight = relative_weights(weights, lowest)
        return cls(values, weights, 1 / length, len(values), known, length, weight)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def weighted(self) -> bool:
        return self.weights is not None or bool(self.falloff.power)

    @property
    def pass_cost(self) -> float:
        return self.size**2 / 2 + 1

    @property
    def moves_at_once(self) -> bool:
        return self.size >= SHARED_FROM

    @cached_property
    def matrix(self) -> Matrix:
        weights = np.empty((0, 0), self.dtype) if self.weights is None else self.weights
        # Its types are always the same, since its pass is called by its address.
        arrays = frozen(np.ascontiguousarray(self.values)), frozen(np.ascontiguousarray(weights))
        scales = float(self.unit), float(self.saturation), float(self.loss_scale)
        return Matrix(*arrays, *scales, int(self.size), Falloff(int(self.falloff[0]), float(self.falloff[1])))

    @cached_property
    def row_sums(self) -> Floats:
        """Each object's count of pairs, Σw and Σw·δ², as three rows."""
        sums = np.empty((3, self.size))
        sum_rows(self.matrix, sums)
        return sums

    @cached_property
    def norm(self) -> float:
        return float(self.row_sums[2].sum() / 2)

    @cached_property
    def degrees(self) -> Integers:
        return self.row_sums[0].astype(np.int64) if self.missing else np.full(self.size, self.size - 1)

    @cached_property
    def weight_sums(self) -> Floats:
        return self.row_sums[1] if self.weighted else self.degrees.astype(np.float64)

    def square(self) -> Floats:
        """Return a copy of the matrix in map units, with a diagonal of zeros."""
        square = self.values[: self.size, : self.size] * np.float64(self.unit)
        np.fill_diagonal(square, 0)
        return square

    def edges(self) -> Iterator[Edges]:
        for top, bottom in blocks(self.size, self.size):
            known = np.tri(bottom - top, bottom, top - 1, bool) & ~np.isnan(self.values[top:bottom, :bottom])
            rows, columns = np.nonzero(known)
            values = self.values[top:bottom, :bottom][known]
            weights = None if self.weights is None else self.weights[top:bottom, :bottom][known]
            yield Edges(rows + top, columns, values, self.with_falloff(weights, values))

    def with_falloff(self, weights: Reals | None, values: Reals) -> Reals | None:
        """Return some pairs' full weights: their `weights` times the `falloff` factor of their `values`."""
        power, floor = self.falloff
        if not power:
            return weights
        factors: Reals = (floor / np.maximum(values * np.float64(self.unit), floor)) ** power
        return factors if weights is None else factors * weights

    def smallest(self) -> float:
        """Return the smallest known value, in the unit of `values`."""
        least = math.inf
        for top, bottom in blocks(self.size, 1, 128):
            corner = self.values[top:bottom, top:bottom][np.tri(bottom - top, k=-1, dtype=bool)]
            for part in (self.values[top:bottom, :top], corner):
                least = np.fmin.reduce(part, axis=None, initial=least)
        return float(least)

    def rows(self, objects: Integers) -> Floats:
        rows = self.values[objects, : self.size] * np.float64(self.unit)
        rows[np.arange(len(objects)), objects] = np.nan
        return np.asarray(rows)

    def narrowed(self, run: Run) -> Self:
        """Return the pairs as float32 in map units, with rows that start on cache lines.

        Passes over that form are three times as fast.
        """
        if self.dtype == np.float32:
            return self

        def narrow(source: Reals, factor: float) -> Reals:
            out = aligned_empty((self.size, padded(self.size)), np.float32)
            run.map(lambda rows: narrow_rows(source, factor, *rows, out), blocks(self.size, self.size))
            return out

        weights = None if self.weights is None else narrow(self.matrix.weights, 1.0)
        return replace(self, values=narrow(self.matrix.values, self.unit), weights=weights, unit=1.0)

    def work(self, points: Reals) -> MatrixWork:
        parts = MAX_THREADS if self.size >= SHARED_FROM else 1
        gradients = aligned_zeros((parts, *points.shape), self.dtype)
        room = self.matrix, gradients, np.empty(parts), np.zeros(BOARD_SIZE, np.int64)
        arguments = MatrixWork(*room, 0), gradients[0], gradients[0], 0
        return MatrixWork(*room, pass_for(self.matrix, len(points)).address(self.dtype, *arguments))

    def helped(self, work: Work, points: Reals, run: Run) -> AbstractContextManager[None]:
        assert isinstance(work, MatrixWork)
        return assisted(work.board, work, points, run) if self.moves_at_once else nullcontext()

    def neighbours(self, points: Reals | None = None, work: Work | None = None) -> Neighbours:
        rows = rows_as_neighbours(self.matrix.values, self.matrix.weights, self.unit, self.size, on_map=True)
        return rows._replace(saturation=self.saturation, loss_scale=self.loss_scale, falloff=self.falloff)

    def measure(self, points: Floats, run: Run) -> Sums:
        def measure_band(rows: tuple[int, int]) -> Sums:
            shares = np.zeros(points.shape[1])
            return Sums(shares, *measure_rows(self.matrix, points, *rows, shares))

        shares, cross, norm = map(sum, zip(*run.map(measure_band, self.bands()), strict=True))
        return Sums(np.asarray(shares)[: self.size], cross, norm)

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        total = self.known + self.missing
        wanted = math.ceil(1.2 * count * total / max(self.known, 1))
        rows, columns = (
            _random_cells(total, min(total, wanted))
            if wanted > CACHED_CELLS
            else _cached_cells(total, min(total, wanted))
        )
        values = self.values[rows, columns]
        known = np.flatnonzero(~np.isnan(values))[:count] if self.missing else slice(count)
        return PairSample(rows[known], columns[known], values[known], values[known])

    def bands(self) -> list[tuple[int, int]]:
        """Split the rows into ranges with equal shares of the lower triangle, at multiples of four."""
        count = MAX_THREADS if self.size >= SHARED_FROM else 1
        cuts = [4 * int(self.size * math.sqrt(band / count) / 4) for band in range(count)]
        return list(pairwise([*cuts, self.size]))


def _random_cells(total: int, count: int) -> tuple[Integers, Integers]:
    """Return the rows and columns of `count` of a lower triangle's `total` cells, the same each time."""
    places = np.random.default_rng(0).choice(total, count, replace=False)
    rows = ((1 + np.sqrt(1 + 8 * places)) / 2).astype(np.int64)
    columns = places - rows * (rows - 1) // 2
    rows.flags.writeable = columns.flags.writeable = False
    return rows, columns


_cached_cells = lru_cache(maxsize=64)(_random_cells)


def rows_as_neighbours(
    values: Reals, weights: Reals | None, unit: float, count: int, *, on_map: bool
) -> Neighbours:
    """Wrap a matrix as `Neighbours`, pairing each row with the first `count` objects of a map."""
    flat_weights = np.empty(0, values.dtype) if weights is None else weights.reshape(-1)
    starts, counts = np.arange(len(values)) * values.shape[1], np.full(len(values), count)
    no_partners = np.empty(0, np.int64)
    return Neighbours(
        frozen(values.reshape(-1)), frozen(flat_weights), unit, starts, counts, no_partners, on_map
    )
