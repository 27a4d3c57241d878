"""Least-squares transforms of the dissimilarities onto a map's distances.

A pool is a block of the pool-adjacent-violators algorithm: consecutive pairs with one level. Its middle lies
at that level. Under primary ties it may also have a head and a tail, runs of ties that it only clips from
above and from below.
"""

from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.compiler import inlined, routine
from proximap.kernels.lanes import (
    NO_HOLE,
    least,
    load_some,
    most,
    peak,
    splat,
    total,
    where_below,
    where_known,
    width,
)

RATIO, INTERVAL, PRIMARY, SECONDARY, SPLINE = range(5)
BY_TIES = {"primary": PRIMARY, "secondary": SECONDARY}  # The kind of an ordinal fit, by the option `ties`.
Span = tuple[int, int, int, int]
CHUNK = 32  # About so many pairs count as one in the coarse regression.


class Fit(NamedTuple):
    """Parallel arrays by pair. For an ordinal fit the pairs are in order of `values`."""

    kind: int
    values: Floats
    weights: Floats  # Empty for all ones.
    distances: Floats
    disparities: Floats
    # Ordinal only:
    ties: Integers  # Where each run of equal values starts, and where the last one ends.
    pools: Floats  # Room for stacks of pools: level, Σw and Σw·d of each one's middle.
    spans: Integers  # Their pairs: where the head, the middle and the tail start, and where that ends.
    # Spline only. It takes three rows of `pools` as room for its sums.
    basis: Floats = np.empty((0, 0))  # Each pair's value of each function.
    inverses: Floats = np.empty((0, 0, 0))  # Of the normal equations, for each subset of the functions.


@inlined
def weight_at(weights: Floats, pair: int | np.uint64) -> float:
    return weights[pair] if len(weights) else 1.0


@routine
def fit_line(fit: Fit) -> None:
    """Set the disparities to the line through the values that does not fall and is nearest the distances."""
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


@routine
def _most_pools(runs: int, pairs: int) -> int:
    """Return the most pools, coarse and true, that so many runs of ties with so many pairs can need."""
    return min(2 * runs, pairs) + 2 * pairs // CHUNK


def room_for_pools(runs: int, pairs: int, parts: int = 1) -> tuple[Floats, Integers]:
    """Allocate the `pools` and `spans` of an ordinal `Fit`."""
    count = _most_pools(runs, pairs) + parts  # Each part may end in a short chunk.
    return np.empty((count, 3)), np.empty((count, 4), np.int64)


@inlined
def _sums_between(fit: Fit, first: int, last: int, low: float, high: float) -> tuple[float, float]:
    """Return Σw and Σw·d over the pairs from `first` to `last` whose distance d lies in [low, high]."""
    like = fit.distances
    weight_sum = moment = zero = splat(like, 0)
    for at in range(first, last, width(like)):
        distances = load_some(like, at, last - at, NO_HOLE)
        weights = load_some(fit.weights, at, last - at, NO_HOLE) if len(fit.weights) else splat(like, 1)
        weights = where_below(distances, splat(like, low), zero, weights)
        weights = where_below(splat(like, high), distances, zero, weights)
        weight_sum += where_known(distances, weights)
        moment += where_known(distances, weights * distances)
    return total(weight_sum), total(moment)


@inlined
def _extremes(values: Floats, first: int, last: int) -> tuple[float, float]:
    lowest = highest = splat(values, values[first])
    for at in range(first, last, width(values)):
        some = load_some(values, at, last - at, NO_HOLE)
        lowest, highest = least(lowest, some), most(highest, some)
    return -peak(splat(values, 0) - lowest), peak(highest)


