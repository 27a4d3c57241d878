"""The force between two objects on a map, which every iterative method sums in its own way.

A map is an array (axes, objects), its rows padded to whole vectors. A dissimilarity of NaN is a pair
that does not count. With e = d − δ, a pair adds w·e² to stress and w·e·(y_i − y_j)/d to half its
gradient. Throughout the solvers, `gradient` is that half. Under the robust loss it adds
w·c²·log(1 + (e/c)²), and its gradient is divided by 1 + (e/c)².
"""

import math
from typing import NamedTuple

from proximap.arrays import Reals
from proximap.kernels.compiler import inlined, specialised, spliced
from proximap.kernels.lanes import (
    Lanes,
    exponent,
    inverse_root,
    lanes_by_axis,
    least,
    load,
    load_some,
    mantissa,
    most,
    prefetch,
    splat,
    store,
    total,
    where_below,
    where_known,
    width,
)


class Falloff(NamedTuple):
    """A factor of (floor / δ)^power on each weight, at most 1. It is worked out, which saves a matrix."""

    power: int = 0  # 0, 1 or 2.
    floor: float = 1.0  # In map units.


class Row(NamedTuple):
    """One object's pairs: `count` flat entries from `start` on, but for the diagonal one at `hole`."""

    values: Reals
    weights: Reals  # Empty for all ones.
    unit: float  # Turns values into map units.
    saturation: float  # A dissimilarity from here on is only a lower bound; infinite for none.
    loss_scale: float  # The c of the robust loss, in map units; infinite for the squared loss.
    falloff: Falloff
    start: int
    count: int  # type: ignore[assignment]
    hole: int
    stride: int  # The offset of the next row, for prefetching; 0 for none.


@inlined
def read(row: Row, offset: int) -> tuple[Lanes, Lanes]:
    """A vector of the row's dissimilarities in map units, and their weights: zero where unknown."""
    at, left, hole = row.start + offset, row.count - offset, row.hole - offset
    if row.stride:
        prefetch(row.values, at + row.stride)
        if row.weights.size:
            prefetch(row.weights, at + row.stride)
    wanted = load_some(row.values, at, left, hole) * splat(row.values, row.unit)
    weight = load_some(row.weights, at, left, hole) if row.weights.size else splat(row.values, 1)
    if row.falloff.power:
        floor = splat(row.values, row.falloff.floor)
        nearness = floor / most(wanted, floor)
        weight *= nearness * nearness if row.falloff.power == 2 else nearness
    return wanted, where_known(wanted, weight)


@inlined
def _log1p(like: Reals, values: Lanes) -> Lanes:
    """By the series of 2·atanh(f / (2 + f)). LLVM's own logarithm would take one lane at a time."""
    one, two = splat(like, 1), splat(like, 2)
    shifted = (one + values) * splat(like, math.sqrt(2))
    reduced = where_below(shifted, two, values, mantissa(shifted) * splat(like, math.sqrt(0.5)) - one)
    ratio, series = reduced / (two + reduced), splat(like, 0)
    for power in range(9 if width(like) == 16 else 19, 0, -2):
        series = series * (ratio * ratio) + splat(like, 2 / power)
    return exponent(shifted) * splat(like, math.log(2)) + ratio * series


@specialised
def force(row: Row, gaps: Lanes, axes: int, wanted: Lanes, weight: Lanes) -> tuple[Lanes, Lanes]:
    """Each pair's stress, and the factor that turns its `gaps` (one vector per axis) into its gradient."""
    like = row.values
    # A nudge far below rounding gives coincident points a direction to part in.
    nudge = 1e-15 if width(like) == 16 else 1e-145
    gaps[0] += splat(like, nudge)
    squares = splat(like, (nudge * 1e-3) ** 2)
    for axis in range(axes):
        squares += gaps[axis] * gaps[axis]
    inverse = inverse_root(squares)
    error = where_known(wanted, squares * inverse - wanted)
    if row.saturation < math.inf:
        error = where_below(wanted, splat(like, row.saturation), error, least(error, splat(like, 0)))
    if row.loss_scale < math.inf:
        excess = error * error * splat(like, row.loss_scale**-2)
        loss = splat(like, row.loss_scale**2) * _log1p(like, excess)
        return weight * loss, weight * error * inverse / (splat(like, 1) + excess)
    return weight * error * error, weight * error * inverse


@specialised
def _pull(
    row: Row, partners: Reals, position: Reals, gradient: Reals, reactions: Reals | None, axes: int
) -> tuple[float, float]:
    here, gaps, sums = lanes_by_axis(partners), lanes_by_axis(partners), lanes_by_axis(partners)
    stress = weight_sum = splat(partners, 0)
    stride = partners.shape[1]
    for axis in range(axes):
        here[axis], sums[axis] = splat(partners, position[axis]), stress
    for offset in range(0, row.count, width(partners)):
        for axis in range(axes):
            gaps[axis] = here[axis] - load(partners, axis * stride + offset)
        wanted, weight = read(row, offset)
        stresses, factor = force(row, gaps, axes, wanted, weight)
        stress += stresses
        weight_sum += weight
        for axis in range(axes):
            sums[axis] += factor * gaps[axis]
            if reactions is not None:
                at = axis * stride + offset
                store(reactions, at, load(reactions, at) - factor * gaps[axis])
    for axis in range(axes):
        gradient[axis] += total(sums[axis])
    return total(stress), total(weight_sum)


@spliced
def pull(
    row: Row, partners: Reals, position: Reals, gradient: Reals, reactions: Reals | None
) -> tuple[float, float]:
    """An object's stress at `position`, and its sum of weights.

    Its gradient is added to `gradient`, and that of each partner to `reactions`.
    """
    if len(partners) == 2:
        return _pull(row, partners, position, gradient, reactions, 2)
    if len(partners) == 3:
        return _pull(row, partners, position, gradient, reactions, 3)
    return _pull(row, partners, position, gradient, reactions, len(partners))
