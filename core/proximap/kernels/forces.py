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
    is_single,
    lanes_by_axis,
    least,
    less_products,
    load,
    load_some,
    mantissa,
    most,
    prefetch,
    splat,
    total,
    where_below,
    where_known,
    width,
)

Offsets = int | tuple[int, int, int, int]  # For a vector, or for a tile.


class Falloff(NamedTuple):
    """A factor of (floor / δ)^power on each weight, at most 1. Computing it on the fly saves a matrix."""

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
def read_at(row: Row, at: Offsets, left: Offsets, hole: Offsets) -> tuple[Lanes, Lanes]:
    """Load dissimilarities in map units, and their weights, which are zero for unknown pairs.

    `at`, `left` and `hole` are the offset, count and hole of `load_some`.
    """
    wanted = load_some(row.values, at, left, hole)
    wanted *= splat(wanted, row.unit)
    weight = load_some(row.weights, at, left, hole) if row.weights.size else splat(wanted, 1)
    if row.falloff.power:
        floor = splat(wanted, row.falloff.floor)
        nearness = floor / most(wanted, floor)
        weight *= nearness * nearness if row.falloff.power == 2 else nearness
    return wanted, where_known(wanted, weight)


@inlined
def read(row: Row, offset: int) -> tuple[Lanes, Lanes]:
    """Load one SIMD vector of a row's dissimilarities and weights, and prefetch the next row's."""
    at = row.start + offset
    prefetch(row.values, at + row.stride)
    if row.weights.size:
        prefetch(row.weights, at + row.stride)
    return read_at(row, at, row.count - offset, row.hole - offset)


@inlined
def four_from(first: int, step: int) -> tuple[int, int, int, int]:
    return first, first + step, first + 2 * step, first + 3 * step


@inlined
def _log1p(values: Lanes) -> Lanes:
    """Return log(1 + x) by the series of 2·atanh(f / (2 + f)).

    LLVM's own logarithm would take one lane at a time.
    """
    one, two = splat(values, 1), splat(values, 2)
    shifted = (one + values) * splat(values, math.sqrt(2))
    reduced = where_below(shifted, two, values, mantissa(shifted) * splat(values, math.sqrt(0.5)) - one)
    ratio, series = reduced / (two + reduced), splat(values, 0)
    for power in range(9 if is_single(values) else 19, 0, -2):
        series = series * (ratio * ratio) + splat(values, 2 / power)
    return exponent(shifted) * splat(values, math.log(2)) + ratio * series


@inlined
def nudge(like: Lanes) -> Lanes:
    """Return a gap far below rounding. Added along the first axis, it lets coincident points separate."""
    return splat(like, 1e-15 if is_single(like) else 1e-145)


@inlined
def least_square(like: Lanes) -> Lanes:
    """Return the tiny value at which a sum of squared gaps starts, so that its root has an inverse."""
    return splat(like, 1e-36 if is_single(like) else 1e-296)


@inlined
def force(row: Row, wanted: Lanes, weight: Lanes, squares: Lanes, is_rough: bool) -> tuple[Lanes, Lanes]:
    """Return each pair's stress, and the factor that turns its gaps into its gradient, from its d²."""
    inverse = inverse_root(squares)
    distance = squares * inverse
    # One step of Newton's method. `inverse` needs none: its error only varies the pair's weight a little.
    if is_single(squares) and not is_rough:
        distance = (distance * splat(squares, -0.5)) * (distance * inverse - splat(squares, 3))
    error = where_known(wanted, distance - wanted)
    if row.saturation < math.inf:
        error = where_below(wanted, splat(error, row.saturation), error, least(error, splat(error, 0)))
    weighted = weight * error if row.weights.size or row.falloff.power else error
    if row.loss_scale < math.inf:
        excess = error * error * splat(error, row.loss_scale**-2)
        loss = splat(error, row.loss_scale**2) * _log1p(excess)
        return weight * loss, weighted * inverse / (splat(error, 1) + excess)
    return weighted * error, weighted * inverse


@inlined
def gaps_along(axis: int, here: Lanes, there: Lanes) -> Lanes:
    return here - there if axis else here - there + nudge(here)


@specialised
def _pull(row: Row, partners: Reals, position: Reals, gradient: Reals, axes: int) -> tuple[float, float]:
    here, gaps, sums = lanes_by_axis(partners), lanes_by_axis(partners), lanes_by_axis(partners)
    stress = weight_sum = splat(partners, 0)
    for axis in range(axes):
        here[axis], sums[axis] = splat(partners, position[axis]), stress
    for offset in range(0, row.count, width(partners)):
        squares = least_square(stress)
        for axis in range(axes):
            gaps[axis] = gaps_along(axis, here[axis], load(partners, axis * partners.shape[1] + offset))
            squares += gaps[axis] * gaps[axis]
        wanted, weight = read(row, offset)
        stresses, factor = force(row, wanted, weight, squares, False)
        stress += stresses
        weight_sum += weight
        for axis in range(axes):
            sums[axis] += factor * gaps[axis]
    for axis in range(axes):
        gradient[axis] += total(sums[axis])
    return total(stress), total(weight_sum)


@inlined
def _pull_in_tiles(row: Row, partners: Reals, position: Reals, gradient: Reals) -> tuple[float, float]:
    """Return an object's stress and Σw as `pull` does, for more axes than the registers can hold sums for.

    A tile reads and writes each sum only once.
    """
    lanes, sums = width(partners), lanes_by_axis(partners)
    stress = weight_sum = splat(partners, (0, 0, 0, 0))
    for axis in range(len(partners)):
        sums[axis] = splat(partners, 0)
    for offset in range(0, row.count, 4 * lanes):
        # A tile may overhang the map. It then takes earlier partners again, with no dissimilarities.
        a, b, c, d = four_from(offset, lanes)
        b, c, d = b * (b < row.count), c * (c < row.count), d * (d < row.count)
        squares = least_square(stress)
        for axis in range(len(partners)):
            gaps = gaps_along(axis, splat(stress, position[axis]), load(partners[axis], (a, b, c, d)))
            squares += gaps * gaps
        prefetch(row.values, four_from(row.start + row.stride + offset, lanes))
        left, holes = four_from(row.count - offset, -lanes), four_from(row.hole - offset, -lanes)
        wanted, weight = read_at(row, four_from(row.start + offset, lanes), left, holes)
        stresses, factor = force(row, wanted, weight, squares, False)
        stress += stresses
        weight_sum += weight
        for axis in range(len(partners)):
            gaps = gaps_along(axis, splat(stress, position[axis]), load(partners[axis], (a, b, c, d)))
            sums[axis] = less_products(sums[axis], factor, gaps)
    for axis in range(len(partners)):
        gradient[axis] -= total(sums[axis])
    return total(stress), total(weight_sum)


@spliced
def pull(row: Row, partners: Reals, position: Reals, gradient: Reals) -> tuple[float, float]:
    """Return an object's stress at `position` and its sum of weights. Add its gradient to `gradient`."""
    if len(partners) == 2:
        return _pull(row, partners, position, gradient, 2)
    if len(partners) == 3:
        return _pull(row, partners, position, gradient, 3)
    return _pull_in_tiles(row, partners, position, gradient)
