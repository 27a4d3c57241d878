"""loss=robust sets bad pairs aside, names them, and costs little on clean data."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.distance import pdist, squareform

from benchmarks import scenes
from proximap import InputError, LimitError, align, embed, evaluate
from tests.core.plain import ITERATIVE, codes, stress_of


def error_of(coordinates, scene):
    return np.median(np.linalg.norm(coordinates - scene.truth, axis=1))


def spoiled(random, size, fault, noise=0.1):
    """True positions, their distances with 8% made wrong, and which those are."""
    truth = 50 * random.random((size, 2))
    distances = np.abs(random.normal(pdist(truth), noise))
    is_bad = (random.random(len(distances)) < 0.08) & (distances > 5)
    wrong = {"long": distances + random.uniform(5, 25, len(distances)), "short": distances / 4, "code": 9999}
    return truth, np.where(is_bad, wrong[fault], distances), is_bad


def listed(result):
    marks = np.zeros((len(result.coordinates),) * 2, bool)
    marks[result.outliers.i, result.outliers.j] = True
    return marks | marks.T


@pytest.mark.parametrize("shape", ["hall", "U", "S", "ring"])
def test_devices_with_bad_ranges(shape):
    scene = scenes.survey(shape, seed=42)
    result = embed(pairs=scene.pairs, fixed=scene.fixed, loss="robust")
    assert error_of(result.coordinates, scene) < 1.3 * error_of(scenes.fit_from_truth(scene), scene)
    found = listed(result)[scene.pairs.first, scene.pairs.second]
    assert found[scene.is_bad].mean() > 0.95
    assert found[~scene.is_bad].mean() < 0.02
    assert not {"outlying_pairs", "fixed_conflict"} & set(codes(result))


def test_the_default_loss_points_to_the_robust_one():
    scene = scenes.survey("T", seed=42)
    warnings = {each.code: each.message for each in embed(pairs=scene.pairs, fixed=scene.fixed).warnings}
    assert "loss=robust" in warnings["outlying_pairs"]


@pytest.mark.parametrize("fault", ["long", "short", "code"])
@pytest.mark.parametrize("size", [15, 320])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_complete_matrix(random, size, fault, noise):
    truth, distances, is_bad = spoiled(random, size, fault, noise)
    result = embed(condensed=distances, loss="robust")
    assert align(result.coordinates, truth).rmse < noise + 1e-6
    found = squareform(listed(result))
    assert found[is_bad].all()
    assert found[~is_bad].mean() < 0.002
    assert result.stress.raw == pytest.approx(stress_of(result.coordinates, squareform(distances))[0])
    assert (result.converged, codes(result)) == (True, [])


@pytest.mark.parametrize("method", ITERATIVE)
def test_the_map_is_scipys_minimum_of_the_cauchy_loss(random, method):
    truth, distances, _ = spoiled(random, 20, "long")
    result = embed(condensed=distances, loss="robust", loss_scale=0.4, method=method, tolerance=1e-11)
    peer = least_squares(
        lambda flat: pdist(flat.reshape(-1, 2)) - distances, truth.ravel(), loss="cauchy", f_scale=0.4
    )
    errors = pdist(result.coordinates) - distances
    assert (0.4**2 * np.log1p((errors / 0.4) ** 2)).sum() == pytest.approx(2 * peer.cost, 1e-6)
    outliers, worst = result.outliers, np.argsort(-np.abs(errors))[: np.count_nonzero(np.abs(errors) > 0.8)]
    assert outliers.scale == pytest.approx(0.4)
    np.testing.assert_array_equal([outliers.i, outliers.j], np.array(np.triu_indices(20, 1))[:, worst])
    np.testing.assert_allclose(outliers.residual, errors[worst])


@pytest.mark.parametrize("weighting", [None, "sammon"])
@pytest.mark.parametrize("transform", ["interval", "ordinal"])
@pytest.mark.parametrize("method", ITERATIVE)
def test_under_a_transform(random, method, transform, weighting):
    truth, distances, is_bad = spoiled(random, 50, "long")
    data = {"condensed": distances + 20, "transform": transform, "weighting": weighting}
    result = embed(**data, loss="robust", method=method)
    assert align(result.coordinates, truth).rmse < 0.15
    assert squareform(listed(result))[is_bad].mean() > 0.9
    assert evaluate(result, **data).stress == result.stress


def test_clean_data_loses_little(random):
    ratios = []
    for _ in range(10):
        truth = random.random((40, 2))
        distances = np.abs(random.normal(pdist(truth), 0.01))
        robust, plain = (embed(condensed=distances, loss=loss) for loss in ("robust", "squared"))
        ratios.append(align(robust.coordinates, truth).rmse / align(plain.coordinates, truth).rmse)
        assert plain.outliers is None
        assert len(robust.outliers.i) <= 1
    assert np.mean(ratios) < 1.06


def test_at_most_5000_pairs_are_listed_and_threads_change_nothing(random):
    distances = spoiled(random, 650, "long")[1]
    one, two = (embed(condensed=distances, loss="robust", threads=threads) for threads in (1, 2))
    assert len(one.outliers.i) == 5000
    assert (one.outliers.residual < -15).all()
    assert (one.coordinates == two.coordinates).all()


@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_the_unit_does_not_matter(random, unit):
    distances = spoiled(random, 25, "long")[1]
    plain, scaled = (embed(condensed=distances * each, loss="robust").outliers for each in (1, unit))
    assert scaled.scale / unit == pytest.approx(plain.scale, 0.03)
    np.testing.assert_array_equal(scaled.i, plain.i)


@pytest.mark.parametrize("distances", [[[0]], [[0, 2], [2, 0]], np.zeros((4, 4)), 1 - np.eye(3)])
@pytest.mark.parametrize(
    "options", [{}, {"transform": "ordinal"}, {"weighting": "elastic"}, {"loss_scale": 1e-300}]
)
def test_trivial_data(distances, options):
    assert embed(distances, loss="robust", **options).stress.raw < 1e-20


@pytest.mark.parametrize(("limit", "value"), [("max_iterations", 3), ("time_limit", 1e-9)])
def test_limits_stop_it(random, limit, value):
    result = embed(condensed=spoiled(random, 30, "long")[1], loss="robust", **{limit: value})
    assert (result.stop_reason, result.iterations <= 3) == (limit, True)


def test_refusals():
    with pytest.raises(InputError, match="only to loss=robust"):
        embed(condensed=[1], loss_scale=1)
    with pytest.raises(InputError, match="does not apply to method=classical"):
        embed(condensed=[1], loss="robust", method="classical")
    with pytest.raises(LimitError, match="loss=robust takes at most 5,000 points"):
        embed(points=np.zeros((5001, 1)), loss="robust")
