"""Maps from near pairs only must not end in a fold."""

import json

import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks import scenes
from benchmarks.scenes import stress_from_truth
from proximap import Pairs, align, embed
from tests.core.plain import codes, distances_of, with_gaps


@pytest.mark.parametrize("shape", [*scenes.FLOORS, *scenes.VOLUMES])
@pytest.mark.parametrize("size", [120, 280, 450])
def test_ranges_reach_the_stress_of_the_true_positions(shape, size):
    scene = scenes.ranges(shape, size, seed=11)
    found = embed(pairs=scene.pairs, dimensions=scene.truth.shape[1])
    assert found.stress.raw <= 1.05 * stress_from_truth(scene)
    assert found.converged
    assert "outlying_pairs" not in codes(found)


@pytest.mark.parametrize("make", [scenes.strip, scenes.scattered_pairs])
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("size", "seed"), [(25, 20), (60, 21), (150, 22), (300, 23)])
def test_exact_pairs_that_fix_a_map_give_it_back(make, dimensions, size, seed):
    scene = make(size, dimensions, seed)
    found = embed(pairs=scene.pairs, dimensions=dimensions)
    assert found.stress.stress1 < 1e-6
    assert align(found.coordinates, scene.truth).rmse < 1e-3 * scene.truth.std()
    assert found.converged
    assert codes(found) == []


@pytest.mark.parametrize(
    "options", [{"weighting": "sammon"}, {"transform": "interval"}, {"transform": "ordinal"}]
)
def test_other_models_do_not_fold_either(options):
    scene = scenes.ranges("U", 200, seed=12, partners=20)
    found, expected = (embed(pairs=scene.pairs, initial=start, **options) for start in (None, scene.truth))
    assert found.stress.raw <= 1.05 * expected.stress.raw


def test_the_cases_that_folded(shared):
    strip, corridor = (
        embed(**json.loads((shared / "cases" / "solver" / f"{name}.json").read_text()))
        for name in ("strip", "corridor")
    )
    assert strip.stress.stress1 < 1e-4
    assert corridor.stress.raw <= 63


@pytest.mark.parametrize(("size", "partners"), [(150, 14), (500, 14), (400, 40)])
def test_the_map_depends_on_neither_threads_nor_resent_options(size, partners):
    pairs = scenes.ranges("S", size, seed=13, partners=partners).pairs
    first = embed(pairs=pairs, threads=1)
    again = embed(pairs=pairs, threads=4, **vars(first.options))
    np.testing.assert_array_equal(again.coordinates, first.coordinates)


@pytest.mark.parametrize("limit", [{"time_limit": 1e-4}, {"max_iterations": 3}])
def test_limits_stop_the_search(limit):
    found = embed(pairs=scenes.ranges("ring", 600, seed=14).pairs, **limit)
    assert [found.stop_reason] == list(limit)
    assert found.iterations <= 3
    assert np.isfinite(found.coordinates).all()


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_star_and_a_path_fit_exactly(dimensions):
    others, lengths = np.arange(1, 400), np.linspace(1, 2, 399)
    for first in (0 * others, others - 1):
        assert embed(pairs=Pairs(first, others, lengths), dimensions=dimensions).stress.stress1 < 1e-6


@pytest.mark.parametrize("method", ["auto", "smacof"])
def test_a_perfect_start_is_kept_however_short_the_pairs(method):
    scene = scenes.ranges("hall", 1500, seed=15, noise=0)
    found = embed(pairs=scene.pairs, initial=scene.truth, method=method)
    np.testing.assert_allclose(found.coordinates, scene.truth - scene.truth.mean(axis=0), atol=1e-6)


def nearest_ranges(truth, noise, random):
    """Each point's distances to its ten nearest, with errors in proportion."""
    size = len(truth)
    ends = np.column_stack([np.arange(size).repeat(10), KDTree(truth).query(truth, 11)[1][:, 1:].ravel()])
    first, second = np.unique(np.sort(ends), axis=0).T
    lengths = np.linalg.norm(truth[first] - truth[second], axis=1) * random.normal(1, noise, len(first))
    return scenes.Scene(truth, Pairs(first, second, lengths))


@pytest.mark.parametrize("seed", range(3))
def test_large_errors_on_long_ranges_are_not_taken_for_a_fold(seed):
    random = np.random.default_rng(seed)
    scene = nearest_ranges(random.standard_t(4, (400, 2)), 0.03, random)
    found = embed(pairs=scene.pairs)
    assert found.stress.raw <= 1.05 * stress_from_truth(scene)
    assert found.starts.tried <= 8


@pytest.mark.parametrize("seed", range(5))
def test_a_narrow_spiral_of_nearest_neighbours(seed):
    random = np.random.default_rng(seed)
    angles = 2 + 10 * np.sqrt(random.random(200))
    truth = (angles + random.uniform(-1.2, 1.2, 200))[:, None] * np.column_stack(
        [np.cos(angles), np.sin(angles)]
    )
    scene = nearest_ranges(truth, 0.01, random)
    assert embed(pairs=scene.pairs).stress.raw <= 1.1 * stress_from_truth(scene)


@pytest.mark.parametrize("seed", range(4))
def test_a_plane_with_gaps_converges_in_three_dimensions(seed):
    random = np.random.default_rng(seed)
    found = embed(with_gaps(random, distances_of(random.random((40, 2))), 0.3), dimensions=3)
    assert found.converged
    assert found.stress.stress1 < 1e-6


def test_a_chain_of_vanishing_pairs_under_a_weighting():
    ends = np.arange(8)
    found = embed(pairs=Pairs(ends, ends + 1, np.array([1e-25] * 7 + [1])), weighting="elastic")
    assert found.stress.stress1 < 1e-9
