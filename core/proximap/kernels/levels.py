"""A coarse transform for each map of a batch: a rising staircase, or a curve through its steps.

An exact monotone regression branches on every pair, which lanes cannot do. Here pairs of about one value
share a level. A long run of primary ties has two, a floor and a ceiling, between which its pairs are free.
"""

from typing import NamedTuple

from proximap.arrays import Ends, Reals
from proximap.kernels.compiler import inlined, routine
from proximap.kernels.lanes import Lanes, lanes_by_axis, least, load_row, most, splat, store_row, where_below
from proximap.kernels.splines import nonnegative_fit

INERTIA = 1e-9  # The weight of a level's last value, which it keeps if no pair rests on it.


class Levels(NamedTuple):
    floors: Ends  # Each pair's lowest level,
    ceilings: Ends  # and its highest.
    basis: Reals  # (functions, levels): the curve is their sum, with no negative coefficient. Empty for none.
    inverses: Reals  # For each subset of those, the inverse of its normal equations.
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


@inlined
def _fit_curve(levels: Levels, zero: Lanes) -> None:
    """Fit the levels by non-negative least squares on the basis."""
    basis, count = levels.basis, len(levels.basis)
    moments, trial, best = lanes_by_axis(zero), lanes_by_axis(zero), lanes_by_axis(zero)
    for row in range(count):
        moments[row] = zero
        for level in range(len(levels.values)):
            moments[row] += load_row(levels.moments, level) * splat(zero, basis[row, level])
    nonnegative_fit(levels.inverses, moments, trial, best, zero)
    for level in range(len(levels.values)):
        value = zero
        for row in range(count):
            value += best[row] * splat(zero, basis[row, level])
        store_row(levels.values, level, value)


@inlined
def _fit_staircase(levels: Levels, zero: Lanes) -> None:
    """Fit the levels by monotone regression, with the min-max formula.

    Each level is the least, over all ends from it on, of the highest mean from a start up to it.
    """
    values = levels.values
    for level in range(len(values)):
        _add(levels, level, load_row(values, level), splat(zero, INERTIA))
        store_row(values, level, splat(zero, 1e30))
    for end in range(len(values)):
        weight = moment = highest = zero
        for start in range(end, -1, -1):
            weight += load_row(levels.weights, start)
            moment += load_row(levels.moments, start)
            store_row(levels.means, start, moment / weight)
        for level in range(end + 1):
            highest = most(highest, load_row(levels.means, level))
            store_row(values, level, least(load_row(values, level), highest))


@routine
def fit_levels(levels: Levels) -> None:
    """Set the levels to the least-squares fit of the distances counted so far, and reset the counts."""
    zero = splat(load_row(levels.values, 0), 0)
    if len(levels.basis):
        _fit_curve(levels, zero)
    else:
        _fit_staircase(levels, zero)
    for level in range(len(levels.values)):
        store_row(levels.weights, level, zero)
        store_row(levels.moments, level, zero)
