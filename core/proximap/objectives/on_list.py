"""The base of objectives that are computed from a list of pairs."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.kernels import descent
from proximap.kernels.descent import Work
from proximap.kernels.edges import EdgeWork
from proximap.kernels.visits import Neighbours
from proximap.pairs.listed import Listed
from proximap.pairs.passes import NO_GRADIENT
from proximap.runtime.run import Run


@dataclass(frozen=True)
class OnList:
    """An `Objective` over a list of pairs: their ratio stress, unless a subclass changes its `work`."""

    pairs: Listed

    @property
    def size(self) -> int:
        return self.pairs.size

    @property
    def known(self) -> int:
        return self.pairs.known

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.pairs.dtype

    @property
    def norm(self) -> float:
        return self.pairs.norm

    @property
    def weight_sums(self) -> Floats:
        return self.pairs.weight_sums

    @property
    def pass_cost(self) -> float:
        return self.pairs.pass_cost

    @property
    def moves_at_once(self) -> bool:
        return False

    @property
    def steps_per_fit(self) -> int | None:
        return None

    def work(self, points: Reals) -> EdgeWork:
        return self.pairs.work(points)

    def evaluate(self, work: Work, points: Reals, gradient: Reals) -> float:
        return descent.evaluate(work, points, gradient, 0)

    def helped(self, work: Work, points: Reals, run: Run) -> AbstractContextManager[None]:
        return self.pairs.helped(work, points, run)

    def neighbours(self, points: Reals, work: Work | None = None) -> Neighbours:
        if work is None:
            self.evaluate(work := self.work(points), points, NO_GRADIENT)
        assert isinstance(work, EdgeWork)
        return self.pairs.neighbours_with(disparities_in(work))


def size_in(work: Work) -> float:
    """Return the factor by which the last map was resized to be scored."""
    return float(work.resized[0]) if isinstance(work, EdgeWork) and len(work.resized) else 1.0


def disparities_in(work: EdgeWork) -> Floats:
    """Return the disparities of the map that `work` last evaluated, at that map's own size."""
    return work.fit.disparities / size_in(work) if len(work.resized) else work.fit.disparities
