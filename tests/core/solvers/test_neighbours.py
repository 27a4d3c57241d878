import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from proximap import embed, evaluate, project
from proximap.objectives.neighbourhoods import affinities_of, forces_on, gaussian_shares, tree_of
from proximap.pairs.nearest import Nearest
from proximap.runtime.run import Run
from tests.core.plain import distances_of, stress_of, with_gaps


def recall(new, new_places, old, old_places, count=10):
    """The share of each new row's nearest old rows that are nearest on the map too."""
    wanted, found = (
        cdist(*each).argsort(axis=1)[:, :count] for each in ((new, old), (new_places, old_places))
    )
    return np.mean([len({*a} & {*b}) for a, b in zip(wanted, found, strict=True)]) / count


@pytest.fixture(scope="module")
def digits():
    return load_digits().data


@pytest.fixture(scope="module")
def mapped(digits):
    return embed(points=digits[:1500], keep_neighbours=10, include="quality")


@pytest.mark.parametrize(("size", "axes"), [(5, 2), (700, 1), (700, 2), (700, 3)])
def test_the_forces_are_those_of_t_sne(random, size, axes):
    square = distances_of(random.normal(size=(size, 6))) + np.diag(np.full(size, np.nan))
    points = (8 * random.normal(size=(axes, size))).astype(np.float32)
    with Run(1) as run:
        nearest = Nearest.in_rows(square, min(15, size - 1))
        forces = forces_on(points, affinities_of(nearest, 3, run), tree_of(points), run)
    p = np.zeros((size, size))
    np.put_along_axis(p, nearest.partners, gaussian_shares(nearest.distances, 3), axis=1)
    assert np.exp(-np.sum(p * np.log(p + 1e-300), axis=1)) == pytest.approx(3, 1e-3)
    p, gaps = (p + p.T) / (2 * size), points[:, :, None] - points[:, None]
    q = 1 / (1 + (gaps**2).sum(axis=0)) - np.eye(size)
    assert forces.attraction == pytest.approx((p * q * gaps).sum(axis=2), abs=1e-6)
    pushes = q**2 * gaps / q.sum()  # They nearly cancel in a crowd, so errors count against their sizes.
    assert np.linalg.norm(forces.repulsion - pushes.sum(axis=2)) < 0.1 * np.linalg.norm(
        abs(pushes).sum(axis=2)
    )


def test_digits_keep_their_neighbours_for_little_stress(digits, mapped):
    plain = embed(points=digits[:1500], include="quality")
    assert mapped.quality.recall > 0.55 > 2 * plain.quality.recall  # scikit-learn's t-SNE keeps 0.59.
    assert mapped.stress.stress1 < 1.06 * plain.stress.stress1
    assert mapped.stress.raw == pytest.approx(stress_of(mapped.coordinates, distances_of(digits[:1500]))[0])


def test_the_map_does_not_depend_on_the_threads(digits, mapped):
    assert (
        embed(points=digits[:1500], keep_neighbours=10, threads=1).coordinates == mapped.coordinates
    ).all()


@pytest.mark.parametrize(
    "options", [{}, {"transform": "ordinal"}, {"weighting": "sammon"}, {"dimensions": 3}]
)
def test_any_model_of_distances_with_gaps_gains(random, digits, options):
    square = with_gaps(random, distances_of(digits[:300]), 0.1)
    plain, kept = (embed(square, **options, keep_neighbours=count, include="quality") for count in (None, 10))
    assert kept.quality.recall > plain.quality.recall + 0.1
    assert kept.stress.stress1 < 1.06 * plain.stress.stress1


def test_many_points_get_approximate_neighbours(random, digits):
    points = digits[random.integers(len(digits), size=6000)] + 2 * random.normal(size=(6000, 64))
    plain, kept = (embed(points=points, keep_neighbours=count, include="quality") for count in (None, 10))
    assert kept.quality.recall > 4 * plain.quality.recall
    assert evaluate(kept, points=points).stress.stress1 < 1.06 * evaluate(plain, points=points).stress.stress1


def test_new_objects_join_their_neighbours(digits, mapped):
    old, new = digits[:1500], digits[1500:]
    placed = project(mapped, cdist(new, old)).coordinates
    by_stress = project(mapped.coordinates, cdist(new, old)).coordinates
    assert (
        recall(new, placed, old, mapped.coordinates)
        > 0.4
        > 2 * recall(new, by_stress, old, mapped.coordinates)
    )
    assert project(mapped, cdist(old[:5], old)).coordinates == pytest.approx(mapped.coordinates[:5])

    grown = embed(points=digits, keep_neighbours=10, fixed=np.vstack([mapped.coordinates, placed * np.nan]))
    assert (grown.coordinates[:1500] == mapped.coordinates).all()
    assert recall(new, grown.coordinates[1500:], old, mapped.coordinates) > 0.35


@pytest.mark.parametrize("points", [np.zeros((9, 3)), np.eye(2), np.eye(4), np.repeat(np.eye(5), 20, axis=0)])
def test_awkward_data_gives_a_finite_map(points):
    assert np.isfinite(embed(points=points, keep_neighbours=10).coordinates).all()
