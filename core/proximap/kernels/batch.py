"""A batch of maps, one in each SIMD lane, that move side by side.

An array of a batch has rows of MAPS numbers, and a map's coordinate on an axis is in row object × axes +
axis. All lanes take the pairs in one order, so a step is a few operations on whole vectors, with no gather
and no sum across lanes. Everything is float32, and in map units. numba compiles the kernels apart for each of
their arguments that may be None, since a test in their loops would double their time.
"""

from typing import NamedTuple

import numpy as np

from proximap.arrays import Ends, Reals
from proximap.kernels.compiler import inlined, kernel
from proximap.kernels.generator import draw
from proximap.kernels.lanes import (
    Lanes,
    inverse_root,
    lanes_by_axis,
    least,
    load_row,
    most,
    root,
    splat,
    store_row,
    where_below,
)
from proximap.kernels.levels import Levels, add_to_levels, fit_levels

RUN = 16  # Annealing takes up to so many consecutive pairs at each random place of the list.
WHOLE_ERROR = 0.5  # Both ends of a pair that move by this share of its error make it exact.
Axes = tuple[int, ...]  # As long as a map has axes, so that loops over them unroll; or empty for any number.


class Pairs(NamedTuple):
    """Parallel arrays in a random order. The first RUN pairs are repeated at the end."""

    first: Ends
    second: Ends
    values: Reals
    step_sizes: Reals  # One over each object's sum of weights.


class Weights(NamedTuple):
    by_pair: Reals
    # Each pair's weight over the mean weight of its first object, and of its second.
    first_shares: Reals
    second_shares: Reals


class Cooling(NamedTuple):
    """The settings of one call of `anneal`. The arrays have a value for each lane."""

    runs: int
    rates: Reals  # The share of a pair's error by which each end moves. It is left at its last value.
    decay: float  # Of the rates, with each run.
    slopes: Reals  # Without a transform, a pair is drawn to slope × value + intercept.
    intercepts: Reals
    jitters: Reals  # Rows of random factors on the rates. Lanes with equal noise would end in one map.
    pushes: Reals  # (pairs of a run, axes, MAPS): room for their errors. A run has at most RUN pairs.


@inlined
def _gaps(unrolled: Axes, maps: Reals, i: int, j: int, gaps: Lanes) -> Lanes:
    """Set `gaps` to the coordinate differences of objects i and j, and return their squared distance."""
    axes = len(unrolled) or maps.shape[1]
    squares = splat(load_row(maps, 0), 1e-30)
    for axis in range(axes):
        gaps[axis] = load_row(maps, i * axes + axis) - load_row(maps, j * axes + axis)
        squares += gaps[axis] * gaps[axis]
    return squares


@inlined
def _push(unrolled: Axes, rows: Reals, index: int, gaps: Lanes, factor: Lanes) -> None:
    axes = len(unrolled) or rows.shape[1]
    for axis in range(axes):
        store_row(rows, index * axes + axis, load_row(rows, index * axes + axis) + factor * gaps[axis])


@kernel
def anneal(
    unrolled: Axes,
    pairs: Pairs,
    weights: Weights | None,
    levels: Levels | None,
    maps: Reals,
    cooling: Cooling,
    seed: int,
) -> None:
    """Anneal a batch of maps by stochastic gradient descent on random pairs (Zheng et al., 2019).

    Each step corrects one pair by a share of its error, and that share decays.
    """
    axes = len(unrolled) or maps.shape[1]
    state, rates = np.uint64(seed), load_row(cooling.rates, 0)
    slopes, intercepts = load_row(cooling.slopes, 0), load_row(cooling.intercepts, 0)
    gaps, zero, one, cap = lanes_by_axis(rates), splat(rates, 0), splat(rates, 1), splat(rates, WHOLE_ERROR)
    length, pushes = len(cooling.pushes), cooling.pushes
    for _ in range(cooling.runs):
        state, start = draw(state, len(pairs.first) - RUN)
        state, row = draw(state, len(cooling.jitters) - RUN)
        # A run's pairs are all measured before any moves, or each would wait for the stores of the last.
        for turn in range(length):
            pair = np.uint64(start + turn)
            squares = _gaps(unrolled, maps, pairs.first[pair], pairs.second[pair], gaps)
            inverse = inverse_root(squares)
            if levels is not None:
                floor = load_row(levels.values, levels.floors[pair])
                wanted = least(most(squares * inverse, floor), load_row(levels.values, levels.ceilings[pair]))
            else:
                wanted = most(zero, slopes * splat(rates, pairs.values[pair]) + intercepts)
            for axis in range(axes):
                store_row(pushes, turn * axes + axis, (one - wanted * inverse) * gaps[axis])
        for turn in range(length):
            pair = np.uint64(start + turn)
            i, j = pairs.first[pair], pairs.second[pair]
            rate = rates * load_row(cooling.jitters, row + turn)
            own = other = least(rate, cap)
            if weights is not None:
                own = least(rate * splat(rate, weights.first_shares[pair]), cap)
                other = least(rate * splat(rate, weights.second_shares[pair]), cap)
            for axis in range(axes):
                gaps[axis] = load_row(pushes, turn * axes + axis)
            _push(unrolled, maps, i, gaps, zero - own)
            _push(unrolled, maps, j, gaps, other)
        rates *= splat(rates, cooling.decay)
    store_row(cooling.rates, 0, rates)


