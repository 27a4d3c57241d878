"""The coarse levels that approximate a transform while a batch of maps is searched."""

from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Ends, Floats, Integers, Reals
from proximap.kernels.batch import RUN
from proximap.kernels.lanes import MAPS
from proximap.kernels.levels import Levels
from proximap.kernels.transforms import PRIMARY
from proximap.objectives.curves import subset_inverses
from proximap.objectives.transformed import Transformed
from proximap.pairs.listed import Listed
from proximap.pairs.ordering import by_value
from proximap.runtime.layout import aligned_zeros

STEPS = 20  # The values are cut into so many parts of equal count, and again into so many of equal range.
# A curve is fitted in time that grows only with their number, not with its square. Heavy ties leave minima
# that differ too little for coarse steps to rank.
FINE_STEPS = 100
TIED = 0.15  # Ties are heavy if more than this share of the pairs has the largest value.
UNBOUNDED = 1e6


class Staircase(NamedTuple):
    """Which levels bound each pair's disparity, as in `Levels`."""

    floors: Ends
    ceilings: Ends
    knots: Reals  # Each level's mean dissimilarity.
    basis: Floats
    is_open: bool  # Whether the largest value is a run of ties, which may lie any distance apart.
    inverses: Reals = np.empty((0, 0, 0), np.float32)

    def taking(self, pairs: Integers, weights: Reals | None) -> Self:
        """Return the staircase of some pairs, with these weights. The last RUN of them are repeats."""
        floors, inverses = self.floors.take(pairs), self.inverses
        if len(self.basis):
            sums = np.bincount(floors[:-RUN], None if weights is None else weights[:-RUN], len(self.knots))
            inverses = subset_inverses(self.basis * sums @ self.basis.T).astype(np.float32)
        return self._replace(floors=floors, ceilings=self.ceilings.take(pairs), inverses=inverses)

    def levels(self, slopes: Reals, intercepts: Reals) -> Levels:
        """Return the levels of a batch, each lane's on its own line through the dissimilarities."""
        rows = aligned_zeros((4, len(self.knots), MAPS), np.float32)
        np.maximum(self.knots[:, None] * slopes + intercepts, 0, out=rows[0])
        if self.is_open:
            rows[0, -1] = UNBOUNDED
        return Levels(self.floors, self.ceilings, self.basis.astype(np.float32), self.inverses, *rows)


def has_heavy_ties(transformed: Transformed) -> bool:
    """Say whether many pairs need only lie apart, as sites with no species in common do."""
    return TIED * transformed.known < transformed.tied_at_top < transformed.known


def staircase_of(transformed: Transformed) -> tuple[Staircase, Listed]:
    """Return a transform's staircase, and the transform's pairs in the staircase's order."""
    pairs = transformed.pairs if transformed.needs_order else by_value(transformed.pairs)
    steps = FINE_STEPS if len(transformed.basis_at(np.empty(0))) or has_heavy_ties(transformed) else STEPS
    values, count = pairs.scaled, pairs.known
    shares = np.arange(steps + 1) / steps
    marks = np.append(
        values[(shares * (count - 1)).astype(int)], values[0] + shares * (values[-1] - values[0])
    )
    begins, ends = values.searchsorted(marks), values.searchsorted(marks, "right")
    # A long run of ties gets a step to itself.
    cuts = np.unique(np.concatenate([begins, ends[ends - begins > max(count / steps / 2, 1)], [count]]))
    sizes = cuts[1:] - cuts[:-1]
    is_free = (values[cuts[:-1]] == values[cuts[1:] - 1]) & (sizes > 1) & (transformed.kind == PRIMARY)
    ceilings = (np.cumsum(1 + is_free) - 1).astype(np.uint32)
    knots = (np.add.reduceat(values, cuts[:-1]) / sizes).repeat(1 + is_free).astype(np.float32)
    bounds = (ceilings - is_free).repeat(sizes), ceilings.repeat(sizes)
    return Staircase(
        *bounds, knots, transformed.basis_at(knots * np.float64(pairs.length)), bool(is_free[-1])
    ), pairs
