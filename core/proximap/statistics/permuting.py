"""Random orders of the objects, and the p-value of a statistic among them.

As in vegan, p is (1 + the permutations that are as extreme) / (1 + their count).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.permutations import shuffle
from proximap.results import Permuted
from proximap.runtime.run import MAX_THREADS, Run, blocks

TIE = float(np.sqrt(np.finfo(np.float64).eps))  # As in vegan, a statistic this close counts as equal.
BATCH, BATCH_VALUES = 128, 2**22  # The most orders that are taken at once, and the most numbers for them.


@dataclass(frozen=True)
class Permutations:
    count: int
    seed: int
    strata: Integers  # A number for each object. It changes places only with those of the same.
    between: bool = False  # Whether whole strata exchange their values instead.

    @classmethod
    def of(cls, count: int, seed: int, strata: Integers, values: Floats | Integers) -> Self:
        """Choose how to permute a variable: between strata if it is constant in each, else within them."""
        _, firsts, strata = np.unique(strata, return_index=True, return_inverse=True)
        return cls(count, seed, strata, len(firsts) > 1 and bool((values == values[firsts][strata]).all()))

    @cached_property
    def permuted(self) -> Permuted:
        if self.between:
            return "strata"
        return "within_strata" if (self.strata != self.strata[:1]).any() else "objects"

    def apply(self, statistics: Callable[[Integers], Floats], run: Run) -> Floats:
        """Return `statistics` of the observed order, and then of each random one.

        `statistics` takes orders as rows.

        An order names for each object the one whose value it takes. Between strata it is no permutation: all
        objects of a stratum take the value of one, so a value's frequency varies if the strata's sizes do.
        """
        # One object stands for each stratum that moves as a whole, and those change places freely.
        _, firsts_of_strata, places = np.unique(self.strata, return_index=True, return_inverse=True)
        strata = np.zeros_like(firsts_of_strata) if self.between else self.strata
        size, members = len(strata), np.argsort(strata, kind="stable")
        firsts = np.searchsorted(strata[members], strata[members])

        def of_batch(batch: tuple[int, int]) -> Floats:
            first, last = batch
            seed = int(np.random.default_rng([self.seed, first]).integers(2**63))
            shuffle(members, firsts, seed, orders := np.empty((last - first, size), np.int64))
            if not first:
                orders[0] = np.arange(size)
            return statistics(firsts_of_strata[orders].take(places, axis=1) if self.between else orders)

        batches = blocks(self.count + 1, 1, min(BATCH, BATCH_VALUES / len(self.strata)))
        return np.concatenate(run.map(of_batch, batches, counts=True))


def permutation_bytes(size: int, count: int) -> int:
    """Estimate the memory of a permutation test.

    Each thread has a batch of orders, and up to six arrays like it.
    """
    return (
        56 * min(MAX_THREADS * max(min(BATCH * size, BATCH_VALUES), size), (count + 1) * size) + 100 * count
    )


def p_value(statistics: Floats, tie: float = TIE) -> float | None:
    """Return the share of the statistics that are at least the first, which is the observed one."""
    return float(np.mean(statistics >= statistics[0] - tie)) if len(statistics) > 1 else None


def f_test(shares: Floats, model_freedom: int, size: int) -> tuple[float | None, float | None]:
    """Return F and p, from the share of variation that a model explains in each order, the observed first.

    F is None if nothing is left over.
    """
    ratio, left = (size - 1 - model_freedom) / model_freedom, 1 - float(shares[0])
    # Ties are judged on F, as in vegan, but never more finely than rounding allows.
    p = p_value(shares, max(TIE * left**2 / ratio, 1e-12))
    return (float(shares[0]) / left * ratio if abs(left) > 1e-13 else None), p
