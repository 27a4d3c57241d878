import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap import embed
from proximap.objectives.model import Model
from proximap.options import ModelOptions
from proximap.pairs.listed import Listed
from proximap.pairs.ordering import by_value
from proximap.runtime.layout import by_axis
from tests.core.plain import best_transform, noisy, stress_of, symmetric

VALUES = {
    "distinct": lambda values: values,
    "few ties": lambda values: np.round(values, 3),
    "few values": lambda values: np.round(values),
    "one large tie": lambda values: np.minimum(values, np.median(values)),
    "apart by rounding": lambda values: np.round(values, 1) + 1e-14 * values,
    "falling": lambda values: values.max() - values,
}


@pytest.mark.parametrize("kind", VALUES)
def test_pairs_are_in_the_order_of_a_stable_sort(random, kind):
    values = VALUES[kind](random.gamma(3, size=5000))
    values[:6] = 0.0, -0.0, 5e-324, 0.0, 1e300, -0.0
    weights, ends = random.uniform(0.1, 1, 5000), random.integers(200, size=(2, 5000))
    pairs = Listed.of(200, *ends, values, weights)
    found, order = by_value(pairs), np.argsort(values, kind="stable")
    for name in ("first", "second", "values", "weights"):
        np.testing.assert_array_equal(getattr(found, name), getattr(pairs, name)[order])


@pytest.mark.parametrize("ties", ["primary", "secondary"])
@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize(("size", "dimensions", "weighted"), [(40, 1, True), (210, 2, False), (210, 9, True)])
def test_a_pass_equals_isotonic_regression_and_its_gradient(random, size, dimensions, weighted, kind, ties):
    points = random.normal(size=(size, dimensions))
    distances, (first, second) = pdist(points), np.triu_indices(size, 1)
    values = VALUES[kind](distances * random.lognormal(0, 0.2, len(distances)))
    weights = random.uniform(0.1, 1, len(values)) if weighted else np.ones(len(values))
    weights, values = weights / weights.max(), values / values.max()
    fitted = best_transform(values, distances, weights, "ordinal", ties)
    errors = distances - fitted * np.sqrt((weights @ values**2) / (weights @ fitted**2))
    factors = squareform(weights * errors / distances)

    pairs = Listed.of(size, first, second, values, weights.copy())
    objective = Model.of(pairs, ModelOptions(transform="ordinal", ties=ties)).objective
    axes, gradient = by_axis(points), by_axis(np.zeros_like(points))
    stress = objective.evaluate(objective.work(axes), axes, gradient)
    assert stress == pytest.approx(weights @ errors**2, rel=1e-10)
    expected = (factors[:, :, None] * (points[:, None] - points)).sum(axis=1)
    np.testing.assert_allclose(gradient[:, :size].T, expected, atol=1e-9 * np.abs(expected).max())


def test_threads_do_not_change_a_fit(random):
    square, weights = np.round(noisy(random, 220), 2), symmetric(random, 220)
    options = {"weights": weights, "transform": "ordinal"}
    alone, shared = (embed(square, starts=2, threads=count, **options) for count in (1, 4))
    np.testing.assert_array_equal(alone.coordinates, shared.coordinates)
    expected = stress_of(shared.coordinates, square, weights, "ordinal")[2]
    assert shared.stress.stress1 == pytest.approx(expected, rel=1e-10)
