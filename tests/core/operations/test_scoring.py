import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proximap import InputError, embed, evaluate
from tests.core.plain import COMPLETE, distances_of, noisy, stress_of, symmetric, with_gaps

MODELS = [("ratio", "primary"), ("interval", "primary"), ("ordinal", "primary"), ("ordinal", "secondary")]


@pytest.mark.parametrize(("transform", "ties"), MODELS)
@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.integers(0, 10**6), st.integers(7, 60), st.integers(1, 4), st.sampled_from([0, 1, 2, 9]), st.booleans()
)
def test_equals_the_formulas(transform, ties, seed, size, dimensions, digits, uneven):
    random = np.random.default_rng(seed)
    points = random.normal(size=(size, 5))
    square, weights, coordinates = (
        np.round(distances_of(points), digits),
        None,
        np.round(points[:, :dimensions], 1),
    )
    if uneven:
        square, weights = with_gaps(random, square, 0.2), symmetric(random, size)
    found = evaluate(coordinates, square, weights=weights, transform=transform, ties=ties)
    *expected, shares = stress_of(coordinates, square, weights, transform, ties)
    np.testing.assert_allclose(
        [found.stress.raw, found.stress.normalized, found.stress.stress1], expected, rtol=1e-9
    )
    np.testing.assert_allclose(found.point_stress, shares, atol=1e-8)


@pytest.mark.parametrize("name", COMPLETE)
def test_equals_r_smacof(reference, name):
    case = reference(name)
    expected = case["stress"]["ratio"]
    found = evaluate(expected["coordinates"], case["distances"])
    assert found.stress.stress1 == pytest.approx(expected["best_known"], abs=1e-8)
    np.testing.assert_allclose(found.point_stress, expected["point_stress_percent"], atol=1e-3)


@pytest.mark.parametrize("factor", [1e-100, 1e-9, 3, 1e100])
def test_stress1_does_not_depend_on_the_size_of_the_map(random, factor):
    points, square = random.random((20, 2)), noisy(random, 20)
    assert evaluate(points * factor, square).stress.stress1 == pytest.approx(
        stress_of(points, square)[2], rel=1e-10
    )
    assert evaluate(points * factor, points=points).stress.stress1 < 1e-12


def test_a_map_of_one_dot():
    stress = evaluate(np.ones((3, 2)), condensed=[3, 4, 5]).stress
    assert (stress.raw, stress.normalized, stress.stress1) == pytest.approx((50, 1, 1))


@pytest.mark.parametrize(
    ("coordinates", "message"),
    [
        ([[0], [1]], "2 rows for 3"),
        ([[0], [1], [None]], r"\[2\]\[0\].*missing"),
        ([[0], [1], [1e200]], "too large"),
    ],
)
def test_bad_coordinates(coordinates, message):
    with pytest.raises(InputError, match=message):
        evaluate(coordinates, condensed=[3, 4, 5])


@pytest.mark.parametrize(("size", "count"), [(10, None), (150, 5000)])
@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
def test_shepard_lists_known_pairs(random, size, count, transform):
    square = with_gaps(random, noisy(random, size), 0.2)
    found = embed(square, transform=transform, include=["shepard"])
    pairs = found.shepard
    assert len(set(zip(pairs.i, pairs.j, strict=True))) == (count or np.count_nonzero(np.triu(square) > 0))
    assert (pairs.i < pairs.j).all()
    np.testing.assert_array_equal(pairs.dissimilarity, square[pairs.i, pairs.j])
    np.testing.assert_allclose(pairs.distance, distances_of(found.coordinates)[pairs.i, pairs.j])
    assert (np.diff(pairs.disparity) >= 0).all()
    if count is None:
        assert ((pairs.distance - pairs.disparity) ** 2).sum() == pytest.approx(found.stress.raw)
