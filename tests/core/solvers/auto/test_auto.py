import itertools

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits
from sklearn.manifold import MDS

from proximap import Pairs, align, embed, evaluate
from tests.core.plain import COMPLETE, GAPPY, RATIO_ONLY, codes, distances_of, noisy, stress_of


@pytest.mark.parametrize("name", COMPLETE + RATIO_ONLY + GAPPY)
def test_reaches_the_best_known_stress(reference, name):
    case = reference(name)
    for model, known in case["stress"].items():
        transform, _, ties = model.partition("_")
        for seed in range(10):
            found = embed(case["distances"], transform=transform, ties=ties or None, seed=seed)
            assert found.stress.stress1 <= known["best_known"] + 1e-4, (model, seed)
            assert found.converged


@pytest.mark.parametrize("name", [name for name in COMPLETE if name != "trading"])
def test_sammon_error_is_no_higher_than_that_of_r(reference, name):
    case = reference(name)
    assert embed(case["distances"], weighting="sammon").stress.normalized <= case["sammon"]["error"] * (
        1 + 1e-8
    )


@pytest.mark.parametrize("dimensions", [1, 2, 3, 6])
@pytest.mark.parametrize("kind", ["normal", "heavy tails", "duplicates", "clusters"])
@pytest.mark.parametrize("size", [200, 350])
def test_is_no_worse_than_scikit_learn(random, size, kind, dimensions):
    points = {
        "normal": random.normal(size=(size, 8)),
        "heavy tails": random.standard_cauchy((size, 8)),
        "duplicates": random.integers(2, size=(size, 8)),
        "clusters": 30 * random.normal(size=(9, 8))[random.integers(9, size=size)]
        + random.normal(size=(size, 8)),
    }[kind]
    square = distances_of(points)
    peer = MDS(dimensions, metric="precomputed", init="classical_mds").fit_transform(square)
    assert embed(square, dimensions=dimensions).stress.raw <= stress_of(peer, square)[0]


@pytest.mark.parametrize("options", [{"init": "random"}, {"starts": 3}])
@pytest.mark.parametrize("size", [30, 700])
def test_the_search_alone_recovers_a_plane(random, size, options):
    assert embed(points=random.random((size, 2)), **options).stress.stress1 < 1e-9


@pytest.mark.parametrize(("size", "dimensions"), [(20, 2), (40, 4), (100, 2), (200, 1), (200, 5), (400, 2)])
def test_the_reported_starts_give_the_map_again_on_any_threads(random, size, dimensions):
    square = distances_of(random.standard_t(3, (size, 12)))
    found = embed(square, dimensions=dimensions, threads=2)
    again = embed(square, dimensions=dimensions, starts=found.options.starts, threads=1)
    assert np.array_equal(again.coordinates, found.coordinates)
    assert again.starts == found.starts
    assert 1 <= found.starts.reached_best <= found.starts.tried


@pytest.mark.parametrize("starts", [1, 5, 33, 70])
def test_tries_as_many_starts_as_asked_and_counts_each_once(random, starts):
    found = embed(distances_of(random.random((12, 2))) + 0.01 * (1 - np.eye(12)), starts=starts)
    assert found.starts.tried == starts
    assert starts / 2 < found.starts.reached_best <= starts


@pytest.mark.parametrize(("size", "seed"), [(100, 0), (300, 0), (500, 0), (500, 1), (500, 2), (3000, 0)])
def test_recovers_a_sensor_network(size, seed):
    sensors = np.random.default_rng(seed).random((size, 2))
    distances, nearest = (found[:, 1:].ravel() for found in KDTree(sensors).query(sensors, 16))
    found = embed(pairs=Pairs(np.arange(size).repeat(15), nearest, distances))
    assert align(found.coordinates, sensors).rmse < 1e-3


@pytest.mark.parametrize("seed", range(20))
def test_one_dimension_finds_the_best_of_all_orders(seed):
    square = noisy(np.random.default_rng(seed), 8)
    ranks = np.array(list(itertools.permutations(range(8))))
    # For a given order the best places are known (Defays, 1978), and stress falls as they spread.
    places = (square * np.sign(ranks[:, :, None] - ranks[:, None])).mean(axis=2)
    best = (square**2).sum() / 2 - 8 * (places**2).sum(axis=1).max()
    assert embed(square, dimensions=1).stress.raw == pytest.approx(best)


def test_transforms_fit_the_digits_better_than_ratio():
    points = load_digits().data[:500]
    ratio, interval, ordinal = (
        embed(points=points, transform=kind) for kind in ("ratio", "interval", "ordinal")
    )
    assert ordinal.stress.stress1 < interval.stress.stress1 < ratio.stress.stress1
    assert (
        ordinal.stress.stress1
        < evaluate(ratio.coordinates, points=points, transform="ordinal").stress.stress1
    )
    assert codes(ordinal) == []


@pytest.mark.parametrize("size", [40, 400])
def test_ordinal_undoes_a_monotone_distortion(random, size):
    points = random.random((size, 2))
    found = embed(condensed=np.exp(3 * pdist(points)), transform="ordinal")
    assert align(found.coordinates, points).rmse < 5e-3


@pytest.mark.parametrize("size", [30, 400])
def test_initial_keeps_its_pose(random, size):
    square = noisy(random, size, 2)
    start = embed(square).coordinates @ [[0.6, 0.8], [0.8, -0.6]]
    found = embed(square, initial=start + 0.02 * random.normal(size=start.shape), starts=5)
    assert np.abs(found.coordinates - start).max() < 0.1
    assert found.starts.tried == found.options.starts == 1


@pytest.mark.parametrize("factor", [1e-60, 1e60])
def test_initial_may_be_in_another_unit(random, factor):
    best = embed(square := noisy(random, 30))
    assert embed(square, initial=best.coordinates * factor).stress.raw == pytest.approx(
        best.stress.raw, rel=1e-6
    )
