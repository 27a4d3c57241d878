"""A matrix works out its weights in the kernels. They must be those that a list of the same pairs holds."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap.objectives.weighting import merged_pairs, weighted
from proximap.pairs.dense import Dense
from proximap.pairs.listed import as_listed
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run


def matrix(seed, size=70):
    """By the bits of the seed, it has duplicates, zeros that contradict, gaps and weights."""
    random = np.random.default_rng(seed)
    points = random.random((size, 3)) * 40
    if seed & 1:
        points[[5, 60, 69]], points[31] = points[2], points[30]
    values = pdist(points)
    if seed & 4:
        values[random.random(len(values)) < 0.2] = np.nan
    square = squareform(values)
    if seed & 2:
        square[10, 11] = square[11, 10] = square[11, 12] = square[12, 11] = 0
        square[10, 12] = square[12, 10] = 7
    weights = squareform(random.random(len(values))) if seed & 8 else None
    return Dense.of(square, np.nanmax(square), int(np.isfinite(square).sum() - size) // 2, weights)


def stress_and_gradient(pairs, coordinates):
    points, gradient = by_axis(coordinates, pairs.dtype), by_axis(0 * coordinates, pairs.dtype)
    stress = pairs.evaluate(pairs.work(points), points, gradient)
    return np.append(gradient, stress) * pairs.stress_unit


@pytest.mark.parametrize("weighting", ["sammon", "elastic"])
@pytest.mark.parametrize("seed", range(16))
def test_a_matrix_weighs_and_merges_as_a_list_does(seed, weighting):
    dense, places = weighted(matrix(seed), weighting)
    listed, wanted_places = weighted(as_listed(matrix(seed)), weighting)
    assert isinstance(dense, Dense)
    assert (dense.weights is None) == (not seed & 10)
    assert (places is None) == (not seed & 1)
    assert np.array_equal(places, wanted_places)
    forms = [(dense, listed)]
    if places is not None:
        forms.append((merged_pairs(dense, places), merged_pairs(listed, places)))
    for found, wanted in forms:
        assert found.known == wanted.known
        coordinates = np.random.default_rng(seed).random((found.size, 2))
        expected = stress_and_gradient(wanted, coordinates)
        with Run(1) as run:
            for form, precision in ((found, 1e-12), (as_listed(found), 1e-12), (found.narrowed(run), 1e-4)):
                gaps = stress_and_gradient(form, coordinates) - expected
                assert np.abs(gaps).max() < precision * np.abs(expected).max()
        (block,) = found.edges()
        assert block.weights == pytest.approx(as_listed(found).weights)
