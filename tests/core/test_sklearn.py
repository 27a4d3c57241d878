import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import manifold
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import proximap
from proximap.sklearn import MDS
from tests.core.plain import assert_same_shape, distances_of, noisy


@parametrize_with_checks([MDS(), MDS(metric="precomputed"), MDS(metric_mds=False), MDS(method="classical")])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_takes_every_parameter_of_scikit_learns():
    assert MDS().get_params().keys() == manifold.MDS().get_params().keys()


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"metric_mds": False},
        {"metric": "cosine"},
        {"metric": "l1", "n_components": 3, "n_jobs": -1},
        {"metric": "minkowski", "metric_params": {"p": 3}},
        {"metric": lambda a, b: abs(a - b).max(), "random_state": np.random.RandomState(0)},
        {
            "metric": "seuclidean",
            "metric_params": {"V": np.arange(1.0, 6)},
            "max_iter": 3000,
            "eps": 1e-9,
            "n_init": 2,
            "init": "random",
        },
    ],
)
def test_the_same_call_fits_the_same_dissimilarities_at_least_as_well(random, parameters):
    points = random.normal(size=(40, 5))
    ours, theirs = (
        kind(**{"init": "classical_mds"} | parameters).fit(points) for kind in (MDS, manifold.MDS)
    )
    assert ours.dissimilarity_matrix_ == pytest.approx(theirs.dissimilarity_matrix_, abs=1e-6)
    assert 0.8 * theirs.stress_ < ours.stress_ <= theirs.stress_ * (1 + 1e-6)
    assert ours.transform(points[:4]) == pytest.approx(ours.embedding_[:4], abs=0.01)


def test_precomputed_distances_under_their_old_names(random):
    points = random.normal(size=(25, 2))
    square = distances_of(points[:20])
    fitted = MDS(dissimilarity="precomputed").fit(square)
    assert_same_shape(
        np.vstack([fitted.embedding_, fitted.transform(cdist(points[20:], points[:20]))]), points, 1e-6
    )
    square[0, 1] = square[1, 0] = 0  # Missing, for a non-metric fit.
    ordinal = MDS(metric=False, dissimilarity="precomputed").fit_transform(square, init=points[:20])
    assert np.corrcoef(pdist(ordinal), pdist(points[:20]))[0, 1] > 0.99


def test_our_options_survive_clone_search_and_pickle():
    features, species = load_iris(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), MDS(transform="interval"), LogisticRegression()).set_output(
        transform="pandas"
    )
    search = GridSearchCV(
        clone(pipeline), {"mds__weighting": [None, "sammon"]}, cv=2, error_score="raise"
    ).fit(features, species)
    assert search.best_score_ > 0.8
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best["mds"].result_.options.transform == "interval"
    assert list(best[:-1].transform(features[:3]).columns) == ["mds0", "mds1"]
    with pytest.raises(ValueError, match="Did you mean `weighting`"):
        MDS(wieghting="sammon").fit(features)


def test_doubts_are_python_warnings_at_the_callers_line(random):
    square = noisy(random, 20)
    for call in (
        lambda: MDS(metric="precomputed", max_iter=1, method="smacof").fit(square),
        lambda: proximap.embed(square, method="smacof", max_iterations=1),
    ):
        with pytest.warns(proximap.MapWarning, match="^not_converged: ") as caught:
            call()
        assert [each.filename for each in caught] == [__file__]
