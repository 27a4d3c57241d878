"""The compiled L-BFGS descent on stress, for a matrix, a list of pairs or several sources."""

import math
from typing import NamedTuple

from proximap.arrays import Floats, Reals
from proximap.kernels.compiler import kernel, routine
from proximap.kernels.edges import EdgeWork
from proximap.kernels.indirect import call_at
from proximap.kernels.lanes import load, splat, store, total, width
from proximap.kernels.matrix import MatrixWork
from proximap.kernels.sources import SourceWork

MEMORY = 8
STALLS = 1e-7  # One step may gain less than this by chance, so a smaller tolerance must be met twice running.
Work = MatrixWork | EdgeWork | SourceWork  # Each has the `address` of its pass.


class Descent(NamedTuple):
    """A descent's state between two calls. All but `numbers` are shaped like the map, or stacks of that."""

    gradient: Reals
    step_sizes: Reals  # One over each object's sum of weights, so that the first step is the Geometric one.
    direction: Reals
    moves: Reals  # The last MEMORY changes of the map, in a ring with one spare place.
    gradient_changes: Reals  # Those of `gradient`.
    numbers: Floats  # (2, MEMORY + 1): each move times its change of gradient, and room for the two loops.


@kernel
def evaluate(work: Work, points: Reals, gradient: Reals, helps: int) -> float:
    """Return the map's stress and set its gradient.

    A thread that `helps` joins in another's passes instead.
    """
    return float(call_at(work.address, (work, points, gradient, helps)))


@routine
def _dot(a: Reals, b: Reals) -> float:
    products = splat(a, 0)
    for at in range(0, a.size, width(a)):
        products += load(a, at) * load(b, at)
    return float(total(products))


@routine
def _add(out: Reals, base: Reals, factor: float, addend: Reals) -> None:
    for at in range(0, out.size, width(out)):
        store(out, at, load(base, at) + splat(out, factor) * load(addend, at))


@routine
def _times(out: Reals, factor: float, a: Reals, b: Reals) -> None:
    for at in range(0, out.size, width(out)):
        store(out, at, splat(out, factor) * load(a, at) * load(b, at))


@routine
def _find_direction(state: Descent, stored: int) -> None:
    """Set the L-BFGS direction by Nocedal's two-loop recursion.

    The direction is the gradient, divided by the curvature that the last moves have shown.
    """
    direction, curvatures, shares = state.direction, state.numbers[0], state.numbers[1]
    oldest, scale = max(stored - MEMORY, 0), 1.0
    if stored:
        newest = (stored - 1) % (MEMORY + 1)
        _times(direction, 1.0, state.step_sizes, state.gradient_changes[newest])
        scale = curvatures[newest] / _dot(direction, state.gradient_changes[newest])
    _add(direction, state.gradient, 0.0, state.gradient)
    for age in range(stored - 1, oldest - 1, -1):
        slot = age % (MEMORY + 1)
        shares[slot] = _dot(state.moves[slot], direction) / curvatures[slot]
        _add(direction, direction, -shares[slot], state.gradient_changes[slot])
    _times(direction, scale, state.step_sizes, direction)
    for age in range(oldest, stored):
        slot = age % (MEMORY + 1)
        surplus = _dot(state.gradient_changes[slot], direction) / curvatures[slot]
        _add(direction, direction, shares[slot] - surplus, state.moves[slot])


class Stop(NamedTuple):
    """The stop rule of a descent."""

    iterations: int
    tolerance: float  # A step's gain, as a share of stress. With 0 only `iterations` counts.
    exact: float  # A stress that is as good as zero.


@kernel
def descend(
    work: Work, state: Descent, points: Reals, stress: float, stored: int, stop: Stop
) -> tuple[float, float, int, int, bool]:
    """Take a map downhill, by steps of which none raises stress. A `stress` of NaN is worked out first.

    Returns its stress before and after, the moves that are `stored`, the steps taken, and whether it has
    ended.
    """
    iterations, tolerance, exact = stop
    gradient, was_slow = state.gradient, tolerance >= STALLS
    if math.isnan(stress):
        stress = call_at(work.address, (work, points, gradient, 0))
    before = stress
    if tolerance and stress <= exact:
        return before, stress, stored, 0, True
    for iteration in range(1, iterations + 1):
        _find_direction(state, stored)
        slot = stored % (MEMORY + 1)
        move, change = state.moves[slot], state.gradient_changes[slot]
        _add(move, points, 0.0, points)
        length, predicted, found = 1.0, _dot(gradient, state.direction), stress
        for _ in range(6):
            _add(points, move, -length, state.direction)
            found = call_at(work.address, (work, points, change, 0))
            if found <= stress:
                break
            # The low point of the parabola through both stresses.
            length *= max(0.1, predicted * length / (found - stress + 2 * predicted * length))
        if found <= stress:
            _add(move, points, -1.0, move)
            _add(change, change, -1.0, gradient)
            _add(gradient, gradient, 1.0, change)
            state.numbers[0, slot] = _dot(move, change)
            # The gain of a step that was cut short says little of what is left.
            trusted = (length == 1.0 or not stored) or predicted <= tolerance * stress
            stored = stored + 1 if state.numbers[0, slot] > 0 else 0
            gain, stress = stress - found, found
            is_slow = trusted and gain < tolerance * stress
            if tolerance and (stress <= exact or (is_slow and was_slow)):
                return before, stress, stored, iteration, True
            was_slow = is_slow or tolerance >= STALLS
        else:
            _add(points, move, 0.0, move)
            if tolerance and not stored:
                return before, stress, stored, iteration, True
            stored = 0
    return before, stress, stored, iterations, False
