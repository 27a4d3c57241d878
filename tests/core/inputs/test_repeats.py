"""A pair that is listed several times."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from proximap import InputError, Pairs, align, embed
from tests.core.plain import codes


def combined(values, ways=None, **given):
    """The distance that two objects get from these measurements, and the warnings."""
    first = np.zeros(len(values), int) if ways is None else np.array(ways)
    result = embed(pairs=Pairs(first, 1 - first, values), **given)
    return pytest.approx(pdist(result.coordinates)[0]), codes(result)


def test_repeats_are_averaged():
    assert combined([10, 10.2, 10.7]) == (10.3, [])
    assert combined([10, 10.4], ways=[0, 1]) == (10.2, [])
    assert combined([10, 10.4, None], weights=[3, 1, 1]) == (10.1, [])
    assert combined([10, 10.4, 50], weights=[1, 1, 0]) == (10.2, [])


def test_a_stray_repeat_is_left_out_and_told():
    assert combined([10, 10.2, 9.9, 31, 10.3]) == (10.1, ["repeats_differ"])
    assert combined([10, 10.2, 9.9, 31, 10.3], ways=[0, 1, 0, 1, 0])[0] == 10.1
    assert combined([4, 6]) == (5, ["repeats_differ"])


def test_two_ways_round_that_seem_different_measures_are_refused():
    with pytest.raises(InputError, match="differs from the same pair the other way round"):
        combined([10, 14], ways=[0, 1])
    assert combined([10, 14], ways=[0, 1], symmetrize=True) == (12, ["asymmetric"])


def test_repeats_lower_the_error_whatever_their_order_and_do_not_add_weight(random):
    truth = 30 * random.random((25, 2))
    first, second = np.tile(np.triu_indices(25, 1), 9)
    values = np.abs(random.normal(np.tile(pdist(truth), 9), 0.2)) + 15 * (random.random(len(first)) < 0.04)
    swapped, order = random.random(len(first)) < 0.5, random.permutation(len(first))
    many = embed(pairs=Pairs(first, second, values))
    mixed = Pairs(*(each[order] for each in (*np.where(swapped, [second, first], [first, second]), values)))
    assert embed(pairs=mixed).stress.raw == pytest.approx(many.stress.raw)
    once = embed(condensed=np.abs(random.normal(pdist(truth), 0.2)))
    assert align(many.coordinates, truth).rmse < 0.5 * align(once.coordinates, truth).rmse
    assert many.stress.raw < 0.2 * once.stress.raw
