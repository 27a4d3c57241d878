"""`mirror_ambiguous` and `fixed_conflict`: the fixed points do not settle the map, or contradict the data."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.diagnostics.evidence import MOST_PAIRS, noise_of
from proximap.objectives.fixed import Fixed
from proximap.objectives.model import Model
from proximap.objectives.robust import under_loss
from proximap.objectives.stress import in_map_units
from proximap.pairs.base import PairSet
from proximap.pairs.graph import scatters_of
from proximap.results import Notice
from proximap.runtime.layout import by_axis, by_object
from proximap.solvers import moves
from proximap.solvers.orientation import displacements, spans
from proximap.solvers.outcome import Outcome
from proximap.solvers.sides import free_groups, mirrored

RESIDUALS = 10  # Noise alone can favour one of two maps by so many squared residuals.
FAR = 0.1  # Two maps differ if some object moves by this share of the radius.
NOTABLE_GAIN, NOTABLE_MOVE = 0.1, 0.02  # Of the stress and of the radius, once the fixed points are let go.
SAMPLE = 256  # Of many points, so many fixed and so many free ones are looked at.


def check_mirror(solved: Solved) -> Notice | None:
    if not (fixed := solved.problem.fixed) or not len(fixed.free) or solved.problem.initial is not None:
        return None
    if not len(loose := _unsettled(solved.problem.pairs, fixed)):
        loose = _mirror_fits(solved, fixed)
    if not len(loose):
        return None
    dimensions = fixed.positions.shape[1]
    return Notice(
        "mirror_ambiguous",
        f"The fixed points that hold {solved.names(loose)} are too few, or lie about in one "
        f"{('place', 'line', 'plane')[min(dimensions, 3) - 1]}, so a mirror image fits as well. Fix at least "
        f"{dimensions + 1} that are spread in every direction, or choose the side with an `initial` map.",
    )


def _unsettled(pairs: PairSet | None, fixed: Fixed) -> Integers:
    """The free objects of each connected group whose fixed partners do not span the dimensions."""
    if not spans(fixed.positions):
        return fixed.free
    if pairs is None or not pairs.missing or pairs.known > MOST_PAIRS:
        return fixed.free[:0]
    ends = np.hstack([block[:2] for block in pairs.edges()])
    is_fixed = fixed.mask[ends]
    groups = free_groups(pairs, fixed)
    holders, held = np.where(is_fixed[0], ends, ends[::-1])[:, is_fixed[0] != is_fixed[1]]
    numbers, counts = np.unique(groups[held], return_counts=True)
    if not len(numbers):
        return fixed.free
    positions = fixed.rows()[holders[np.argsort(groups[held])]]
    widths = np.linalg.eigvalsh(scatters_of(positions - positions[0], counts)[2])
    return fixed.free[~np.isin(groups[fixed.free], numbers[widths[:, 0] > 1e-12 * widths[:, -1]])]


def _mirror_fits(solved: Solved, fixed: Fixed) -> Integers:
    model, objects, coordinates = _inspected(solved, fixed)
    held = Fixed.of(np.where(fixed.mask[objects, None], coordinates, np.nan))
    if not solved.result.converged or not held or (image := mirrored(coordinates, held)) is None:
        return objects[:0]
    own, other = (_descended(model, start, held, solved) for start in (coordinates, image))
    moved = np.linalg.norm(by_object(own.points - other.points, len(objects)), axis=1)
    if other.stress - own.stress > RESIDUALS * noise_of(model.pairs, own.stress, len(own.points)):
        return objects[:0]
    return objects.compress(moved > FAR * np.sqrt(coordinates.var(axis=0).sum()))


def check_conflict(solved: Solved) -> Notice | None:
    """Whether the map would fit far better with its fixed points let go."""
    fixed = solved.problem.fixed
    if not (fixed and fixed.sets_unit and solved.result.converged):
        return None
    remedy = "Check those positions, and that they are in the unit of the data; degrees are no lengths."
    if len(overruled := _overruled(solved, fixed)):
        message = f"Most pairs of the fixed {solved.names(overruled)} were set aside as outliers."
        return Notice("fixed_conflict", f"{message} {remedy}")
    model, objects, coordinates = _inspected(solved, fixed)
    if not model.pairs.norm:
        return None
    released = _descended(model, coordinates, None, solved)
    held, stress = np.flatnonzero(fixed.mask[objects]), released.trace[0].stress
    noise = noise_of(model.pairs, released.stress, len(released.points))
    from_noise = (2 * RESIDUALS + 3 * coordinates[held].size) * noise
    if stress - released.stress < max(from_noise, NOTABLE_GAIN * stress):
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
    if abs(ratio - 1) > np.clip(moved.max(), NOTABLE_MOVE, 0.5):
        finding = f"they lie about {ratio:.2g} times as far apart as the data would put them"
    elif moved.max() > NOTABLE_MOVE:
        worst = np.argsort(-moved)[: np.count_nonzero(moved > moved.max() * 0.7)]
        finding = f"the data would put {solved.names(objects[held[worst]])} elsewhere"
    else:
        return None
    return Notice(
        "fixed_conflict",
        f"The fixed points cause {1 - released.stress / stress:.0%} of the stress: {finding}. {remedy}",
    )


def _overruled(solved: Solved, fixed: Fixed) -> Integers:
    if not (outliers := solved.result.outliers) or not (model := solved.task.model):
        return fixed.objects[:0]
    lost = np.bincount(np.append(outliers.i, outliers.j), minlength=fixed.size)
    return np.flatnonzero(fixed.mask & (lost > model.pairs.degrees) & (lost > 2))


def _inspected(solved: Solved, fixed: Fixed) -> tuple[Model, Integers, Floats]:
    """The model, its objects and their map in its units. Of many points it is a sample."""
    model, objects, cloud = solved.task.model, np.arange(fixed.size), solved.task.cloud
    if model is None:
        assert cloud is not None
        objects = np.concatenate([each[:: len(each) // SAMPLE + 1] for each in (fixed.objects, fixed.free)])
        model = Model(cloud.dense(objects, solved.run))
    points = in_map_units(solved.result.coordinates[objects], model.pairs.length)
    size = model.transformed.fit(points).size if model.transformed else 1.0
    if (robust := solved.solution.robust) and not model.transformed:
        model = under_loss(model, robust.scale, model, points)
    return model, objects, size * by_object(points, len(objects))


def _descended(model: Model, start: Floats, fixed: Fixed | None, solved: Solved) -> Outcome:
    steps = int(np.clip(2e9 / model.objective.pass_cost, 5, 300))
    return moves.descend(model.objective, Outcome(by_axis(start)), solved.run, 1e-4, steps, ("", ""), fixed)
