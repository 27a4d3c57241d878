"""PERMANOVA of each pair of a variable's categories, with p adjusted by Holm's (1979) method."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.dense import Dense
from proximap.results import PairwiseTest
from proximap.runtime.run import Run
from proximap.statistics.grouping import Grouping
from proximap.statistics.permanova import Squares
from proximap.statistics.permuting import Permutations, f_test
from proximap.statistics.variables import FEWEST_OBJECTS, Sample

MOST_CATEGORIES = 50


def pairwise_tests(grouping: Grouping, sample: Sample, run: Run) -> list[tuple[PairwiseTest, Floats]]:
    """Return each pair's test, and its R² in each order. All pairs of the sample's objects must be known."""

    def test(pair: tuple[int, int]) -> tuple[PairwiseTest, Floats]:
        assert sample.pairs is not None
        chosen, names = np.flatnonzero(np.isin(grouping.codes, pair)), [grouping.names[code] for code in pair]
        two = Grouping(names, (grouping.codes[chosen] == pair[1]).astype(np.int64))
        squares = Squares.of(
            _among(sample.pairs, sample.objects[chosen]), np.arange(len(chosen)), two.codes, run
        )
        if len(chosen) < FEWEST_OBJECTS or squares.total <= 0:
            return PairwiseTest(names[0], names[1], None, None, None, None), np.empty(0)
        whole = sample.permutations
        permutations = Permutations.of(whole.count, whole.seed, whole.strata[chosen], two.codes)
        shares = permutations.apply(lambda orders: squares.explained_by_groups(two, orders, run), run)
        f, p = f_test(shares, 1, len(chosen))
        return PairwiseTest(names[0], names[1], f, float(shares[0]), p, None), shares

    found = run.in_turn(test, list(combinations(range(len(grouping.names)), 2)))
    adjusted = iter(holm(np.array([each.p for each, _ in found if each.p is not None])).tolist())
    return [(replace(each, adjusted_p=each.p and next(adjusted)), shares) for each, shares in found]


def holm(values: Floats) -> Floats:
    """Adjust p-values so that the chance of any false rejection among them stays at their level."""
    order, adjusted = values.argsort(), np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1)).clip(max=1)
    return adjusted


def _among(pairs: Dense, objects: Integers) -> Dense:
    size = len(objects)
    return Dense.of(pairs.values[np.ix_(objects, objects)], 1 / pairs.unit, size * (size - 1) // 2)
