"""Rows of features, and the distances between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.kernels.checks import euclidean_rows
from proximap.options import ReadingOptions
from proximap.pairs.dense import Dense
from proximap.pairs.preprocessing import Preprocessing
from proximap.runtime.layout import by_axis, frozen
from proximap.runtime.run import Run, blocks

ANGLES = ("cosine", "correlation")
LENGTHS = ("euclidean", "manhattan", "chebyshev", "minkowski")


@dataclass(frozen=True)
class Cloud:
    points: Floats  # As given, before `preprocess`.
    options: ReadingOptions
    preprocessing: Preprocessing
    centre: Floats | None = None  # With `deviations`, standardizes the columns.
    deviations: Floats | None = None
    shrink: float = 1.0  # A power of two, which keeps powers finite and ties exact.

    @classmethod
    def of(cls, points: Floats, options: ReadingOptions) -> Self:
        cloud = cls(points, options, Preprocessing.fitted(points, options.preprocess))
        if options.standardize:
            ranges = cloud._column_ranges()
            ranges[ranges == 0] = np.inf
            centre = np.sum([rows.sum(axis=0) for rows in cloud._in_blocks()], axis=0) / cloud.size
            squares = sum((((rows - centre) / ranges) ** 2).sum(axis=0) for rows in cloud._in_blocks())
            deviations = ranges * np.sqrt(np.where(squares, squares, 1) / max(len(points) - 1, 1))
            cloud = replace(cloud, centre=centre, deviations=deviations)
        elif options.metric in LENGTHS:
            exponent = max(math.frexp(cloud._column_ranges().max())[1], -500)
            cloud = replace(cloud, shrink=2.0 ** (9 - exponent))
        return cloud

    def _in_blocks(self) -> Iterator[Floats]:
        return (self.transformed(self.points[first:last]) for first, last in blocks(*self.points.shape))

    def _column_ranges(self) -> Floats:
        ends = [end for rows in self._in_blocks() for end in (rows.min(axis=0), rows.max(axis=0))]
        return np.asarray(np.ptp(ends, axis=0))

    @property
    def size(self) -> int:
        return len(self.points)

    @property
    def pair_cost(self) -> int:
        """Of one distance, in multiplications. A power takes about thirty."""
        return int(self.points.shape[1]) * (30 if self.options.metric == "minkowski" else 1)

    def features(self, points: Floats) -> Floats:
        """Rows as `between` takes them."""
        rows = self.transformed(points) * self.shrink
        if self.options.metric == "jaccard":
            return rows != 0  # type: ignore[no-any-return]
        if self.options.metric in ANGLES:
            rows /= np.abs(rows).max(axis=1, keepdims=True)
            if self.options.metric == "correlation":
                rows -= rows.mean(axis=1, keepdims=True)
            rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows

    def between(self, rows: Floats, columns: Floats) -> Floats:
        """Distances from each row of features to each of `columns`, in the input's units."""
        metric = self.options.metric
        if metric in ("euclidean", *ANGLES):
            transposed = by_axis(columns)
            euclidean_rows(frozen(rows), transposed, out := np.empty((len(rows), transposed.shape[1])))
            distances = out[:, : len(columns)]
            return distances / self.shrink if metric == "euclidean" else distances * distances / 2
        named: dict[str, Any] = {"metric": "cityblock" if metric == "manhattan" else metric}
        if metric == "minkowski":
            named["p"] = self.options.p or 2
        distances = cdist(rows, columns, **named)
        if metric == "braycurtis":
            np.putmask(distances, np.isnan(distances), 0)  # Two empty samples are alike.
        if not np.isfinite(distances.max()):
            raise InputError(f"Two rows of `points` have no finite {metric} distance.", field="points")
        return np.asarray(distances / self.shrink)

    def square(self, chosen: Any, run: Run) -> tuple[Floats, float]:
        """The distances among the chosen objects, and the largest of them."""
        rows = self.features(self.points[chosen])
        bands = blocks(len(rows), 1, np.clip(math.sqrt(1e8 / self.pair_cost), 8, 256))
        values = np.empty((len(rows), len(rows)))

        def fill(corner: tuple[slice, slice]) -> float:
            run.require_time()
            values[corner] = tile = self.between(rows[corner[0]], rows[corner[1]])
            values[corner[::-1]] = tile.T
            return float(tile.max())

        corners = [(slice(*a), slice(*b)) for index, a in enumerate(bands) for b in bands[: index + 1]]
        return values, max(run.map(fill, corners, counts=True))

    def dense(self, chosen: Any, run: Run, weights: Floats | None = None) -> Dense:
        values, largest = self.square(chosen, run)
        return Dense.of(values, largest, len(values) * (len(values) - 1) // 2, weights)

    def about(self, origin: int | None, points: Floats) -> Floats:
        """`points` in the Euclidean space of the cloud, about its centroid or one of its objects."""
        rows = self.transformed(points) - self.transformed(self.points[origin or 0])
        if origin is None:
            rows -= self._centroid
        return rows

    @cached_property
    def _centroid(self) -> Floats:
        """Measured from the first object, so that a far-off origin costs no digits."""
        sums = [
            self.about(0, self.points[top:bottom]).sum(axis=0) for top, bottom in blocks(*self.points.shape)
        ]
        return np.asarray(np.sum(sums, axis=0) / self.size)

    @cached_property
    def extent(self) -> float:
        """Roughly the largest distance: that of the farthest object from the first."""
        first = self.features(self.points[:1])
        parts = (self.points[top:bottom] for top, bottom in blocks(*self.points.shape))
        return max(float(self.between(self.features(part), first).max()) for part in parts) or 1.0

    def transformed(self, points: Floats) -> Floats:
        """Rows after `preprocess` and then `standardize`, both by the statistics of the cloud's own."""
        points = self.preprocessing(points)
        if self.centre is None or self.deviations is None:
            return points
        return (points - self.centre) / self.deviations
