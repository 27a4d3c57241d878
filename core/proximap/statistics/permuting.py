"""Random orders of the objects, and the p-value of a statistic among them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.permutations import shuffle
from proximap.runtime.run import MAX_THREADS, Run, blocks

TIE = float(np.sqrt(np.finfo(np.float64).eps))  # As in vegan, a statistic this close counts as equal.
BATCH, BATCH_VALUES = 128, 2**22  # The most orders that are taken at once, and the most numbers for them.


@dataclass(frozen=True)
class Permutations:
    count: int
    seed: int
    strata: Integers  # A number for each object. It changes places only with those of the same.

    @cached_property
    def has_strata(self) -> bool:
        return bool((self.strata != self.strata[0]).any())

    def apply(self, statistics: Callable[[Integers], Floats], run: Run) -> Floats:
        """`statistics`, which takes orders as rows, of the given order and then of each random one."""
        size, members = len(self.strata), np.argsort(self.strata, kind="stable")
        firsts = np.searchsorted(self.strata[members], self.strata[members])

        def of_batch(batch: tuple[int, int]) -> Floats:
            first, last = batch
            seed = int(np.random.default_rng([self.seed, first]).integers(2**63))
            shuffle(members, firsts, seed, orders := np.empty((last - first, size), np.int64))
            if not first:
                orders[0] = np.arange(size)
            return statistics(orders)

        batches = blocks(self.count + 1, 1, min(BATCH, BATCH_VALUES / size))
        return np.concatenate(run.map(of_batch, batches, counts=True))


def permutation_bytes(size: int, count: int) -> int:
    """Each thread has a batch of orders, and up to four arrays like it."""
    return (
        40 * min(MAX_THREADS * max(min(BATCH * size, BATCH_VALUES), size), (count + 1) * size) + 100 * count
    )


def p_value(statistics: Floats, tie: float = TIE) -> float | None:
    """The share of the statistics that are at least the first, which is the observed one."""
    return float(np.mean(statistics >= statistics[0] - tie)) if len(statistics) > 1 else None


def f_test(shares: Floats, model_freedom: int, size: int) -> tuple[float | None, float | None]:
    """F and p, from the shares of variation that a model explains. F is None if nothing is left over."""
    ratio, left = (size - 1 - model_freedom) / model_freedom, 1 - float(shares[0])
    # Ties are judged on F, as in vegan, but never more finely than rounding allows.
    p = p_value(shares, max(TIE * left**2 / ratio, 1e-12))
    return (float(shares[0]) / left * ratio if abs(left) > 1e-13 else None), p
