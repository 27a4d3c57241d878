"""Each rater's own transform, and its stress under a penalty against going flat.

The penalty depends only on the disparities' mean and variance. So the best disparities are the least-squares
transform with its variation changed, and only that one number has to be searched for.
"""

import math
from typing import NamedTuple

from proximap.arrays import Ends, Floats, Integers
from proximap.kernels.compiler import kernel, routine
from proximap.kernels.transforms import INTERVAL, Fit, fit_line, fit_pools, pool_runs

HALVINGS = 22
USUAL = 0.5  # Distances' squared coefficient of variation is about this over the dimensions, from two on.


class Ratings(NamedTuple):
    """Each rater's pairs, from `starts[rater]` on, in order of value."""

    starts: Integers
    objects: Ends
    fit: Fit  # Its `ties` count from each rater's own first pair.
    tie_starts: Integers  # Where each rater's `ties` begin.


@routine
def _best_variation(level: float, shape: float, penalty: float) -> float:
    """Return the t that minimises penalty / t² − (level + shape·t)² / (1 + t²)."""
    low = max(shape / level, 0.0)
    high = low + 3
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        rises = (level + shape * middle) * (level * middle - shape) * middle**3 > penalty * (
            1 + middle**2
        ) ** 2
        low, high = (low, middle) if rises else (middle, high)
    return high


@routine
def _penalised(fit: Fit, penalty: float, slopes: Floats) -> tuple[float, float]:
    """Return a rater's normalized stress, and its disparities' coefficient of variation.

    `slopes` get the derivatives of the penalised stress by the distances.
    """
    weights, distances, guide = fit.weights, fit.distances, fit.disparities
    mass = mean = squares = value_mean = spread = 0.0
    for pair in range(len(distances)):
        mass += weights[pair]
        mean += weights[pair] * distances[pair]
        value_mean += weights[pair] * fit.values[pair]
        squares += weights[pair] * distances[pair] ** 2
    mean, squares = mean / mass, max(squares, 1e-300)
    centre = mean
    for pair in range(len(distances)):
        spread += weights[pair] * (guide[pair] - mean) ** 2
    if spread <= 1e-20 * squares:  # The distances run against the values, which must then give the shape.
        guide, centre = fit.values, value_mean / mass
    spread = shape = 0.0
    for pair in range(len(distances)):
        spread += weights[pair] * (guide[pair] - centre) ** 2
        shape += weights[pair] * (guide[pair] - centre) * distances[pair]
    level, shape = mean * math.sqrt(mass / squares) + 1e-300, shape / math.sqrt(spread * squares)
    variation = _best_variation(level, shape, penalty)
    cosine = (level + shape * variation) / math.sqrt(1 + variation**2)
    intercept = 1 / math.sqrt(mass * squares * (1 + variation**2))
    slope = intercept * variation * math.sqrt(mass / spread)
    for pair in range(len(distances)):
        disparity = intercept + slope * (guide[pair] - centre)
        slopes[pair] = 2 * weights[pair] * cosine * (cosine * distances[pair] / squares - disparity)
    return 1 - cosine**2, variation


@routine
def _evenness(fit: Fit, factor: float, usual: float, slopes: Floats) -> float:
    """Return the penalty on distances that vary less than usual, and add its derivatives to `slopes`."""
    mass = mean = squares = 0.0
    for pair, distance in enumerate(fit.distances):
        mass += fit.weights[pair]
        mean += fit.weights[pair] * distance
        squares += fit.weights[pair] * distance**2
    mean, squares = mean / mass + 1e-100, squares / mass
    shortfall = max(1 - (squares / mean**2 - 1) / usual, 0.0)
    rate = 4 * factor * shortfall / (usual * mass * mean**2)
    for pair, distance in enumerate(fit.distances):
        slopes[pair] -= rate * fit.weights[pair] * (distance - squares / mean)
    return factor * shortfall**2


@kernel
def fit_raters(
    ratings: Ratings,
    first: int,
    last: int,
    objects: Floats,
    raters: Floats,
    penalty: float,
    evenness: float,
    slopes: Floats,
    scores: Floats,
    object_gradient: Floats,
    rater_gradient: Floats,
) -> None:
    """Fit the transforms of raters `first` to `last`, and add up their gradients.

    Maps and gradients have a row for each point.

    `penalty` is the factor against flat disparities, and `evenness` that against equal distances. Each
    rater's row of `scores` holds its importance, and gets its stress, its variation and the latter penalty.
    """
    whole, usual = ratings.fit, USUAL / max(objects.shape[1], 2)
    for rater in range(first, last):
        begin, end = ratings.starts[rater], ratings.starts[rater + 1]
        rated, distances = ratings.objects[begin:end], whole.distances[begin:end]
        for pair, other in enumerate(rated):
            squares = 0.0
            for axis in range(objects.shape[1]):
                squares += (raters[rater, axis] - objects[other, axis]) ** 2
            distances[pair] = math.sqrt(squares)
        values, weights = whole.values[begin:end], whole.weights[begin:end]
        ties = whole.ties[ratings.tie_starts[rater] : ratings.tie_starts[rater + 1]]
        disparities = whole.disparities[begin:end]
        room = whole.pools, whole.spans, whole.basis, whole.inverses
        fit = Fit(whole.kind, values, weights, distances, disparities, ties, *room)
        if fit.kind == INTERVAL:
            fit_line(fit)
        else:
            bottom, top = pool_runs(fit, 0, len(ties) - 1, 0)
            fit_pools(fit, bottom, top)
        scores[rater, 1], scores[rater, 2] = _penalised(fit, penalty, slopes)
        scores[rater, 3] = _evenness(fit, evenness, usual, slopes)
        for pair, other in enumerate(rated):
            factor = scores[rater, 0] * slopes[pair] / (distances[pair] + 1e-150)
            for axis in range(objects.shape[1]):
                push = factor * (raters[rater, axis] - objects[other, axis])
                rater_gradient[rater, axis] += push
                object_gradient[other, axis] -= push
