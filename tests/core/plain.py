"""The formulas in plain numpy, as independent answers."""

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import isotonic_regression, nnls
from scipy.spatial.distance import pdist, squareform

METHODS = ["auto", "classical", "geometric", "smacof"]
ITERATIVE = ["auto", "geometric", "smacof"]
COMPLETE = ["cities", "ekman", "eurodist", "kinship", "morse", "trading", "varespec", "wish"]
RATIO_ONLY = ["gruijter", "hypercube4", "simplex20"]
GAPPY = ["eurodist_missing", "morse_missing"]


def distances_of(points):
    return squareform(pdist(points))


def noisy(random, size, features=4):
    """Dissimilarities that no space holds."""
    return squareform(
        pdist(random.normal(size=(size, features))) * random.uniform(0.8, 1.2, size * (size - 1) // 2)
    )


def symmetric(random, size, low=0.2, high=3):
    return squareform(random.uniform(low, high, size * (size - 1) // 2))


def with_gaps(random, square, share):
    return np.where(symmetric(random, len(square), 0, 1) > 1 - share, np.nan, square)


def plain_spline(wanted, found, weights):
    """A quadratic spline rises if its B-spline coefficients do."""
    low, *inner, high = np.quantile(np.unique(wanted), [0, 1 / 3, 2 / 3, 1], method="weibull")
    basis = BSpline.design_matrix(wanted, [low] * 3 + inner + [high] * 3, 2).toarray() @ np.tri(5)
    return basis @ nnls(basis * np.sqrt(weights)[:, None], found * np.sqrt(weights))[0]


def best_transform(wanted, found, weights, transform, ties):
    if transform == "spline":
        return plain_spline(wanted, found, weights)
    if transform == "ratio":
        return wanted * (weights * wanted * found).sum() / (weights * wanted**2).sum()
    if transform == "interval":
        line = np.polyfit(wanted, found, 1, w=np.sqrt(weights))
        return np.polyval(line if line[0] > 0 else [np.average(found, weights=weights)], wanted)
    if ties == "primary":
        order = np.lexsort((found, wanted))
        return isotonic_regression(found[order], weights=weights[order]).x[np.argsort(order)]
    runs = np.unique(wanted, return_inverse=True)[1]
    masses = np.bincount(runs, weights)
    return isotonic_regression(np.bincount(runs, weights * found) / masses, weights=masses).x[runs]


def stress_of(coordinates, square, weights=None, transform="ratio", ties="primary"):
    """raw, normalized, Stress-1 and each object's percentage."""
    wanted = squareform(square, checks=False)
    weights = np.ones_like(wanted) if weights is None else squareform(weights, checks=False)
    known = ~np.isnan(wanted) & (weights > 0)
    wanted, found, weights = wanted[known], pdist(coordinates)[known], weights[known]
    fitted, norm = best_transform(wanted, found, weights, transform, ties), (weights * wanted**2).sum()
    disparities = wanted if transform == "ratio" else fitted * np.sqrt(norm / (weights * fitted**2).sum())
    errors = np.zeros(len(known))
    errors[known] = weights * (found - disparities) ** 2
    stress1 = np.sqrt((weights * (found - fitted) ** 2).sum() / (weights * found**2).sum())
    return (
        errors.sum(),
        errors.sum() / norm,
        stress1,
        squareform(errors).sum(axis=1) * 50 / (errors.sum() or 1),
    )


def assert_same_shape(found, expected, tolerance):
    expected = pdist(expected)
    np.testing.assert_allclose(pdist(found), expected, rtol=0, atol=tolerance * expected.max())


def assert_never_rises(embedding):
    stresses = np.array([entry.stress for entry in embedding.trace])
    assert [entry.iteration for entry in embedding.trace] == list(range(embedding.iterations + 1))
    assert (np.diff(stresses) <= 1e-12 * stresses[0]).all()
    assert stresses[-1] == embedding.stress.raw


def codes(result):
    return [warning.code for warning in result.warnings]