@routine
def _clipping_level(fit: Fit, top: int, low: float, high: float, level: float) -> float:
    """Return a pool's level: the mean of its middle, its head above that level and its tail below it.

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
def _add_pool(fit: Fit, bottom: int, top: int, pool: tuple[float, float, float], span: Span) -> int:
    """Put a pool on a stack and merge it with all that lie higher. Returns the new top."""
    pools, spans = fit.pools, fit.spans
    (level, weight_sum, moment), (head, middle, tail, end) = pool, span
    while top >= bottom and pools[top, 0] > level:
        if head < middle:  # Both ends of a run of ties have met: all of it is now level.
            whole = _sums_between(fit, head, middle, -np.inf, np.inf)
            weight_sum, moment = weight_sum + whole[0], moment + whole[1]
        guess = pools[top, 0] if pools[top, 1] > weight_sum else level
        weight_sum, moment = weight_sum + pools[top, 1], moment + pools[top, 2]
        head, middle = spans[top, 0], spans[top, 1]
        if head < middle or tail < end:
            pools[top, 1], pools[top, 2], spans[top, 2], spans[top, 3] = weight_sum, moment, tail, end
            level = _clipping_level(fit, top, level, pools[top, 0], guess)
        else:
            level = moment / weight_sum
        top -= 1
    top += 1
    pools[top, 0], pools[top, 1], pools[top, 2] = level, weight_sum, moment
    spans[top, 0], spans[top, 1], spans[top, 2], spans[top, 3] = head, middle, tail, end
    return top


@routine
def _pool_chunks(fit: Fit, first: int, last: int, bottom: int) -> int:
    """Run the coarse monotone regression, with one level for each chunk of runs. Return the stack's top."""
    top, step = bottom - 1, max(CHUNK * (last - first) // max(fit.ties[last] - fit.ties[first], 1), 1)
    for run in range(first, last, step):
        begin, end = fit.ties[run], fit.ties[min(run + step, last)]
        weight_sum, moment = _sums_between(fit, begin, end, -np.inf, np.inf)
        top = _add_pool(fit, bottom, top, (moment / weight_sum, weight_sum, moment), (begin, begin, end, end))
    return top


@inlined
def _inseparable(fit: Fit, run: int, stop: int, level: float, excess: float) -> tuple[int, float, float]:
    """Find the runs from `run` on within which no pool can end. Return the next run, their Σw and Σw·d.

    They lie in a coarse pool of this `level`, which ends at pair `stop`, and whose earlier pairs have a
    Σw·(d − level) of `excess`. A pool can end only where that sum is not positive, since the regression is
    the slope of the greatest convex minorant of the running sums, which lies under each of their chords.
    """
    weight_sum = moment = 0.0
    begin = fit.ties[run]
    while begin < stop:
        end = fit.ties[np.uint64(run + 1)]
        if end - begin == 1:
            weight = weight_at(fit.weights, np.uint64(begin))
            whole = weight, weight * fit.distances[np.uint64(begin)]
        else:
            if fit.kind == PRIMARY:  # A pool may take just the shortest of the ties.
                short = _sums_between(fit, begin, end, -np.inf, level)
                if not excess + (moment + short[1]) > level * (weight_sum + short[0]):
                    break
            whole = _sums_between(fit, begin, end, -np.inf, np.inf)
        weight_sum, moment, run, begin = weight_sum + whole[0], moment + whole[1], run + 1, end
        if not excess + moment > level * weight_sum:
            break
    return run, weight_sum, moment


@routine
def _pool_within(
    fit: Fit, run: int, stop: int, coarse_level: float, excess: float, bottom: int, top: int
) -> tuple[int, int]:
    """Pool the runs from `run` up to pair `stop`. Returns the next run, and the new top.

    Under the primary approach a run keeps its distances, clipped to a floor and a ceiling. These two enter
    the pooling in place of the run's pairs, which so need no sorting. The run is the tail of the pool that
    sets its floor, and the head of the one that sets its ceiling.
    """
    while fit.ties[run] < stop:
        begin = fit.ties[run]
        after, weight_sum, moment = _inseparable(fit, run, stop, coarse_level, excess)
        end = fit.ties[max(after, run + 1)]
        if after > run:
            level = fit.distances[begin] if end - begin == 1 else moment / weight_sum
            top = _add_pool(fit, bottom, top, (level, weight_sum, moment), (begin, begin, end, end))
        else:
            weight_sum, moment = _sums_between(fit, begin, end, -np.inf, np.inf)
            floor, ceiling = _extremes(fit.distances, begin, end)
            top = _add_pool(fit, bottom, top, (floor, 0.0, 0.0), (begin, begin, begin, end))
            top = _add_pool(fit, bottom, top, (ceiling, 0.0, 0.0), (begin, end, end, end))
        run, excess = max(after, run + 1), excess + moment - coarse_level * weight_sum
    return run, top


@routine
def pool_runs(fit: Fit, first: int, last: int, part: int) -> tuple[int, int]:
    """Pool the adjacent violators among these runs of ties. Returns the bottom and top of their stack.

    The pooling mispredicts a branch for most pairs, so a coarse regression first finds most of those that
    belong together.
    """
    base = _most_pools(first, fit.ties[first]) + part
    bottom = _pool_chunks(fit, first, last, base) + 1
    run, top = first, bottom - 1
    for pool in range(base, bottom):
        rounding = 1e-12 * fit.pools[pool, 2]
        run, top = _pool_within(fit, run, fit.spans[pool, 3], fit.pools[pool, 0], -rounding, bottom, top)
    return bottom, top


@routine
def join_stacks(fit: Fit, stacks: Integers) -> int:
    """Pool the stacks of consecutive runs, each a bottom and a top, into one from 0 on. Returns its top."""
    pools, spans, top = fit.pools, fit.spans, -1
    for stack in range(len(stacks)):
        for at in range(stacks[stack, 0], stacks[stack, 1] + 1):
            span = spans[at, 0], spans[at, 1], spans[at, 2], spans[at, 3]
            top = _add_pool(fit, 0, top, (pools[at, 0], pools[at, 1], pools[at, 2]), span)
    return top


@routine
def fit_pools(fit: Fit, bottom: int, top: int) -> None:
    """Set the disparities from a stack of all pools."""
    for pool in range(bottom, top + 1):
        level, span = fit.pools[pool, 0], fit.spans[pool]
        for pair in range(np.uint64(span[0]), np.uint64(span[1])):
            fit.disparities[pair] = min(fit.disparities[pair], level)
        fit.disparities[span[1] : span[2]].fill(level)
        for pair in range(np.uint64(span[2]), np.uint64(span[3])):
            fit.disparities[pair] = max(fit.distances[pair], level)
