"""The rising spline that is nearest a map's distances, by non-negative least squares."""

from proximap.arrays import Floats
from proximap.kernels.compiler import routine
from proximap.kernels.transforms import Fit, weight_at

FUNCTIONS = 5  # In the basis: a constant and four I-splines.
SUBSETS = 2**FUNCTIONS


@routine
def find_coefficients(inverses: Floats, moments: Floats, trial: Floats, best: Floats) -> None:
    """Set `best` to the non-negative least-squares coefficients, by trying every subset of the basis."""
    highest = -1.0
    for subset in range(SUBSETS):
        gain = lowest = 0.0
        for row in range(FUNCTIONS):
            coefficient = 0.0
            for column in range(FUNCTIONS):
                coefficient += inverses[subset, row, column] * moments[column]
            trial[row], gain, lowest = (
                coefficient,
                gain + coefficient * moments[row],
                min(lowest, coefficient),
            )
        if lowest >= 0 and gain > highest:
            highest = gain
            for row in range(FUNCTIONS):
                best[row] = trial[row]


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
    find_coefficients(fit.inverses, moments, fit.pools[1], coefficients)
    for pair in range(len(fit.values)):
        level = 0.0
        for function in range(FUNCTIONS):
            level += coefficients[function] * fit.basis[pair, function]
        fit.disparities[pair] = level
