import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

from proximap import InputError, align, embed
from tests.core.plain import codes

MIRROR = np.array([[0.6, 0.8], [0.8, -0.6]])


def test_cities_equal_vegan(reference):
    case = reference("cities")
    expected = case["alignment"]
    found = align(embed(case["distances"], method="classical").coordinates, expected["target"])
    np.testing.assert_allclose(found.coordinates, expected["coordinates"], rtol=1e-8)
    assert (found.scale, found.rmse) == pytest.approx((expected["scale"], expected["rmse"]), rel=1e-8)


@pytest.mark.parametrize("scale", [1e-100, 2.5, 1e100])
def test_three_known_rows_move_the_whole_map(random, scale):
    points = random.random((10, 2))
    truth = scale * (points @ MIRROR + [3, -4])
    found = align(points, [*truth[:3], *[None] * 7])
    np.testing.assert_allclose(found.coordinates, truth, rtol=1e-10)
    np.testing.assert_allclose(found.scale * points @ found.rotation + found.translation, truth, rtol=1e-10)
    assert codes(found) == []


def test_without_scaling_equals_scipy(random):
    points, target = random.normal(size=(2, 20, 3))
    found = align(points, target, scaling=False)
    np.testing.assert_allclose(
        found.rotation, orthogonal_procrustes(points - points.mean(0), target - target.mean(0))[0]
    )
    assert found.scale == 1
    assert found.rmse == pytest.approx(np.sqrt(((found.coordinates - target) ** 2).sum() / 20))


def test_without_reflection_no_turn_does_better(random):
    points = random.normal(size=(10, 2))
    points -= points.mean(axis=0)
    found = align(points, points @ MIRROR, reflection=False, scaling=False)
    turns = [
        [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        for angle in np.arange(0, 6.3, 0.001)
    ]
    assert np.linalg.det(found.rotation) == pytest.approx(1)
    assert found.rmse == pytest.approx(
        np.sqrt(((points @ turns - points @ MIRROR) ** 2).sum(axis=(1, 2)).min() / 10), rel=1e-6
    )


@pytest.mark.parametrize("known", [1, 2])
def test_too_few_known_rows_warn(random, known):
    points = random.random((5, 2))
    found = align(points, [*points[:known], *[None] * (5 - known)])
    assert codes(found) == ["mirror_ambiguous"]
    np.testing.assert_allclose(found.coordinates, points)


@pytest.mark.parametrize(
    ("target", "message"),
    [([None, None], "no known"), ([[1, 2]], "1 × 2"), ([[1, 2], [3, None]], r"\[1\]\[1\] is missing")],
)
def test_bad_targets(target, message):
    with pytest.raises(InputError, match=message):
        align([[0, 0], [1, 1]], target)
