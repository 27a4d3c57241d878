import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from proximap import LimitError, embed, evaluate
from tests.core.plain import assert_same_shape, codes


def test_many_points_need_no_matrix_and_fit_nearly_as_well(random):
    points = random.normal(size=(30_000, 10)) * np.linspace(1, 3, 10)
    tracemalloc.start()
    found = embed(points=points, include="shepard")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    on_sample = evaluate(found.coordinates[:3000], points=points[:3000]).stress.stress1
    assert on_sample < 1.01 * embed(points=points[:3000]).stress.stress1
    assert found.stress.stress1 == pytest.approx(on_sample, rel=0.02)
    assert found.stress.raw / found.stress.normalized == pytest.approx(
        30_000**2 * points.var(axis=0).sum(), rel=0.01
    )
    assert found.stress == evaluate(found.coordinates, points=points).stress
    assert found.stress.sampled_pairs > 1e6
    assert codes(found) == ["sampled"]
    pairs = found.shepard
    np.testing.assert_allclose(pairs.dissimilarity, np.linalg.norm(points[pairs.i] - points[pairs.j], axis=1))


def test_rare_far_groups_keep_their_distances(random):
    points = random.normal(size=(40_000, 10))
    centres = np.array([[60, 0], [0, 60], [-40, -40]]) @ np.linalg.qr(random.normal(size=(10, 2)))[0].T
    points[:15] += centres.repeat(5, axis=0)
    found = embed(points=points).coordinates
    means = [
        np.vstack([rows[:15].reshape(3, 5, -1).mean(axis=1), rows[15:].mean(axis=0)])
        for rows in (found, points)
    ]
    np.testing.assert_allclose(pdist(means[0]), pdist(means[1]), rtol=0.1)
    assert max(pdist(found[first : first + 5]).max() for first in (0, 5, 10)) < 15


def test_many_points_in_a_plane_are_recovered(random):
    points = random.random((6000, 2))
    assert_same_shape(embed(points=points).coordinates[:500], points[:500], 1e-6)


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_many_copies_of_one_or_two_points(method):
    points = np.ones((6000, 3))
    assert not embed(points=points, method=method).coordinates.any()
    points[77, 0] = 5
    assert_same_shape(embed(points=points, method=method).coordinates[70:80], points[70:80], 1e-9)


def test_threads_do_not_change_the_map(random):
    points = random.random((6000, 5))
    one, three = (embed(points=points, metric="manhattan", threads=threads).coordinates for threads in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_time_limit_still_places_every_point(random):
    found = embed(points=random.random((20_000, 3)), time_limit=1e-6)
    assert (found.stop_reason, found.converged) == ("time_limit", False)
    assert found.stress.stress1 < 0.4


def test_classical_is_pca(random):
    points = random.normal(size=(20_000, 6)) * np.arange(1, 7)
    found = embed(points=points, method="classical", include="spectrum")
    peer = PCA(6).fit(points)
    np.testing.assert_allclose(np.abs(found.coordinates), np.abs(peer.transform(points)[:, :2]), atol=1e-9)
    np.testing.assert_allclose(found.spectrum.eigenvalues[:6], peer.singular_values_**2)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "smacof"},
        {"method": "classical", "metric": "cosine"},
        {"transform": "ordinal"},
        {"weighting": "sammon"},
    ],
)
def test_what_needs_a_matrix_is_refused(random, options):
    with pytest.raises(LimitError, match="5,000"):
        embed(points=random.random((5001, 2)), **options)
