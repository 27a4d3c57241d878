import numpy as np
import pytest
from sklearn.manifold import smacof

from proximap import embed
from tests.core.plain import assert_never_rises, assert_same_shape, noisy, stress_of, symmetric, with_gaps

VARIANTS = [
    {"method": "smacof"},
    {"method": "geometric"},
    {"method": "geometric", "steps": 3},
    {"method": "geometric", "update": "simultaneous"},
    {"method": "geometric", "update": "simultaneous", "steps": 2},
    {"method": "geometric", "search": "global"},
    {"method": "geometric", "search": "global", "update": "simultaneous"},
]


def geometric_sweep(points, square, weights, steps, simultaneous):
    moved = points.copy()
    others = points if simultaneous else moved
    for j in range(len(points)):
        for _ in range(steps):
            proposals, mass = 0, 0
            for i in range(len(points)):
                if i != j and not np.isnan(square[i, j]):
                    ray = moved[j] - others[i]
                    proposals += weights[i, j] * (others[i] + square[i, j] * ray / np.linalg.norm(ray))
                    mass += weights[i, j]
            moved[j] = proposals / mass
    return moved


@pytest.mark.parametrize(("size", "dimensions"), [(30, 1), (30, 2), (30, 3), (30, 7), (650, 2)])
def test_smacof_equals_scikit_learn_iterate_for_iterate(random, size, dimensions):
    square, start = noisy(random, size), random.normal(size=(size, dimensions))
    expected = start
    for iterations in range(1, 7):
        expected = smacof(square, n_components=dimensions, init=expected, n_init=1, max_iter=1)[0]
        found = embed(
            square,
            method="smacof",
            initial=start,
            dimensions=dimensions,
            max_iterations=iterations,
            tolerance=0,
        )
        np.testing.assert_allclose(found.coordinates, expected, atol=1e-9)
    assert found.trace[0].stress == pytest.approx(stress_of(start, square)[0], rel=1e-12)


def test_weighted_smacof_is_the_guttman_transform(random):
    square, weights = with_gaps(random, noisy(random, 25), 0.3), symmetric(random, 25)
    expected = start = random.normal(size=(25, 2))
    counted = np.where(np.isnan(square), 0, weights)
    for _ in range(5):
        ratios = (
            counted
            * np.nan_to_num(square)
            / (np.linalg.norm(expected[:, None] - expected, axis=2) + np.eye(25))
        )
        laplacian, pulls = (np.diag(matrix.sum(axis=1)) - matrix for matrix in (counted, ratios))
        expected = np.linalg.pinv(laplacian, rtol=1e-10) @ pulls @ expected
    found = embed(square, weights=weights, method="smacof", initial=start, max_iterations=5, tolerance=0)
    np.testing.assert_allclose(found.coordinates, expected, atol=1e-9)


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize(
    ("steps", "update"), [(1, "sequential"), (3, "sequential"), (1, "simultaneous"), (2, "simultaneous")]
)
@pytest.mark.parametrize("dimensions", [1, 2, 3, 5])
def test_geometric_equals_a_plain_loop(random, dimensions, steps, update, uneven):
    square, weights = noisy(random, 19), np.ones((19, 19))
    if uneven:
        square, weights = with_gaps(random, square, 0.2), symmetric(random, 19)
    expected = start = random.normal(size=(19, dimensions))
    for _ in range(3):
        expected = geometric_sweep(expected, square, weights, steps, update == "simultaneous")
    options = {
        "steps": steps,
        "update": update,
        "dimensions": dimensions,
        "max_iterations": 3,
        "tolerance": 0,
    }
    found = embed(square, weights=weights, method="geometric", initial=start, **options)
    np.testing.assert_allclose(found.coordinates, expected - expected.mean(axis=0), atol=1e-10)


