"""The correlation of two squares over the same objects, and its permutation test (Mantel, 1967)."""

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.kernels.permutations import sum_products
from proximap.objectives.correlation import ranks_within
from proximap.runtime.run import Run, blocks
from proximap.statistics.permuting import Permutations
from proximap.statistics.regression import standardized

PAIRS_PER_CALL = 2e5  # About 10 ms for a batch of permutations.


def mantel_test(
    first: Floats, second: Floats, permutations: Permutations, run: Run
) -> tuple[float, float, Floats] | None:
    """Return the Pearson and Spearman correlations of two condensed matrices, and Pearson's in each order.

    Return None if either matrix is constant.
    """
    if (pearson := _correlation(first, second)) is None:
        return None
    spearman = _correlation(*run.map(ranks_within, (first, second))) or 0.0
    # Equal values are rounded alike, so orders that tie still do.
    fixed, moved = run.map(
        lambda values: scipy.spatial.distance.squareform(standardized(values).astype(np.float32)),
        (first, second),
    )

    def correlations(orders: Integers) -> Floats:
        sums, inverses = np.zeros(len(orders)), np.empty(orders.shape, np.uint32)
        np.put_along_axis(inverses, orders, np.arange(len(fixed)), axis=1)
        narrow = orders.astype(np.uint32)
        for rows in blocks(len(fixed), len(fixed) / 2, PAIRS_PER_CALL):
            run.report()
            sum_products(fixed, moved, narrow, inverses, rows, sums)
        return sums

    return pearson, spearman, permutations.apply(correlations, run)


def _correlation(first: Floats, second: Floats) -> float | None:
    first, second = standardized(first), standardized(second)
    return float(np.clip(first @ second, -1, 1)) if first.any() and second.any() else None
