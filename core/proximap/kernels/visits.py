"""Moving one object at a time: the Geometric step, and the search among an object's own minima."""

import math
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.compiler import kernel, routine
from proximap.kernels.forces import Falloff, Row, pull
from proximap.kernels.generator import draw
from proximap.kernels.lanes import NO_HOLE

# Rows of a visit's scratch array.
BEST, TRIAL, GRADIENT, LAST, LAST_GRADIENT, SCRATCH_ROWS = range(6)


class Neighbours(NamedTuple):
    """Each object's pairs: `counts[i]` flat entries from `starts[i]` on."""

    values: Reals
    weights: Reals  # Empty for all ones.
    unit: float
    starts: Integers
    counts: Integers
    partners: Integers  # The partner of each entry. Empty if the entries of every object are 0, 1, 2, …
    on_map: bool  # Whether object i is also partner i, so that it must not pull on itself.
    saturation: float = math.inf  # As in a `Row`.
    loss_scale: float = math.inf  # Likewise.
    falloff: Falloff = Falloff()


class Visit(NamedTuple):
    """The plan for moving one object: what it does, in this order."""

    steps: int = 0  # Plain Geometric steps.
    settles: bool = False  # Whether it then runs down into its minimum.
    restarts: int = 0  # Runs from other places, of which it keeps the best.
    good_enough: float = 0.0  # An object whose stress per weight is below this does not restart.
    patience: int = 12  # The most steps of a run.
    tolerance: float = 1e-5  # A run ends when a step gains less than this share of the object's stress.


@routine
def _local_stress(row: Row, partners: Reals, position: Reals, gradient: Reals) -> tuple[float, float]:
    gradient.fill(0)
    stress, weight_sum = pull(row, partners, position, gradient)
    return stress, max(weight_sum, 1e-300)


@routine
def _squared_gap(a: Reals, b: Reals) -> float:
    squares = 0.0
    for axis in range(len(a)):
        squares += (a[axis] - b[axis]) ** 2
    return squares


@routine
def _within(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@routine
def _settle(row: Row, partners: Reals, scratch: Reals, plan: Visit, limits: Floats, to_beat: float) -> float:
    """Run downhill from TRIAL, making BEST any place that beats `to_beat`. Returns the best stress.

    Geometric steps are lengthened by the Barzilai-Borwein rule, which is fast because it lets stress rise
    a little at times. A step that rises more is shortened, and one that passes `limits` ends on them.
    """
    best, trial, gradient = scratch[BEST], scratch[TRIAL], scratch[GRADIENT]
    last, last_gradient = scratch[LAST], scratch[LAST_GRADIENT]
    for axis in range(len(trial)):
        # Reflected, not clipped: partners on a limit, such as a ceiling, exert no force away from it.
        low, high = limits[0, axis], limits[1, axis]
        trial[axis] = _within(_within(trial[axis], low, high) * 2 - trial[axis], low, high)
    basin = _squared_gap(trial, best) / 16  # A run that comes this near is heading for the known minimum.
    stress, ceiling, length = np.inf, np.inf, 0.0
    for step in range(plan.patience):
        found, weight_sum = _local_stress(row, partners, trial, gradient)
        if found < to_beat:
            to_beat, basin = found, 0.0
            for axis in range(len(best)):
                best[axis] = trial[axis]
        if (
            abs(stress - found) <= plan.tolerance * found
            or found < 1e-30 * weight_sum
            or _squared_gap(trial, best) < basin
        ):
            break
        if found < ceiling:
            moved = curvature = 0.0
            for axis in range(len(trial)):
                moved += (trial[axis] - last[axis]) ** 2
                curvature += (trial[axis] - last[axis]) * (gradient[axis] - last_gradient[axis])
                last[axis], last_gradient[axis] = trial[axis], gradient[axis]
            stress, ceiling = found, (ceiling + found) / 2 if step else found
            length = (
                1.8 / weight_sum
                if step == 0
                else max(moved / curvature if curvature > 0 else 8 * length, 1 / weight_sum)
            )
        elif length <= 1 / weight_sum:
            break
        else:
            length = max(length / 4, 1 / weight_sum)
        for axis in range(len(trial)):
            trial[axis] = _within(last[axis] - length * last_gradient[axis], limits[0, axis], limits[1, axis])
    return to_beat


@routine
def _restart(row: Row, partners: Reals, position: Reals, looks: int, state: np.uint64) -> np.uint64:
    """Set `position` at the wanted distance from the nearest of `looks` random partners.

    The direction from that partner is random.
    """
    nearest, wanted = 0, np.inf
    state, first = draw(state, row.count)
    for look in range(row.count):
        if look >= looks and wanted < np.inf:
            break
        entry = first + look - (row.count if first + look >= row.count else 0)
        if entry != row.hole and row.values[row.start + entry] < wanted:
            nearest, wanted = entry, row.values[row.start + entry]
    squares = 0.0
    for axis in range(len(position)):
        state, turn = draw(state, 2**20)
        position[axis] = turn + 0.5 - 2**19
        squares += position[axis] ** 2
    scale = wanted * row.unit / math.sqrt(squares) if wanted < np.inf else 0.0
    for axis in range(len(position)):
        position[axis] = partners[axis, nearest] + scale * position[axis]
    return state


@kernel
def visit(
    neighbours: Neighbours,
    references: Reals,
    movers: Reals,
    objects: Integers,
    seeds: Integers,
    plan: Visit,
    limits: Floats,
    scratch: Reals,
    gathered: Reals,
    stresses: Floats,
) -> None:
    """Move each of `objects` in `movers`, against `references`: the same array if they are to move in turn.

    The stress of an object that settles or restarts goes to `stresses`. Such an object keeps within
    `limits`, whose two rows are the lowest and the highest coordinate on each axis.
    """
    best, trial, gradient = scratch[BEST], scratch[TRIAL], scratch[GRADIENT]
    for turn, i in enumerate(objects):
        start, count, partners = neighbours.starts[i], neighbours.counts[i], references
        hole = i if neighbours.on_map else NO_HOLE
        if len(neighbours.partners):
            partners, hole = gathered, NO_HOLE
            for axis in range(len(references)):
                for entry in range(count):
                    gathered[axis, entry] = references[axis, neighbours.partners[start + entry]]
        row = Row(
            neighbours.values,
            neighbours.weights,
            neighbours.unit,
            neighbours.saturation,
            neighbours.loss_scale,
            neighbours.falloff,
            start,
            count,
            hole,
            count,
        )
        for axis in range(len(best)):
            best[axis] = trial[axis] = movers[axis, i]
        for _ in range(plan.steps):
            weight_sum = _local_stress(row, partners, best, gradient)[1]
            for axis in range(len(best)):
                best[axis] = trial[axis] = best[axis] - gradient[axis] / weight_sum
        stress, state, restarts = np.inf, np.uint64(seeds[turn]), plan.restarts
        if plan.settles:
            stress = _settle(row, partners, scratch, plan, limits, stress)
        elif plan.restarts:
            stress, weight_sum = _local_stress(row, partners, best, gradient)
            restarts *= stress >= plan.good_enough * weight_sum
        for restart in range(restarts):
            state = _restart(row, partners, trial, 64 if restart % 2 else 1, state)
            stress = _settle(row, partners, scratch, plan, limits, stress)
        stresses[turn] = stress
        for axis in range(len(best)):
            movers[axis, i] = best[axis]
