"""`mirror_ambiguous` and `fixed_conflict`: the fixed points do not settle the map, or contradict the data.

A mirror image fits if the fixed partners of a connected group of free objects do not span the dimensions, or
if a descent from the mirrored map ends within noise of the map's stress. There is a conflict if releasing the
fixed points lowers stress by more than chance would and moves them, or if a robust fit sets aside most pairs
of one.
"""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.constraints.box import Box
from proximap.constraints.fixed import Fixed
from proximap.constraints.sides import RESIDUALS, Planes, free_groups, mirrored
from proximap.diagnostics.evidence import MOST_PAIRS, noise_of, without_outliers
from proximap.objectives.model import Model
from proximap.objectives.robust import under_loss
from proximap.objectives.stress import in_map_units
from proximap.orientation import displacements
from proximap.results import Notice
from proximap.runtime.layout import by_axis, by_object
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import Goal
from proximap.solvers.outcome import Outcome

FAR = 0.1  # Two maps differ if some object moves by this share of the radius.
NOTABLE_GAIN, NOTABLE_MOVE = 0.1, 0.02  # Of the stress and of the radius, once the fixed points are let go.
NOTABLE_RATIO = 0.15  # A size that is off by this share is a conflict, whatever else the stress holds.
# The sample size among many points. A map that was fitted to all is not the best for a sample, which may
# gain this share of its stress without any conflict.
SAMPLE, BY_SAMPLING = 1024, 0.05


def check_mirror(solved: Solved) -> Notice | None:
    if not (fixed := solved.problem.fixed) or not len(fixed.free) or solved.problem.initial is not None:
        return None
    if not len(loose := _unsettled(solved, fixed)):
        loose = _mirror_fits(solved, fixed)
    if not len(loose):
        return None
    dimensions = fixed.positions.shape[1]
    return Notice(
        "mirror_ambiguous",
        f"The fixed points that hold {solved.names(loose)} are too few, or lie about in one "
        f"{('place', 'line', 'plane')[min(dimensions, 3) - 1]}, so a mirror image fits as well. Fix at least "
        f"{dimensions + 1} that are spread in every direction, or choose the side with `box_min`, "
        "`box_max` or an `initial` map.",
    )


def _unsettled(solved: Solved, fixed: Fixed) -> Integers:
    """Return the free objects of each group whose fixed partners do not span the dimensions.

    A group is left out if the box picks its side.
    """
    groups, holders, held = _holders(solved, fixed)
    numbers, counts = np.unique(held, return_counts=True)
    if not len(numbers):
        return fixed.free
    planes = Planes.through(fixed.rows()[holders[np.argsort(held)]], counts)
    has_holders = np.isin(groups[fixed.free], numbers)
    objects = fixed.free[has_holders]
    own = numbers.searchsorted(groups[objects])
    is_open = planes.lacking > 0
    if box := Box.of(solved.options):
        here = solved.result.coordinates[objects]
        has_side = np.bincount(own, box.rules_out(planes.taking(own).images(here), here), len(numbers)) > 0
        # About a line in space, a group can turn as well as flip.
        is_open &= ~has_side | (planes.lacking > 1)
    return np.union1d(objects[is_open[own]], fixed.free[~has_holders])


def _holders(solved: Solved, fixed: Fixed) -> tuple[Integers, Integers, Integers]:
    """Return each object's connected group of free objects, and the links from fixed objects to groups.

    The links are two parallel arrays: the fixed objects, and the groups that they hold.
    """
    pairs = solved.problem.pairs
    if pairs is None or not pairs.missing or pairs.known > MOST_PAIRS:
        return np.zeros(fixed.size, np.int64), fixed.objects, np.zeros_like(fixed.objects)
    ends, groups = np.hstack([block[:2] for block in pairs.edges()]), free_groups(pairs, fixed.mask)
    is_fixed = fixed.mask[ends]
    holders, held = np.where(is_fixed[0], ends, ends[::-1])[:, is_fixed[0] != is_fixed[1]]
    return groups, holders, groups[held]


def _mirror_fits(solved: Solved, fixed: Fixed) -> Integers:
    model, objects, coordinates = _inspected(solved, fixed)
    held = _held(fixed, objects, coordinates)
    if not solved.result.converged or not held or (image := mirrored(coordinates, held.mask)) is None:
        return objects[:0]
    own, other = (_descended(model, start, held, solved) for start in (coordinates, image))
    moved = np.linalg.norm(by_object(own.points - other.points, len(objects)), axis=1)
    if other.stress - own.stress > RESIDUALS * noise_of(model.pairs, own.stress, len(own.points)):
        return objects[:0]
    is_loose = moved > FAR * np.sqrt(coordinates.var(axis=0).sum())
    if (box := Box.of(solved.options)) and is_loose.any():
        here = solved.result.coordinates[objects]
        unit = np.sqrt(here.var(axis=0).sum() / coordinates.var(axis=0).sum())
        images = here + unit * (by_object(other.points, len(objects)) - coordinates)
        groups = free_groups(model.pairs, held.mask)
        is_loose &= ~np.isin(groups, groups[is_loose & box.rules_out(images, here)])
    return objects.compress(is_loose)


