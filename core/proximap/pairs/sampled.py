"""A random sample of the pairs of a cloud that has too many to visit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.base import PairSample, Sums
from proximap.pairs.cloud import Cloud
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run

SAMPLE = 4_000_000  # Pairs, at the least.


@dataclass(frozen=True)
class Sampled:
    """The pairs within random batches of objects. Each object is in as many, so no rare group is missed."""

    cloud: Cloud

    @property
    def size(self) -> int:
        return self.cloud.size

    @property
    def length(self) -> float:
        return self.cloud.extent

    @property
    def stress_unit(self) -> float:
        return self.length**2

    @cached_property
    def batches(self) -> list[Integers]:
        batch = max(2 * SAMPLE // self.size + 2, 128)
        return np.array_split(np.random.default_rng(0).permutation(self.size), max(self.size // batch, 1))

    @property
    def sampled_pairs(self) -> int:
        return sum(len(batch) * (len(batch) - 1) // 2 for batch in self.batches)

    def dense(self, batch: Integers, run: Run) -> Dense:
        return replace(self.cloud.dense(batch, run), unit=1 / self.length, length=self.length)

    def listed(self, partners: int, seed: int, run: Run) -> Listed:
        """Return a separate sample of pairs to fit a map to, in which each object has about `partners`."""
        order, (rows, columns) = (
            np.random.default_rng([seed, 1]).permutation(self.size),
            np.tril_indices(partners, -1),
        )
        batches = np.resize(order, (-(-self.size // partners), partners))
        values = np.concatenate(
            run.map(lambda batch: self.cloud.square(batch, run)[0][rows, columns], list(batches))
        )
        listed = Listed.of(self.size, batches[:, rows].ravel(), batches[:, columns].ravel(), values, None)
        return replace(listed, length=self.length)

    def measure(self, points: Floats, run: Run) -> Sums:
        """Estimate the sums of a map's stress over all pairs, from the pairs within the batches."""
        shares = np.empty(self.size)

        def measure_batch(batch: Integers) -> tuple[float, float]:
            sums = self.dense(batch, run).measure(by_axis(points[:, batch].T), run)
            factor = (self.size - 1) / (len(batch) - 1)
            shares[batch] = sums.shares * factor
            return sums.cross * factor, sums.norm * factor

        cross, norm = np.sum(run.map(measure_batch, self.batches, counts=True), axis=0)
        return Sums(shares, float(cross), float(norm))

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        batch = np.concatenate(self.batches[:8])[:1000]
        found = self.dense(batch, run).sample(points, count, run)
        return found._replace(first=batch[found.first], second=batch[found.second])
