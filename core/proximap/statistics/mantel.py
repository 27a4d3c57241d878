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
    """Return two squares' Pearson and Spearman correlations, and Pearson's for each permutation.

    Return None if either square is constant.
    """
    as_other_form = scipy.spatial.distance.squareform
    lists = run.map(lambda square: standardized(as_other_form(square, checks=False)), (first, second))
    if not (lists[0].any() and lists[1].any()):
        return None
    ranks = run.map(lambda values: standardized(ranks_within(values, np.zeros(len(values), np.int64))), lists)
    # Equal values are rounded alike, so orders that tie still do.
    fixed, moved = run.map(lambda values: as_other_form(values.astype(np.float32)), lists)

    def correlations(orders: Integers) -> Floats:
        sums, inverses = np.zeros(len(orders)), np.empty(orders.shape, np.uint32)
        np.put_along_axis(inverses, orders, np.arange(len(fixed)), axis=1)
        narrow = orders.astype(np.uint32)
        for rows in blocks(len(fixed), len(fixed) / 2, PAIRS_PER_CALL):
            run.report()
            sum_products(fixed, moved, narrow, inverses, rows, sums)
        return sums

    pearson, spearman = np.clip([lists[0] @ lists[1], ranks[0] @ ranks[1]], -1, 1).tolist()
    return pearson, spearman, permutations.apply(correlations, run)
