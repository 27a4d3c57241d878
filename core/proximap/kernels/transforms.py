"""Least-squares transforms of the dissimilarities onto a map's distances.

A pool is a block of the pool-adjacent-violators algorithm: consecutive pairs with one level. Its middle lies
at that level. Under primary ties it may also have a head and a tail, runs of ties that it only clips from
above and from below.
"""

from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.compiler import inlined, routine, spliced

RATIO, INTERVAL, PRIMARY, SECONDARY = range(4)
Span = tuple[int, int, int, int]


class Fit(NamedTuple):
    """Parallel arrays by pair. For an ordinal fit the pairs are in order of `values`."""

    kind: int
    values: Floats
    weights: Floats  # Empty for all ones.
    distances: Floats
    disparities: Floats
    # Ordinal only:
    ties: Integers  # Where each run of equal values starts, and where the last one ends.
    pools: Floats  # Room for a stack of pools: level, Σw and Σw·d of each one's middle.
    spans: Integers  # Their pairs: where the head, the middle and the tail start, and where that ends.


@inlined
def weight_at(weights: Floats, pair: int) -> float:
    return weights[pair] if len(weights) else 1.0


@routine
def _fit_line(fit: Fit) -> None:
    weight_sum = mean_value = mean_distance = 0.0
    for pair in range(len(fit.values)):
        weight = weight_at(fit.weights, pair)
        weight_sum += weight
        mean_value += weight * (fit.values[pair] - fit.values[0])
        mean_distance += weight * fit.distances[pair]
    mean_value, mean_distance = fit.values[0] + mean_value / weight_sum, mean_distance / weight_sum
    spread = joint = 0.0
    for pair in range(len(fit.values)):
        offset = fit.values[pair] - mean_value
        spread += weight_at(fit.weights, pair) * offset * offset
        joint += weight_at(fit.weights, pair) * offset * (fit.distances[pair] - mean_distance)
    slope = max(joint, 0.0) / spread if spread > 1e-24 * weight_sum * mean_value**2 else 0.0
    for pair in range(len(fit.values)):
        fit.disparities[pair] = mean_distance + slope * (fit.values[pair] - mean_value)


@inlined
def _sums_between(fit: Fit, first: int, last: int, low: float, high: float) -> tuple[float, float]:
    """Σw and Σw·d over those of the pairs whose distance d lies in [low, high]."""
    weight_sum = moment = 0.0
    for pair in range(np.uint64(first), np.uint64(last)):
        distance, weight = fit.distances[pair], weight_at(fit.weights, pair)
        counted = weight if (distance >= low) & (distance <= high) else 0.0
        weight_sum += counted
        moment += counted * distance
    return weight_sum, moment


@routine
def _soft_level(fit: Fit, top: int, low: float, high: float, level: float) -> float:
    """The mean of a pool's middle, of its head above that mean, and of its tail below it.

    Newton's method from `level`, kept within [low, high] by bisection. It ends on the exact answer.
    """
    for _ in range(100):
        head = _sums_between(fit, fit.spans[top, 0], fit.spans[top, 1], level, np.inf)
        tail = _sums_between(fit, fit.spans[top, 2], fit.spans[top, 3], -np.inf, level)
        weight_sum = head[0] + fit.pools[top, 1] + tail[0]
        mean = (head[1] + fit.pools[top, 2] + tail[1]) / weight_sum if weight_sum else level
        if abs(mean - level) <= 1e-14 * level or high - low <= 1e-14 * high:
            break
        low, high = (level, high) if mean > level else (low, level)
        level = mean if low < mean < high else (low + high) / 2
    return level


@inlined
def _add_pool(fit: Fit, top: int, level: float, weight_sum: float, moment: float, span: Span) -> int:
    """Put a pool on the stack and merge it with all that lie higher. Returns the new top."""
    pools, spans = fit.pools, fit.spans
    head, middle, tail, end = span
    while top >= 0 and pools[top, 0] > level:
        if head < middle:  # Both ends of a run of ties have met: all of it is now level.
            whole = _sums_between(fit, head, middle, -np.inf, np.inf)
            weight_sum, moment = weight_sum + whole[0], moment + whole[1]
        guess = pools[top, 0] if pools[top, 1] > weight_sum else level
        weight_sum, moment = weight_sum + pools[top, 1], moment + pools[top, 2]
        head, middle = spans[top, 0], spans[top, 1]
        if head < middle or tail < end:
            pools[top, 1], pools[top, 2], spans[top, 2], spans[top, 3] = weight_sum, moment, tail, end
            level = _soft_level(fit, top, level, pools[top, 0], guess)
        else:
            level = moment / weight_sum
        top -= 1
    top += 1
    pools[top, 0], pools[top, 1], pools[top, 2] = level, weight_sum, moment
    spans[top, 0], spans[top, 1], spans[top, 2], spans[top, 3] = head, middle, tail, end
    return top


@routine
def _fit_order(fit: Fit) -> None:
    """Monotone regression, by pooling adjacent violators.

    Under the primary approach a run of ties keeps its distances, clipped to a floor and a ceiling. These
    two enter the pooling in place of the run's pairs, which so need no sorting. The run is the tail of
    the pool that sets its floor, and the head of the one that sets its ceiling.
    """
    top = -1
    for run in range(len(fit.ties) - 1):
        first, last = fit.ties[run], fit.ties[run + 1]
        if last - first == 1:
            weight, distance = weight_at(fit.weights, first), fit.distances[first]
            top = _add_pool(fit, top, distance, weight, weight * distance, (first, first, last, last))
        elif fit.kind == SECONDARY:
            weight_sum, moment = _sums_between(fit, first, last, -np.inf, np.inf)
            top = _add_pool(fit, top, moment / weight_sum, weight_sum, moment, (first, first, last, last))
        else:
            floor, ceiling = np.inf, 0.0
            for pair in range(np.uint64(first), np.uint64(last)):
                floor, ceiling = min(floor, fit.distances[pair]), max(ceiling, fit.distances[pair])
            top = _add_pool(fit, top, floor, 0.0, 0.0, (first, first, first, last))
            top = _add_pool(fit, top, ceiling, 0.0, 0.0, (first, last, last, last))
    for pool in range(top + 1):
        level, span = fit.pools[pool, 0], fit.spans[pool]
        for pair in range(np.uint64(span[0]), np.uint64(span[1])):
            fit.disparities[pair] = min(fit.disparities[pair], level)
        fit.disparities[span[1] : span[2]].fill(level)
        for pair in range(np.uint64(span[2]), np.uint64(span[3])):
            fit.disparities[pair] = max(fit.distances[pair], level)


@spliced
def fit_transform(fit: Fit) -> float:
    """Set the disparities to the transform of the values that is nearest the distances. Returns Σw·δ̂²."""
    if fit.kind == INTERVAL:
        _fit_line(fit)
    else:
        _fit_order(fit)
    squares = 0.0
    for pair in range(len(fit.values)):
        squares += weight_at(fit.weights, pair) * fit.disparities[pair] ** 2
    return squares
