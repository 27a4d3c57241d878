import itertools

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from proximap import InputError, LimitError, embed
from proximap.pairs.dense import Dense
from proximap.runtime.run import Run
from proximap.solvers import eigen
from proximap.solvers.gram import Gram
from tests.core.plain import COMPLETE, assert_same_shape, codes, distances_of, noisy


def gram(square):
    centring = np.eye(len(square)) - 1 / len(square)
    return -centring @ square**2 @ centring / 2


def assert_equal_up_to_signs(found, expected):
    expected = np.array(expected)
    signs = np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found * signs, expected, rtol=0, atol=1e-8 * np.abs(expected).max())


@pytest.mark.parametrize("name", COMPLETE)
def test_equals_cmdscale(reference, name):
    case = reference(name)
    found, expected = embed(case["distances"], method="classical", include=["spectrum"]), case["classical"]
    assert_equal_up_to_signs(found.coordinates, expected["coordinates"])
    values = np.array(expected["eigenvalues"])
    np.testing.assert_allclose(found.spectrum.eigenvalues, values, rtol=0, atol=1e-8 * values[0])
    np.testing.assert_allclose(found.spectrum.gof, expected["gof"], rtol=1e-8)
    np.testing.assert_allclose(found.spectrum.explained, values[:2] / values[values > 0].sum(), rtol=1e-8)
    np.testing.assert_allclose(found.trace_share, values[:2] / values.sum(), rtol=1e-8)


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
@pytest.mark.parametrize("name", COMPLETE)
def test_corrections_equal_those_of_r(reference, name, correction):
    case = reference(name)
    found = embed(case["distances"], method="classical", correction=correction)
    assert found.additive_constant == pytest.approx(case[correction]["constant"], rel=1e-8, abs=1e-10)
    assert_equal_up_to_signs(found.coordinates, case[correction]["coordinates"])


@pytest.mark.parametrize("size", [30, 300])
def test_corrections_are_the_least_that_make_the_data_euclidean(random, size):
    square = noisy(random, size)
    lingoes = embed(square, method="classical", correction="lingoes")
    assert lingoes.additive_constant == pytest.approx(-np.linalg.eigvalsh(gram(square))[0], rel=1e-9)
    block = np.block([[0 * square, 2 * gram(square)], [-np.eye(size), -4 * gram(np.sqrt(square))]])
    cailliez = embed(square, method="classical", correction="cailliez")
    assert cailliez.additive_constant == pytest.approx(np.linalg.eigvals(block).real.max(), rel=1e-9)
    assert codes(lingoes) == codes(cailliez) == []


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
@pytest.mark.parametrize("size", [10, 300])
def test_euclidean_data_needs_no_correction(random, size, correction):
    assert (
        embed(points=random.random((size, 5)), method="classical", correction=correction).additive_constant
        == 0
    )


@pytest.mark.parametrize(("size", "dimensions"), [(20, 3), (400, 2), (700, 10)])
def test_takes_the_algebraically_largest_eigenvalues(random, size, dimensions):
    square = noisy(random, size, 3) ** 3
    values, vectors = np.linalg.eigh(gram(square))
    assert -values[0] > values[-dimensions] or size < 700
    found = embed(square, method="classical", dimensions=dimensions)
    np.testing.assert_allclose(found.eigenvalues, values[::-1][:dimensions], rtol=1e-10)
    assert_same_shape(found.coordinates, vectors[:, -dimensions:] * np.sqrt(values[-dimensions:]), 1e-9)
    assert codes(found) == ["non_euclidean"]


@pytest.mark.parametrize(("size", "dimensions"), [(603, 2), (602, 5)])
def test_separates_clustered_eigenvalues(random, size, dimensions):
    square = distances_of(random.normal(size=(size, 100))) ** 0.8
    values, vectors = np.linalg.eigh(gram(square))
    with Run(2) as run:
        products = Gram(Dense.of(square, 1.0, size * (size - 1) // 2), run)
        found = eigen.from_products(products.times, size, dimensions, run)
    assert found.settled
    np.testing.assert_allclose(found.values, values[::-1][:dimensions], rtol=1e-13)
    np.testing.assert_allclose(abs(found.vectors @ vectors)[:, ::-1], np.eye(dimensions, size), atol=1e-10)


def test_finds_repeated_eigenvalues():
    corners = np.array(list(itertools.product([0, 1], repeat=8)))
    assert_same_shape(
        embed(distances_of(corners), method="classical", dimensions=8).coordinates, corners, 1e-10
    )
    np.testing.assert_allclose(embed(1 - np.eye(300), method="classical", dimensions=3).eigenvalues, 0.5)


@pytest.mark.parametrize("size", [12, 300])
def test_origin_at_an_object(random, size):
    square = noisy(random, size)
    values, vectors = np.linalg.eigh((square[:, [5]] ** 2 + square[[5]] ** 2 - square**2) / 2)
    found = embed(square, method="classical", origin=5)
    assert not found.coordinates[5].any()
    assert_equal_up_to_signs(found.coordinates, vectors[:, :-3:-1] * np.sqrt(values[:-3:-1]))
    np.testing.assert_allclose(found.trace_share, values[:-3:-1] / values.sum())


@pytest.mark.parametrize("origin", [None, 3])
@pytest.mark.parametrize("shape", [(50, 4), (20, 60), (400, 300), (300, 400)])
def test_points_give_the_map_of_their_distances(random, shape, origin):
    points = random.normal(size=shape) + 1000
    options = {"method": "classical", "origin": origin, "dimensions": 5}
    found, expected = embed(points=points, **options), embed(condensed=pdist(points), **options)
    assert_equal_up_to_signs(found.coordinates, expected.coordinates)
    np.testing.assert_allclose(found.trace_share, expected.trace_share, atol=1e-10)
    spectra = [
        embed(**data, include="spectrum", **options).spectrum
        for data in ({"points": points}, {"condensed": pdist(points)})
    ]
    np.testing.assert_allclose(spectra[0].eigenvalues, spectra[1].eigenvalues, atol=1e-8)


def test_cities(cities):
    found = embed(**cities, method="classical")
    assert found.trace_share.sum() == pytest.approx(1.013, abs=5e-4)
    assert (len(found.trace), found.stop_reason, found.converged, found.starts) == (1, "exact", True, None)


@pytest.mark.parametrize(
    "given",
    [{"distances": [[0, 1, None], [1, 0, 1], [None, 1, 0]]}, {"condensed": [1, 1, 1], "weights": [1, 2, 3]}],
)
def test_gaps_and_weights_point_to_auto(given):
    with pytest.raises(InputError, match="auto"):
        embed(**given, method="classical")


def test_costly_parts_have_limits(random):
    with pytest.raises(LimitError, match="3,000"):
        embed(points=random.random((3001, 2)), metric="manhattan", method="classical", include="spectrum")


@pytest.mark.parametrize(("size", "dimensions"), [(600, 5), (3100, 3)])
def test_eigenvalues_in_the_cluster_at_zero_end_the_search(random, size, dimensions):
    found = embed(
        condensed=pdist(random.normal(size=(size, 2))) ** 1.5, method="classical", dimensions=dimensions
    )
    assert (found.eigenvalues[:2] > size).all()
    assert np.abs(found.eigenvalues[2:]).max() < 1e-6 * found.eigenvalues[0]
