import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import proximap
from tests.core.plain import ITERATIVE, assert_same_shape, noisy, plain_spline, symmetric, with_gaps

CASES = ["ekman", "eurodist", "gruijter", "kinship", "morse", "trading", "varespec", "wish"]


def bent(distances):
    """The inverse of a quadratic, which a spline undoes exactly."""
    return np.sqrt(distances + 1) - 1


@pytest.mark.parametrize("name", CASES)
def test_every_seed_reaches_the_best_known_stress(name, reference, shared):
    best = json.loads((shared / "reference/models/spline.json").read_text())[name]
    distances = reference(name)["distances"]
    theirs = proximap.evaluate(best["coordinates"], distances, transform="spline")
    assert theirs.stress.stress1 == pytest.approx(best["best_known"], abs=1e-6)
    for seed in range(10):
        assert (
            proximap.embed(distances, transform="spline", seed=seed).stress.stress1
            < best["best_known"] + 1e-4
        )


@pytest.mark.parametrize("weighting", [None, "elastic"])
def test_the_stress_is_that_of_a_plain_fit_with_gaps_and_weights(random, weighting):
    square, weights = with_gaps(random, noisy(random, 15), 0.2), symmetric(random, 15)
    found = proximap.embed(square, weights=weights, weighting=weighting, transform="spline", starts=2)
    known = ~np.isnan(values := squareform(square, checks=False))
    values, distances, weights = values[known], pdist(found.coordinates)[known], squareform(weights)[known]
    weights = weights / values**2 if weighting else weights
    errors = distances - plain_spline(values, distances, weights)
    assert found.stress.stress1 == pytest.approx(
        np.sqrt(weights @ errors**2 / (weights @ distances**2)), rel=1e-8
    )


@pytest.mark.parametrize(("method", "size"), [*((method, 25) for method in ITERATIVE), ("auto", 200)])
def test_a_curved_relation_is_undone(random, method, size):
    points = 3 * random.random((size, 2))
    found = proximap.embed(condensed=bent(pdist(points)), transform="spline", method=method)
    assert_same_shape(
        found.coordinates * pdist(points).mean() / pdist(found.coordinates).mean(), points, 1e-4
    )


def test_projections_follow_the_curve(random):
    points = 3 * random.random((45, 2))
    mapped = proximap.embed(condensed=bent(pdist(points[:40])), transform="spline")
    both = np.vstack(
        [mapped.coordinates, proximap.project(mapped, bent(cdist(points[40:], points[:40]))).coordinates]
    )
    assert_same_shape(both * pdist(points).mean() / pdist(both).mean(), points, 2e-3)


def test_fixed_points_and_the_robust_loss_work_together(random):
    points = 3 * random.random((30, 2))
    square, fixed = squareform(bent(pdist(points))), np.where(np.arange(30)[:, None] < 4, points, np.nan)
    square[7, 9] = square[9, 7] = square[7, 9] + 0.5
    found = proximap.embed(square, transform="spline", fixed=fixed, loss="robust")
    np.testing.assert_allclose(found.coordinates, points, atol=5e-3)
    assert (found.outliers.i[0], found.outliers.j[0]) == (7, 9)


@pytest.mark.parametrize("levels", [1, 2, 3, 4])
def test_few_distinct_values_each_get_their_mean_distance(random, levels):
    distances = pdist(points := random.random((14, 2)))
    ratings = 1.0 + np.argsort(np.argsort(distances)) * levels // len(distances)
    given = {"condensed": ratings, "transform": "spline"}
    free = proximap.evaluate(points, condensed=ratings, transform="ordinal", ties="secondary")
    assert proximap.evaluate(points, **given).stress.stress1 == pytest.approx(free.stress.stress1, rel=1e-6)
    found = proximap.embed(**given, starts=2)
    assert np.isfinite(proximap.project(found, [ratings[:14]]).coordinates).all()
