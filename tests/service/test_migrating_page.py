"""What docs/migrating.md says of scikit-learn holds for the installed one."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS
from sklearn.neighbors import kneighbors_graph

import proximap

D = squareform(pdist(np.random.default_rng(0).random((30, 5)), "cityblock"))


def theirs(**options):
    return MDS(2, metric="precomputed", init="classical_mds", n_init=1, **options).fit(D)


def test_smacof_takes_the_same_steps_and_has_the_same_raw_stress():
    fit, ours = (
        theirs(max_iter=20, eps=0.0),
        proximap.embed(D, method="smacof", max_iterations=20, tolerance=0),
    )
    assert pdist(ours.coordinates) == pytest.approx(pdist(fit.embedding_))
    assert ours.stress.raw == pytest.approx(fit.stress_)


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
def test_their_normalized_stress_converts_to_stress1(transform):
    fit = theirs(metric_mds=transform == "ratio", normalized_stress=True, max_iter=3000, eps=1e-12)
    ours = proximap.evaluate(coordinates=fit.embedding_, distances=D, transform=transform)
    assert ours.stress.stress1 == pytest.approx(fit.stress_ / np.hypot(1, fit.stress_), rel=1e-5)


def test_a_graph_of_neighbours_is_a_list_of_pairs():
    points = np.random.default_rng(0).random((40, 2))
    graph = kneighbors_graph(points, 12, mode="distance")
    assert proximap.evaluate(points, graph).stress.stress1 < 1e-12
    assert pdist(proximap.embed(graph).coordinates) == pytest.approx(pdist(points), abs=1e-3)
