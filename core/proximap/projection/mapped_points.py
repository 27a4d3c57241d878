"""A map of points, made ready for new points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.inputs.problem import Problem
from proximap.inputs.tasks import sample_of
from proximap.pairs.cloud import Cloud
from proximap.pairs.metrics import Block
from proximap.projection.columns import folded
from proximap.projection.derived import KeptPairs
from proximap.projection.fixed_map import FixedMap
from proximap.projection.near_copies import NearCopies
from proximap.projection.placers import Frame, principal_axes
from proximap.runtime.run import Run, blocks
from proximap.solvers import landmarks


@dataclass(frozen=True)
class MappedPoints:
    """Everything a projection needs that takes a pass over the mapped points.

    With this, a new point costs the same on a map of any size, unless its neighbours or paths have to be
    found. It consists of dataclasses, arrays and plain values, so that a service can store it.
    """

    frame: Frame
    cloud: Cloud
    features: list[str] | None
    columns: Reals  # The objects that `frame` uses, as `cloud.between` takes them.
    kept: KeptPairs | None = None
    # The rest is set only if the objects that `frame` uses are landmarks.
    weights: Floats | None = None
    axes: Floats | None = None  # Of a classical map.
    near_copies: NearCopies | None = None  # Of any other map.

    @classmethod
    def of(cls, fixed: FixedMap, source: Problem, run: Run, *, use_all: bool) -> Self:
        cloud, fixed = source.cloud, replace(fixed, labels=None)
        assert cloud is not None
        if use_all or fixed.options.derives_pairs or fixed.options.keep_neighbours or not sample_of(source):
            columns = cloud.features(cloud.points)
            return cls(Frame.of(fixed), cloud, source.features, columns, KeptPairs.of(source, run))
        used, weights = landmarks.choose(cloud, fixed.options.seed, run)
        frame = Frame.of(fixed, used)
        mapped = cls(frame, cloud, source.features, cloud.features(cloud.points[used]), weights=weights)
        if fixed.options.method == "classical":
            return replace(mapped, axes=principal_axes(frame, cloud, run))
        return replace(mapped, near_copies=NearCopies.of(cloud, run))

    def distances_of(self, points: Floats) -> Callable[[slice], Floats]:
        """Return a function from a slice of the new points to their distances to the objects of `frame`."""
        columns = Block(self._widened(self.columns, points))
        # Gower's formula for a classical map needs a value for every pair.
        between = partial(self.cloud.between, gaps=self.frame.fixed.options.method != "classical")

        def distances(block: slice) -> Floats:
            new = points[block]  # A few at a time, since rarefied rows grow by their number of draws.
            parts = (new[slice(*part)] for part in blocks(len(new), self.cloud.row_cells, 4e6))
            return np.vstack([between(Block(self._rows(part), separate=True), columns) for part in parts])

        return distances

    def copies_of(self, points: Floats, block: Integers) -> tuple[Integers, Floats]:
        """Return a nearby mapped point for each of a block of the new points, and the distance to it."""
        assert self.near_copies is not None
        cloud, rows = self.cloud, self._rows(points[block])
        found = np.array([self.near_copies.find(row) for row in cloud.sketch(rows)])
        columns = self._widened(cloud.features(cloud.points[found]), points)
        distances = [
            cloud.between(row[None], column[None]) for row, column in zip(rows, columns, strict=True)
        ]
        return found, np.ravel(distances)

    def _rows(self, points: Floats) -> Reals:
        rows, width = self.cloud.features(points), self.cloud.points.shape[1]
        return rows if points.shape[1] == width else folded(rows, width, self.cloud.options)

    def _widened(self, columns: Reals, points: Floats) -> Reals:
        """Append a zero column to mapped points, if the new points have features that the map lacks."""
        if points.shape[1] == self.cloud.points.shape[1]:
            return columns
        return np.pad(columns, [(0, 0)] * (columns.ndim - 1) + [(0, 1)])
