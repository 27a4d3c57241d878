"""L-BFGS on stress, whatever holds the pairs."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from numba.extending import overload

from proximap.arrays import Floats, Reals
from proximap.kernels.compiler import FLAGS, inlined, kernel, routine, spliced
from proximap.kernels.edges import EdgeWork, edge_gradient
from proximap.kernels.lanes import load, splat, store, total, width
from proximap.kernels.matrix import MatrixWork, matrix_gradient
from proximap.kernels.sources import SourceWork, source_gradient

MEMORY = 8
HOPELESS = 0.02  # A descent is given up if a step closes less than this share of the gap to a lower map.
STALLS = 1e-7  # One step may gain less than this by chance, so a smaller tolerance must be met twice running.
# Columns of `progress`: stress before and after, moves in the ring, steps taken, and whether it has ended.
BEFORE, STRESS, STORED, STEPS, ENDED, COLUMNS = range(6)
Work = MatrixWork | EdgeWork | SourceWork
_GRADIENTS: dict[type, Callable[..., float]] = {
    MatrixWork: matrix_gradient,
    EdgeWork: edge_gradient,
    SourceWork: source_gradient,
}


class Descent(NamedTuple):
    """A descent's state between two calls. All but `numbers` are shaped like the map, or stacks of that."""

    gradient: Reals
    step_sizes: Reals  # One over each object's sum of weights, so that the first step is the Geometric one.
    direction: Reals
    moves: Reals  # The last MEMORY changes of the map, in a ring with one spare place.
    gradient_changes: Reals  # Those of `gradient`.
    numbers: Floats  # (2, MEMORY + 1): each move times its change of gradient, and room for the two loops.


def _stress_and_gradient(work: Work, points: Reals, gradient: Reals) -> float:
    raise NotImplementedError("Only kernels call this.")


@overload(_stress_and_gradient, jit_options=FLAGS, strict=False)  # type: ignore[untyped-decorator]
def _choose_gradient(work: Any, points: Any, gradient: Any) -> Callable[..., float]:
    return _GRADIENTS[work.instance_class]


@kernel
def evaluate(work: Work, points: Reals, gradient: Reals) -> float:
    """The map's stress. Its gradient goes to `gradient`."""
    return _stress_and_gradient(work, points, gradient)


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


@spliced
def _find_direction(state: Descent, stored: int) -> None:
    """Nocedal's two loops: the gradient, divided by the curvature that the last moves have shown."""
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
    """When a descent ends."""

    iterations: int
    tolerance: float  # A step's gain, as a share of stress. With 0 only `iterations` counts.
    exact: float  # A stress that is as good as zero.
    lowest: float = math.inf  # The stress of the best other map.
    competes: bool = False  # Whether each map of a stack lowers `lowest` for the next.


@inlined
def _descend(
    work: Work, state: Descent, points: Reals, stress: float, stored: int, stop: Stop
) -> tuple[float, int, int, bool]:
    iterations, tolerance, exact, lowest, _ = stop
    gradient, was_slow = state.gradient, tolerance >= STALLS
    for iteration in range(1, iterations + 1):
        _find_direction(state, stored)
        slot = stored % (MEMORY + 1)
        move, change = state.moves[slot], state.gradient_changes[slot]
        _add(move, points, 0.0, points)
        length, predicted, found = 1.0, _dot(gradient, state.direction), stress
        for _ in range(6):
            _add(points, move, -length, state.direction)
            found = _stress_and_gradient(work, points, change)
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
            is_slow = trusted and gain < max(tolerance * stress, HOPELESS * (stress - lowest))
            if tolerance and (stress <= exact or (is_slow and was_slow)):
                return stress, stored, iteration, True
            was_slow = is_slow or tolerance >= STALLS
        else:
            _add(points, move, 0.0, move)
            if tolerance and not stored:
                return stress, stored, iteration, True
            stored = 0
    return stress, stored, iterations, False


@kernel
def descend(work: Work, state: Descent, maps: Reals, progress: Floats, stop: Stop) -> None:
    """Take each of `maps` downhill, by steps of which none raises stress. Each has a row of `progress`.

    A map whose stress is NaN there begins anew. Any other goes on from `state`, so it must be alone.
    """
    lowest = stop.lowest
    for index in range(len(maps)):
        points, own = maps[index], progress[index]
        if math.isnan(own[STRESS]):
            own[STRESS], own[STORED] = _stress_and_gradient(work, points, state.gradient), 0
        own[BEFORE], until = own[STRESS], Stop(stop.iterations, stop.tolerance, stop.exact, lowest, False)
        own[STRESS], own[STORED], own[STEPS], own[ENDED] = _descend(
            work, state, points, own[STRESS], int(own[STORED]), until
        )
        if stop.competes:
            lowest = min(lowest, own[STRESS])
