"""Stress against disparities: a rising transform of the dissimilarities, fitted to the map's distances.

The disparities are the weighted least-squares fit to the distances, scaled to keep Σw·δ̂² = Σw·δ².
"""

import math
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels import descent
from proximap.kernels.descent import Work
from proximap.kernels.edges import EdgeWork
from proximap.kernels.transforms import RATIO
from proximap.objectives import curves
from proximap.objectives.on_list import OnList, disparities_in, size_in
from proximap.options import ModelOptions
from proximap.pairs.base import PairSample, Sums
from proximap.pairs.listed import Listed
from proximap.pairs.ordering import by_value
from proximap.pairs.passes import NO_GRADIENT
from proximap.results import FittedTransform
from proximap.runtime.run import Run


class Fitted(NamedTuple):
    """A map's distances and disparities, by pair and in map units."""

    distances: Floats
    disparities: Floats
    size: float = 1.0  # Times this, both are in the unit of the dissimilarities.


@dataclass(frozen=True)
class Transformed(OnList):
    """The base of the transforms. A subclass needs only `regress`, in numpy.

    One that is fitted inside the kernels instead, which is faster, gives its `kind`.
    """

    options: ModelOptions
    resizes: bool = False  # Whether the map may have any size, as when fixed points give it their unit.
    needs_order: ClassVar[bool] = True  # Whether `pairs` are sorted by value.
    parameters: ClassVar[int] = 2

    @classmethod
    def of(cls, pairs: Listed, options: ModelOptions) -> Self:
        return cls(by_value(pairs) if cls.needs_order else pairs, options)

    def regress(self, distances: Floats) -> Floats:
        """Return the transform of `pairs.scaled` that is nearest the distances, by weighted least squares."""
        raise NotImplementedError(f"{type(self).__name__} has neither `regress` nor a `kind`.")

    @property
    def kind(self) -> int:
        """The kernels' code for the transform. With RATIO they take the disparities as given."""
        return RATIO

    def basis_at(self, values: Floats) -> Floats:
        """Return a row for each function of which the transform is a sum with no negative coefficient.

        There are none if it may be any rising curve.
        """
        return np.empty((0, len(values)))

    @classmethod
    def pairs_needed(cls, freedom: int) -> int:
        """Return how many pairs determine a map of `freedom` free coordinates, with one left to check it."""
        return freedom + cls.parameters

    @property
    def tied_at_top(self) -> int:
        """The number of pairs, last in order, that share the largest value and yet may differ on the map."""
        return 0

    def curve(self, disparities: Floats) -> FittedTransform:
        """Return the transform as a result stores it, from the pairs' disparities in the input's units."""
        return curves.through(self.pairs.values, disparities)

    @staticmethod
    def disparity_range(curve: FittedTransform, values: Floats) -> tuple[Floats, Floats]:
        """Return the lowest and highest disparity that `curve` gives each new value.

        The two are one array unless a value joins a tie.
        """
        return curves.interpolated(curve, values)

    @property
    def steps_per_fit(self) -> int | None:
        return 10 if self.kind == RATIO else None

    def work(self, points: Reals) -> EdgeWork:
        work = self.pairs.work(points)._replace(resized=np.ones(int(self.resizes)))
        return work._replace(fit=work.fit._replace(kind=self.kind, disparities=np.empty(self.known)))

    def evaluate(self, work: Work, points: Reals, gradient: Reals) -> float:
        if self.kind == RATIO:
            assert isinstance(work, EdgeWork)
            descent.evaluate(work, points, NO_GRADIENT, 0)
            fitted = self.regress(work.fit.distances)
            squares = float(self.pairs.weigh(fitted) @ fitted)
            work.fit.disparities[:] = (
                fitted * math.sqrt(self.norm / squares) if squares else self.pairs.scaled
            )
        return descent.evaluate(work, points, gradient, 0)

    def fit(self, points: Floats, run: Run | None = None) -> Fitted:
        """Return a map's distances and disparities, scaled so that Σw·δ̂² = Σw·δ² unless the map `resizes`."""
        # A finished map is measured several times over, so the last fit is kept. Callers must not change it.
        if (found := self._last_fit.get(key := points.tobytes())) is None:
            self._last_fit.clear()
            found = self._last_fit[key] = self.fit_in(self.work(points), points, run)
        return found

    def fit_in(self, work: EdgeWork, points: Floats, run: Run | None) -> Fitted:
        """Return a map's distances and disparities as `fit` does, valid only until `work` is used again."""
        with self.helped(work, points, run) if run else nullcontext():
            self.evaluate(work, points, NO_GRADIENT)
        return Fitted(work.fit.distances, disparities_in(work), size_in(work))

    @cached_property
    def _last_fit(self) -> dict[bytes, Fitted]:
        return {}

    def merged(self, places: Integers) -> Self:
        """Return the objective in which objects that share a position are one.

        Every pair stays, as each has its own value.
        """
        pairs, ends = self.pairs, places.astype(np.uint32)
        size = int(places.max()) + 1
        return replace(
            self, pairs=replace(pairs, size=size, first=ends[pairs.first], second=ends[pairs.second])
        )

    @property
    def length(self) -> float:
        return self.pairs.length

    @property
    def stress_unit(self) -> float:
        return self.pairs.stress_unit

    @property
    def sampled_pairs(self) -> None:
        return None

    def measure(self, points: Floats, run: Run) -> Sums:
        distances, disparities, size = self.fit(points, run)
        if self.resizes:
            distances, disparities = distances * size, disparities * size
        return self.pairs.sums_of(distances, disparities)

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        return self.pairs.sample_with(self.fit(points, run).disparities * self.length, count)
