"""Weights, gaps and transforms."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap import embed
from tests.core.plain import (
    ITERATIVE,
    assert_never_rises,
    assert_same_shape,
    codes,
    distances_of,
    noisy,
    stress_of,
    symmetric,
    with_gaps,
)

each_method = pytest.mark.parametrize("method", ITERATIVE)
each_size = pytest.mark.parametrize("size", [15, 310])


@each_method
@each_size
def test_equal_weights_give_the_unweighted_answer(random, method, size):
    plain = embed(square := noisy(random, size), method=method)
    for weight in (1, 0.3):
        found = embed(square, weights=np.full((size, size), weight), method=method)
        np.testing.assert_array_equal(found.coordinates, plain.coordinates)
        assert found.stress.raw == pytest.approx(weight * plain.stress.raw)


@each_method
@each_size
def test_the_unit_of_weights_changes_no_coordinate(random, method, size):
    square, weights = noisy(random, size), symmetric(random, size)
    found, expected = (
        embed(square, weights=weights * factor, method=method).coordinates for factor in (7e30, 1)
    )
    np.testing.assert_allclose(found, expected, atol=1e-9)


@each_method
@each_size
@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
def test_a_weightless_pair_has_no_influence(random, method, size, transform):
    square, weights, maps = noisy(random, size), symmetric(random, size), []
    weights[1, 4] = weights[4, 1] = 0
    for value in (0, 1e200, -999, np.nan):
        square[1, 4] = square[4, 1] = value
        maps.append(
            embed(square, weights=weights, method=method, transform=transform, max_iterations=30).coordinates
        )
        np.testing.assert_array_equal(maps[-1], maps[0])


@each_method
def test_a_tiny_map_with_a_weightless_pair_converges_to_its_shape(method):
    points = 0.001 * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0.5, 1.7]])
    square, weights = distances_of(points), np.ones((5, 5))
    square[0, 2] = square[2, 0] = 50
    weights[0, 2] = weights[2, 0] = 0
    assert_same_shape(embed(square, weights=weights, method=method).coordinates, points, 1e-6)


def test_weights_beside_points(random):
    points, weights = random.random((20, 4)) * [3, 2, 1, 1], symmetric(random, 20, -0.5, 2).clip(0)
    found, expected = embed(points=points, weights=weights), embed(distances_of(points), weights=weights)
    assert found.stress.raw == pytest.approx(expected.stress.raw)
    assert codes(found) == codes(expected) == []


@each_method
@pytest.mark.parametrize(("weighting", "power"), [("sammon", 1), ("elastic", 2)])
@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal"])
def test_a_weighting_ties_objects_at_zero_together(random, method, weighting, power, transform):
    square, weights = 40 * noisy(random, 14), symmetric(random, 14)
    square[np.ix_([2, 9, 11], [2, 9, 11])] = 0
    found = embed(square, weights=weights, weighting=weighting, method=method, transform=transform)
    assert (found.coordinates[[9, 11]] == found.coordinates[2]).all()
    weights = weights / np.where(square > 0, square, np.inf) ** power
    assert found.stress.raw == pytest.approx(stress_of(found.coordinates, square, weights, transform)[0])
    if method != "auto":
        assert_never_rises(found)
    # No small move of the tied objects, or of another, does better.
    for moved in ([2, 9, 11], [0]):
        for step in 0.1 * np.vstack([np.eye(2), -np.eye(2)]):
            shaken = found.coordinates.copy()
            shaken[moved] += step
            assert stress_of(shaken, square, weights, transform)[0] > found.stress.raw * (1 - 1e-4)


@each_method
def test_ordinal_on_values_that_differ_in_the_last_digits(method):
    found = embed(
        condensed=[5e-16, 1.0000000000000002, 1.0000000000000004], transform="ordinal", method=method
    )
    assert np.isfinite(found.coordinates).all()
    assert found.stress.stress1 < 1e-9


def test_a_collapsed_ordinal_fit_is_reported(random):
    points = random.normal(size=(30, 6))
    points[15:, 0] += 30
    found = embed(points=points, transform="ordinal")
    assert found.stress.stress1 < 1e-3
    assert codes(found) == ["degenerate_fit"]
    assert "transform=ratio" in found.warnings[0].message
    assert codes(embed(points=points[:15, :2], transform="ordinal")) == []


def test_gaps_are_counted_and_loose_objects_named(random):
    square = noisy(random, 8)
    square[0, 3:] = square[3:, 0] = np.nan
    found = embed(square, labels=list("abcdefgh"))
    assert codes(found) == ["missing_pairs", "too_few_pairs"]
    assert found.warnings[0].message.startswith("5 of 28")
    assert "'a'" in found.warnings[1].message


@each_method
@pytest.mark.parametrize(("size", "share"), [(30, 0.3), (400, 0.3), (400, 0.9)])
def test_gaps_do_not_hide_a_plane(random, method, size, share):
    points = random.random((size, 2))
    assert_same_shape(
        embed(with_gaps(random, distances_of(points), share), method=method).coordinates, points, 1e-6
    )


def test_interval_undoes_an_added_constant(random):
    points = random.random((30, 2))
    found = embed(squareform(pdist(points) + 5), transform="interval")
    assert found.stress.stress1 < 1e-8


def test_negative_disparities_beside_a_gap():
    condensed = pdist(np.random.default_rng(0).normal(size=(200, 10)))
    condensed[0] = np.nan
    interval, ratio = (
        embed(condensed=condensed, transform=kind, include="shepard") for kind in ("interval", "ratio")
    )
    assert interval.shepard.disparity.min() < 0
    assert interval.stress.stress1 < ratio.stress.stress1


@pytest.mark.parametrize("size", [10, 30, 200, 400])
def test_very_uneven_weights_do_not_derail_the_search(size):
    for seed in range(5):
        random = np.random.default_rng(seed)
        given = {"condensed": pdist(random.normal(size=(size, 5)))}
        given["weights"] = random.lognormal(0, 3, len(given["condensed"]))
        assert (
            embed(**given).stress.raw
            <= 1.001 * embed(**given, method="smacof", starts=4, max_iterations=200).stress.raw
        )


def test_a_weighting_tells_rounding_from_small_distances(random):
    points = random.normal(size=(30, 3))
    points[0, 0] += 1e13
    square = distances_of(points)
    square[1, 2] = square[2, 1] = 2e-16
    found = embed(square, weighting="elastic")
    assert len(np.unique(found.coordinates, axis=0)) == 29
    weights = np.where(square > 1e-15, square, np.inf) ** -2
    assert found.stress.normalized == pytest.approx(
        stress_of(found.coordinates, square, weights)[1], rel=1e-3
    )
    assert found.stress.normalized < 0.1