class Momentum(NamedTuple):
    """The settings and state of one call of `descend`, a gradient descent with momentum."""

    passes: int  # Over the pairs. A step comes between two of them.
    length: float  # Of a step, as a multiple of the Geometric one.
    kept: float  # The share of a step that the next one repeats.
    velocities: Reals  # Shaped like the maps.
    stresses: Reals  # Each lane's, at the last pass. Under a transform it is a share of Σw·d².


@kernel
def descend(
    unrolled: Axes, pairs: Pairs, weights: Weights | None, levels: Levels | None, maps: Reals, plan: Momentum
) -> None:
    """Take each map downhill. A transform is fitted to each pass's distances, and used in the next one."""
    axes = len(unrolled) or maps.shape[1]
    stresses, velocities = load_row(plan.stresses, 0), plan.velocities
    gaps, zero, one = lanes_by_axis(stresses), splat(stresses, 0), splat(stresses, 1)
    for _ in range(plan.passes):
        for index, step_size in enumerate(pairs.step_sizes):
            for row in range(index * axes, (index + 1) * axes):
                velocity = load_row(velocities, row)
                store_row(maps, row, load_row(maps, row) + velocity * splat(one, plan.length * step_size))
                store_row(velocities, row, velocity * splat(one, plan.kept))
        # This factor gives the gradient of Stress-1, under which a map gains nothing by shrinking.
        unexplained, stresses, norm = one - stresses, zero, zero
        for pair in range(np.uint64(len(pairs.first) - RUN)):
            i, j = pairs.first[pair], pairs.second[pair]
            squares = _gaps(unrolled, maps, i, j, gaps)
            inverse = inverse_root(squares)
            distance, weight = squares * inverse, one
            # A Newton step, since the estimate alone is too rough to rank the lanes by their stress.
            distance *= splat(one, 1.5) - splat(one, 0.5) * distance * inverse
            if weights is not None:
                weight = splat(one, weights.by_pair[pair])
            if levels is not None:
                wanted = add_to_levels(levels, pair, distance, weight)
                norm += weight * squares
                error, force = distance - wanted, weight * (unexplained - wanted * inverse)
            else:
                error = distance - splat(one, pairs.values[pair])
                force = weight * error * inverse
            stresses += weight * error * error
            _push(unrolled, velocities, i, gaps, zero - force)
            _push(unrolled, velocities, j, gaps, force)
        if levels is not None:
            stresses /= norm
            fit_levels(levels)
    store_row(plan.stresses, 0, stresses)


@kernel
def turn_objects(maps: Reals, size: int, thresholds: Reals, normals: Reals, seed: int) -> None:
    """Move random objects to a random angle about their map's centre, at the same radius.

    An object moves if its normal draw exceeds its lane's threshold.
    """
    axes, state, threshold = maps.shape[1], np.uint64(seed), load_row(thresholds, 0)
    centre, direction, zero = lanes_by_axis(threshold), lanes_by_axis(threshold), splat(threshold, 0)
    for axis in range(axes):
        centre[axis] = zero
        for index in range(size):
            centre[axis] += load_row(maps, index * axes + axis) * splat(zero, 1 / size)
    for index in range(size):
        radius, length = zero, splat(zero, 1e-20)
        for axis in range(axes):
            state, row = draw(state, len(normals))
            offset, direction[axis] = (
                load_row(maps, index * axes + axis) - centre[axis],
                load_row(normals, row),
            )
            radius, length = radius + offset * offset, length + direction[axis] * direction[axis]
        state, row = draw(state, len(normals))
        for axis in range(axes):
            here, there = (
                load_row(maps, index * axes + axis),
                centre[axis] + root(radius / length) * direction[axis],
            )
            store_row(maps, index * axes + axis, where_below(threshold, load_row(normals, row), there, here))