@pytest.mark.parametrize(("size", "dimensions", "uneven"), [(130, 2, False), (256, 3, True), (643, 10, True)])
def test_a_long_sweep_equals_a_plain_loop_on_any_threads(random, size, dimensions, uneven):
    square, weights = noisy(random, size), 1 - np.eye(size)
    if uneven:
        square, weights = with_gaps(random, square, 0.2), symmetric(random, size)
    start = random.normal(size=(size, dimensions))
    expected, counted = start.copy(), np.where(np.isnan(square), 0, weights)
    for j in [*range(size)] * 2:
        rays = expected[j] - expected
        lengths = np.nan_to_num(square[j]) / np.maximum(np.linalg.norm(rays, axis=1), 1e-30)
        expected[j] = np.average(expected + lengths[:, None] * rays, axis=0, weights=counted[j])
    options = {"initial": start, "dimensions": dimensions, "max_iterations": 2}
    if uneven:
        options["weights"] = weights
    alone, shared = (embed(square, method="geometric", threads=count, **options) for count in (1, 4))
    assert_same_shape(alone.coordinates, expected, 1e-12)
    assert alone.trace[-1].stress == pytest.approx(stress_of(expected, square, weights)[0], rel=1e-12)
    np.testing.assert_array_equal(alone.coordinates, shared.coordinates)


def test_geometric_on_few_known_pairs_equals_a_plain_loop(random):
    square, start = with_gaps(random, noisy(random, 400), 0.965), random.normal(size=(400, 2))
    found = embed(square, method="geometric", initial=start, max_iterations=1)
    assert_same_shape(found.coordinates, geometric_sweep(start, square, np.ones((400, 400)), 1, False), 1e-12)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@pytest.mark.parametrize(
    "model",
    [
        {},
        {"transform": "interval"},
        {"transform": "ordinal"},
        {"transform": "ordinal", "ties": "secondary"},
        {"weighting": "elastic"},
    ],
    ids=str,
)
def test_trace_never_rises(variant, model):
    for seed in range(4):
        random = np.random.default_rng(seed)
        square = with_gaps(random, np.round(noisy(random, 15) ** 0.5, 1), 0.1 * (seed % 2))
        assert_never_rises(embed(square, init="random", seed=seed, max_iterations=200, **variant, **model))


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@pytest.mark.parametrize("start", [[[0, 0], [1, 0]], [[0, 0], [0, 0]], [[0, 0], [40, 9]]])
def test_two_objects_come_to_rest(variant, start):
    found = embed(condensed=[3], initial=start, **variant)
    assert found.stress.raw < 1e-20
    assert found.converged


@pytest.mark.parametrize("variant", [*VARIANTS, {"method": "auto"}], ids=str)
def test_coincident_points_part_in_all_directions(variant):
    found = embed(condensed=[3, 4, 5], initial=np.zeros((3, 2)), **variant)
    assert found.stress.stress1 < 1e-6


def test_global_search_leaves_the_trap_at_the_centre():
    fixed = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]])
    start = np.vstack([[0, 0], fixed])
    square = np.linalg.norm(start[:, None] - start, axis=2)
    square[0, 1:] = square[1:, 0] = 2
    weights = np.full((6, 6), 1e9)  # These hold the five fixed points still.
    weights[0] = weights[:, 0] = 1
    found = embed(square, weights=weights, initial=start, method="geometric", search="global")
    assert found.trace[0].stress == pytest.approx(4 + 4 * (2 - np.sqrt(2)) ** 2)
    assert found.stress.raw == pytest.approx(2.765065, abs=1e-5)


def test_global_search_ends_lower_than_local_on_average(random):
    square = noisy(random, 40, 6)
    local, wide = (
        np.mean(
            [
                embed(square, method="geometric", search=search, init="random", seed=seed).stress.raw
                for seed in range(20)
            ]
        )
        for search in ("local", "global")
    )
    assert wide < 0.99 * local


def test_one_seed_gives_both_methods_the_same_starts(random):
    square = noisy(random, 20)
    first, second = (
        embed(square, method=method, init="random", seed=7).trace[0].stress
        for method in ("geometric", "smacof")
    )
    assert first == second != embed(square, method="smacof", init="random", seed=8).trace[0].stress


def test_more_starts_never_do_worse(random):
    square = noisy(random, 25, 8)
    one, many = (embed(square, method="smacof", starts=starts) for starts in (1, 30))
    assert many.stress.raw < one.stress.raw
    assert (one.starts.tried, many.starts.tried) == (1, 30)
    assert_never_rises(many)


def test_tolerance_is_a_share_of_the_stress(random):
    stresses = np.array(
        [entry.stress for entry in embed(noisy(random, 30), method="smacof", tolerance=1e-3).trace]
    )
    gains = -np.diff(stresses) / stresses[:-1]
    assert gains[-1] < 1e-3 <= gains[:-1].min()