def check_conflict(solved: Solved) -> Notice | None:
    """Warn if the map would fit far better with its fixed points released."""
    fixed = solved.problem.fixed
    if not (fixed and fixed.sets_unit and solved.result.converged):
        return None
    if solved.task.model and not solved.task.model.pairs.missing:  # Else they are gone already.
        solved = without_outliers(solved, even_if_complete=True)
    remedy = "Check those positions, and that they are in the unit of the data; degrees are no lengths."
    if len(overruled := _overruled(solved, fixed)):
        message = f"Most pairs of the fixed {solved.names(overruled)} were set aside as outliers."
        return Notice("fixed_conflict", f"{message} {remedy}")
    model, objects, coordinates = _inspected(solved, fixed)
    if not model.pairs.norm:
        return None
    # What the free objects gain outside a box, or by suiting a sample, is not the fixed points' doing.
    if (is_sample := len(objects) < fixed.size) or Box.of(solved.options):
        settled = _descended(model, coordinates, _held(fixed, objects, coordinates), solved)
        coordinates = by_object(settled.points, len(objects))
    released = _descended(model, coordinates, None, solved)
    held, stress = np.flatnonzero(fixed.mask[objects]), released.trace[0].stress
    noise = noise_of(model.pairs, released.stress, len(released.points))
    from_noise = (2 * RESIDUALS + 3 * coordinates[held].size) * noise
    if stress - released.stress < from_noise:
        return None
    wanted = by_object(released.points, len(objects))[held]
    if not wanted.var(axis=0).any():
        return None
    ratio = (
        1.0
        if model.resizes
        else float(np.sqrt(coordinates[held].var(axis=0).sum() / wanted.var(axis=0).sum()))
    )
    moved = displacements(coordinates[held], wanted)
    # Data of many dimensions has so much stress of its own that a wrong unit adds only a small share.
    is_notable = stress - released.stress >= (NOTABLE_GAIN + BY_SAMPLING * is_sample) * stress
    is_resized = abs(ratio - 1) > max(NOTABLE_RATIO, 2 * np.median(moved))
    if is_resized or (is_notable and abs(ratio - 1) > np.clip(moved.max(), NOTABLE_MOVE, 0.5)):
        finding = f"they lie about {ratio:.2g} times as far apart as the data would put them"
    elif is_notable and moved.max() > NOTABLE_MOVE:
        worst = np.argsort(-moved)[: np.count_nonzero(moved > moved.max() * 0.7)]
        finding = f"the data would put {solved.names(objects[held[worst]])} elsewhere"
    else:
        return None
    return Notice(
        "fixed_conflict",
        f"The fixed points cause {1 - released.stress / stress:.0%} of the stress: {finding}. {remedy}",
    )


def _overruled(solved: Solved, fixed: Fixed) -> Integers:
    """Return the fixed objects that have lost more pairs as outliers than `solved` has kept of them."""
    if not (outliers := solved.result.outliers) or not (model := solved.task.model):
        return fixed.objects[:0]
    lost = np.bincount(np.append(outliers.i, outliers.j), minlength=fixed.size)
    return np.flatnonzero(fixed.mask & (lost > model.pairs.degrees) & (lost > 2))


def _inspected(solved: Solved, fixed: Fixed) -> tuple[Model, Integers, Floats]:
    """Return the model to examine, its objects, and their coordinates in map units.

    Points that are too many for a matrix are sampled.
    """
    model, objects, cloud = solved.task.model, np.arange(fixed.size), solved.task.cloud
    if model is None:
        assert cloud is not None
        most = SAMPLE - min(len(fixed.objects), len(fixed.free), SAMPLE // 2)
        objects = np.concatenate(
            [
                each[np.linspace(0, len(each) - 1, min(len(each), most), dtype=int)]
                for each in (fixed.objects, fixed.free)
            ]
        )
        model = Model(cloud.dense(objects, solved.run))
    points = in_map_units(solved.result.coordinates[objects], model.pairs.length)
    size = model.transformed.fit(points).size if model.transformed else 1.0
    if (robust := solved.solution.robust) and not model.transformed:
        model = under_loss(model, robust.scale, model, points)
    return model, objects, size * by_object(points, len(objects))


def _held(fixed: Fixed, objects: Integers, coordinates: Floats) -> Fixed | None:
    """Return the fixed objects among `objects`, held at their places in `coordinates`, or None."""
    return Fixed.of(np.where(fixed.mask[objects, None], coordinates, np.nan))


def _descended(model: Model, start: Floats, fixed: Fixed | None, solved: Solved) -> Outcome:
    steps = int(np.clip(2e9 / model.objective.pass_cost, 5, 300))
    return descend(model.objective, Outcome(by_axis(start)), Goal(1e-4, steps), solved.run, fixed)
