"""Spheres, linear and diagonal constraints, and positions that pull."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from proximap import InputError, embed, project
from tests.core.plain import (
    ITERATIVE,
    assert_same_shape,
    distances_of,
    noisy,
    stress_of,
    symmetric,
    with_gaps,
)

TRANSFORMS = ["ratio", "interval", "ordinal", "spline"]


def model(shared, name):
    return json.loads((shared / "reference" / "models" / f"{name}.json").read_text())


def on_sphere(random, size, dimensions):
    points = random.normal(size=(size, dimensions))
    return 5 * points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["pvq10", "ekman", "trading", "pvq40"])
def test_spheres_reach_the_best_known_stress_from_every_seed(shared, name):
    case = model(shared, "sphere")["cases"][name]
    for transform, best in case["best_known"].items():
        for seed in range(10):
            options = {"dimensions": case["dimensions"], "transform": transform, "seed": seed}
            assert embed(case["distances"], constraint="sphere", **options).stress.stress1 < best + 1e-5


@pytest.mark.parametrize("name", ["rectangles", "FaceExp", "morse", "kinship_without_cousin"])
def test_maps_of_terms_reach_the_best_known_stress_from_every_seed(shared, name):
    case = model(shared, "constraint")["cases"][name]
    variables = dict(zip(case["external_names"], np.array(case["external"], float).T, strict=True))
    for fit in case["fits"]:
        options = {key: fit[key] for key in ("constraint", "transform", "dimensions")}
        for seed in range(10):
            found = embed(case["distances"], variables=variables, terms=list(variables), seed=seed, **options)
            assert found.stress.stress1 < fit["best_known"] + 1e-5, (fit, seed)


def test_db_rda_equals_vegans(shared):
    case = model(shared, "dune_designs")
    expected, data = case["dbrda"], {name: case[name] for name in ("points", "variables")}
    found = embed(
        **data, metric="braycurtis", method="classical", constraint="linear", terms=expected["terms"]
    )
    assert found.constraint.share == pytest.approx(expected["share"])
    assert found.eigenvalues == pytest.approx(expected["eigenvalues"])
    assert found.trace_share == pytest.approx(np.array(expected["eigenvalues"]) / expected["total"])
    for axis, scores in zip(found.coordinates.T, np.transpose(expected["linear_scores"]), strict=True):
        assert abs(np.corrcoef(axis, scores)[0, 1]) == pytest.approx(1)


def test_db_rda_of_euclidean_points_is_the_pca_of_their_fitted_values(random):
    x, site, points = random.normal(size=30), random.integers(3, size=30), random.normal(size=(30, 5))
    design = np.column_stack([np.ones(30), x, site == 1, site == 2])
    fitted = design @ np.linalg.lstsq(design, points - points.mean(axis=0))[0]
    left, lengths, _ = np.linalg.svd(fitted, full_matrices=False)
    variables = {"x": x, "site": [f"s{each}" for each in site]}
    for data in ({"points": points}, {"distances": distances_of(points)}):
        found = embed(
            **data, variables=variables, method="classical", constraint="linear", terms=["x", "site"]
        )
        assert_same_shape(found.coordinates, left[:, :2] * lengths[:2], 1e-9)
        assert found.constraint.share == pytest.approx((fitted**2).sum() / 30 / points.var(axis=0).sum())
        assert found.constraint.columns == ["x", "site=s1", "site=s2"]
        columns = design[:, 1:] - design[:, 1:].mean(axis=0)
        assert columns @ found.constraint.coefficients == pytest.approx(found.coordinates)


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_points_on_a_sphere_are_recovered_despite_gaps(random, method, dimensions):
    points = on_sphere(random, 25, dimensions)
    square = with_gaps(random, distances_of(points), 0.2)
    found = embed(square, constraint="sphere", dimensions=dimensions, method=method, tolerance=1e-12)
    assert_same_shape(found.coordinates, points, 1e-4)
    assert found.constraint.radius == pytest.approx(5, 1e-4)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("constraint", ["sphere", "linear", "diagonal"])
def test_a_weighted_map_with_gaps_is_allowed_and_a_minimum_among_the_allowed(random, transform, constraint):
    columns = random.normal(size=(16, 2))
    square = with_gaps(random, noisy(random, 16) + 2 * distances_of(columns), 0.1)
    weights, terms = symmetric(random, 16), [] if constraint == "sphere" else ["a", "b"]
    variables = dict(zip("ab", columns.T, strict=True))
    found = embed(
        square, weights=weights, variables=variables, terms=terms, constraint=constraint, transform=transform
    )
    columns = columns - columns.mean(axis=0)
    if constraint == "sphere":
        start, radius = np.arctan2(*found.coordinates.T), found.constraint.radius
        allowed = lambda angles: radius * np.column_stack([np.sin(angles), np.cos(angles)])  # noqa: E731
    else:
        start, free = found.constraint.coefficients.ravel(), 1 if constraint == "linear" else np.eye(2)
        allowed = lambda factors: columns @ (free * factors.reshape(2, 2))  # noqa: E731
    assert allowed(start) == pytest.approx(found.coordinates)

    def stress1(parameters):
        return stress_of(allowed(parameters), square, weights, transform)[2]

    assert found.stress.stress1 == pytest.approx(stress1(start))
    assert minimize(stress1, start, options={"maxiter": 10}).fun > found.stress.stress1 * (1 - 1e-4)


def test_a_new_object_lands_on_the_sphere(random):
    points = on_sphere(random, 40, 3)
    found = embed(distances_of(points[:30]), constraint="sphere", dimensions=3)
    rows = distances_of(points)[30:, :30]
    assert_same_shape(np.vstack([found.coordinates, project(found, rows).coordinates]), points, 1e-5)
    placed = project(found, rows * random.uniform(0.7, 1.3, rows.shape)).coordinates
    assert np.linalg.norm(placed, axis=1) == pytest.approx(found.constraint.radius)


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("weight", [0.02, 1])
def test_pulled_objects_minimise_stress_plus_their_springs(random, method, weight):
    points = random.normal(size=(15, 2))
    square = distances_of(points) * symmetric(random, 15, 0.9, 1.1)
    weights, given = symmetric(random, 15), points + 10 + 0.3 * random.normal(size=(15, 2))
    given[10:] = np.nan

    def total(flat):
        coordinates = flat.reshape(15, 2)
        springs = weight * np.nansum(weights.sum(axis=1)[:, None] * (coordinates - given) ** 2)
        return springs + squareform(weights) @ (pdist(coordinates) - squareform(square)) ** 2

    found = embed(square, weights=weights, fixed=given, fixed_weight=weight, method=method, tolerance=1e-12)
    assert found.coordinates.ravel() == pytest.approx(minimize(total, points.ravel() + 10).x, abs=1e-3)
    assert found.stress.raw == pytest.approx(stress_of(found.coordinates, square, weights)[0])


def test_a_strong_pull_holds_and_a_box_still_binds(random):
    square, given = noisy(random, 12), np.vstack([random.normal(size=(5, 2)), np.full((7, 2), np.nan)])
    held, pulled = embed(square, fixed=given), embed(square, fixed=given, fixed_weight=1e6)
    assert pulled.coordinates == pytest.approx(held.coordinates, abs=1e-3)
    boxed = embed(square, fixed=given, fixed_weight=0.1, box_min=[-0.5, None])
    assert boxed.coordinates[:, 0].min() == pytest.approx(-0.5)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"constraint": "sphere", "dimensions": 1}, "two `dimensions`"),
        ({"constraint": "sphere", "method": "classical"}, "no classical form"),
        ({"constraint": "sphere", "fixed": np.ones((9, 2))}, "no `fixed` points"),
        ({"constraint": "linear"}, "needs `terms`"),
        ({"constraint": "linear", "terms": ["z"]}, "which is no variable"),
        ({"constraint": "linear", "terms": ["x", "x"]}, "is a repeat"),
        ({"constraint": "linear", "terms": ["same"]}, "same for all"),
        ({"constraint": "linear", "terms": ["gappy"]}, "has no value for"),
        ({"constraint": "diagonal", "terms": ["site"]}, "one term of numbers for each"),
        ({"fixed_weight": 1}, "needs `fixed`"),
        ({"keep_neighbours": 3, "constraint": "sphere"}, "Keep one"),
        ({"keep_neighbours": 3, "method": "smacof"}, "method=auto"),
        ({"terms": ["x"]}, "`terms`"),
    ],
)
def test_what_cannot_work_is_refused_with_its_reason(random, options, reason):
    variables = {"x": np.arange(9), "same": np.ones(9), "site": [*"abcabcabc"], "gappy": [np.nan, *range(8)]}
    with pytest.raises(InputError, match=reason):
        embed(noisy(random, 9), variables=variables, **options)


def test_a_cap_of_a_sphere_is_seen_from_above(random):
    cap = np.column_stack([random.uniform(-0.4, 0.4, (30, 2)), np.ones(30)])
    found = embed(points=cap / np.linalg.norm(cap, axis=1, keepdims=True), constraint="sphere", dimensions=3)
    assert np.linalg.norm(found.coordinates, axis=1) == pytest.approx(1, rel=1e-3)
    assert np.corrcoef(pdist(found.coordinates[:, :2]), pdist(found.coordinates))[0, 1] > 0.99
