"""A coarse transform for each map of a batch: a rising staircase, or a line through its steps.

An exact monotone regression branches on every pair, which lanes cannot do. Here pairs of about one value
share a level. A long run of primary ties has two, a floor and a ceiling, between which its pairs are free.
"""

from typing import NamedTuple

from proximap.arrays import Ends, Reals
from proximap.kernels.compiler import inlined, routine
from proximap.kernels.lanes import Lanes, least, load_row, most, splat, store_row, where_below

INERTIA = 1e-9  # The weight of a level's last value, which it keeps if no pair rests on it.


class Levels(NamedTuple):
    floors: Ends  # Each pair's lowest level,
    ceilings: Ends  # and its highest.
    knots: Reals  # Each level's mean dissimilarity.
    is_line: bool
    # A row for each level:
    values: Reals
    weights: Reals  # Σw of the pairs that rest on it,
    moments: Reals  # and their Σw·d.
    means: Reals  # Room for the fit.


@inlined
def _add(levels: Levels, level: int, distance: Lanes, weight: Lanes) -> None:
    store_row(levels.weights, level, load_row(levels.weights, level) + weight)
    store_row(levels.moments, level, load_row(levels.moments, level) + weight * distance)


@inlined
def add_to_levels(levels: Levels, pair: int, distance: Lanes, weight: Lanes) -> Lanes:
    """Return a pair's disparity, and count its distance towards the next fit."""
    low, high = levels.floors[pair], levels.ceilings[pair]
    floor = load_row(levels.values, low)
    if low == high:
        _add(levels, low, distance, weight)
        return floor
    ceiling, zero = load_row(levels.values, high), splat(weight, 0)
    _add(levels, low, distance, where_below(distance, floor, weight, zero))
    _add(levels, high, distance, where_below(ceiling, distance, weight, zero))
    return least(most(distance, floor), ceiling)


@routine
def fit_levels(levels: Levels) -> None:
    """Set the levels to the least-squares fit of the distances that were counted, and clear those."""
    values, weights, moments, knots = levels.values, levels.weights, levels.moments, levels.knots
    zero = splat(load_row(values, 0), 0)
    if levels.is_line:
        mass = across = up = squares = products = zero
        for level, knot in enumerate(knots):
            weight, moment, value = load_row(weights, level), load_row(moments, level), splat(zero, knot)
            mass, across, up = mass + weight, across + weight * value, up + moment
            squares, products = squares + weight * value * value, products + moment * value
        slope = most(
            zero, (products * mass - across * up) / (squares * mass - across * across + splat(zero, 1e-20))
        )
        for level, knot in enumerate(knots):
            store_row(values, level, (up - slope * across) / mass + slope * splat(zero, knot))
    else:
        for level in range(len(knots)):
            _add(levels, level, load_row(values, level), splat(zero, INERTIA))
            store_row(values, level, splat(zero, 1e30))
        # A level is the least, over all ends at or after it, of the highest mean from a start at or before
        # it.
        for end in range(len(knots)):
            weight = moment = highest = zero
            for start in range(end, -1, -1):
                weight, moment = weight + load_row(weights, start), moment + load_row(moments, start)
                store_row(levels.means, start, moment / weight)
            for level in range(end + 1):
                highest = most(highest, load_row(levels.means, level))
                store_row(values, level, least(load_row(values, level), highest))
    for level in range(len(knots)):
        store_row(weights, level, zero)
        store_row(moments, level, zero)
