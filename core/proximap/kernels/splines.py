"""The rising spline that is nearest a map's distances, by non-negative least squares."""

from proximap.arrays import Floats, Reals
from proximap.kernels.compiler import inlined, kernel, routine
from proximap.kernels.lanes import Lanes, least, most, splat, where_below
from proximap.kernels.transforms import Fit, weight_at

FUNCTIONS = 5  # In the basis: a constant and four I-splines.
SUBSETS = 2**FUNCTIONS


@inlined
def nonnegative_fit(inverses: Reals, moments: Lanes, trial: Lanes, best: Lanes, zero: Lanes) -> None:
    """Set `best` to the non-negative least-squares coefficients, by trying every subset of the basis.

    `moments`, `trial` and `best` have an item for each function. Like `zero`, it is a number or lanes.
    """
    count, highest = inverses.shape[1], zero
    for row in range(count):
        best[row] = zero
    for subset in range(len(inverses)):
        gain = lowest = zero
        for row in range(count):
            coefficient = zero
            for column in range(count):
                coefficient += moments[column] * splat(zero, inverses[subset, row, column])
            trial[row] = coefficient
            gain, lowest = gain + coefficient * moments[row], least(lowest, coefficient)
        gain = where_below(lowest, zero, zero, gain)
        for row in range(count):
            best[row] = where_below(highest, gain, trial[row], best[row])
        highest = most(highest, gain)


@kernel
def find_coefficients(inverses: Floats, moments: Floats, trial: Floats, best: Floats) -> None:
    """Run `nonnegative_fit` for a caller in Python."""
    nonnegative_fit(inverses, moments, trial, best, 0.0)


@routine
def fit_spline(fit: Fit) -> None:
    """Set the disparities to the spline of the values that does not fall and is nearest the distances."""
    moments, coefficients = fit.pools[0], fit.pools[2]
    for function in range(FUNCTIONS):
        moments[function] = 0
    for pair in range(len(fit.values)):
        target = weight_at(fit.weights, pair) * fit.distances[pair]
        for function in range(FUNCTIONS):
            moments[function] += target * fit.basis[pair, function]
    nonnegative_fit(fit.inverses, moments, fit.pools[1], coefficients, 0.0)
    for pair in range(len(fit.values)):
        level = 0.0
        for function in range(FUNCTIONS):
            level += coefficients[function] * fit.basis[pair, function]
        fit.disparities[pair] = level
