"""δ̂ is any rising function of δ: Kruskal's (1964) non-metric scaling, by monotone regression."""

from functools import cached_property

import numpy as np

from proximap.arrays import Integers, Reals
from proximap.kernels.edges import EdgeWork
from proximap.kernels.transforms import BY_TIES, PRIMARY, room_for_pools
from proximap.objectives.transformed import Transformed


class Ordinal(Transformed):
    @property
    def kind(self) -> int:
        return BY_TIES[self.options.ties]

    @classmethod
    def pairs_needed(cls, freedom: int) -> int:
        """Return how many pairs determine an ordinal map of `freedom` free coordinates.

        An order says less than values do. The usual rule is twice as many pairs as parameters.
        """
        return 2 * freedom - 1

    @property
    def tied_at_top(self) -> int:
        return int(self.known - self._ties[-2]) if self.kind == PRIMARY else 0

    def work(self, points: Reals) -> EdgeWork:
        work = super().work(points)
        pools, spans = room_for_pools(len(self._ties) - 1, self.known, len(work.scratch.stacks))
        return work._replace(fit=work.fit._replace(ties=self._ties, pools=pools, spans=spans))

    @cached_property
    def _ties(self) -> Integers:
        values = self.pairs.values
        return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))


TRANSFORM = Ordinal
