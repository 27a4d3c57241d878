"""`undetermined`: the pairs fix the map in theory, but so weakly that their noise can bend it.

With J the rigidity matrix and σ² a pair's noise, the coordinates have about the covariance σ²·(JᵀWJ)⁺. Its
leading eigenvector is the way in which the map bends most easily, as at a narrow link between two parts.
"""

from itertools import combinations

import numpy as np
import scipy

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.diagnostics.evidence import noise_of
from proximap.objectives.stress import in_map_units
from proximap.orientation import spans
from proximap.pairs import framework
from proximap.pairs.graph import may_fold
from proximap.pairs.listed import Listed
from proximap.results import Notice

NOTABLE = 0.05  # The standard error of the objects' mean displacement, as a share of the map's radius.
NOISELESS = 1e-6  # In Stress-1.
RIDGE, STEPS = 1e-10, 6


def check(solved: Solved) -> Notice | None:
    model, result, fixed = solved.task.model, solved.result, solved.problem.fixed
    if not (model and may_fold(model.pairs, dimensions := solved.options.dimensions)):
        return None
    if (
        not result.converged
        or result.stress.stress1 < NOISELESS
        or model.pairs.known > framework.MOST_ENTRIES / 2
    ):
        return None
    held = (model.pairs.degrees > dimensions) | (fixed.mask if fixed else False)  # See `too_few_pairs`.
    free = held & ~fixed.mask if fixed else held
    if not free.any() or not spans(fixed.positions if fixed else result.coordinates[held]):
        return None
    pairs = model.listed.taking(held[model.listed.first] & held[model.listed.second])
    if not framework.is_affordable((pairs.first, pairs.second), pairs.size, dimensions):
        return None
    points = in_map_units(result.coordinates, pairs.length)
    positions = points.T[: pairs.size] * (model.transformed.fit(points).size if model.transformed else 1.0)
    motion, stretches = _weakest_mode(pairs, positions, free, is_floating=not fixed)
    noise = noise_of(model.pairs, result.stress.raw / pairs.stress_unit, dimensions)
    # To first order, an object in the plane of its partners can move without bound. That bends no map.
    moves = np.linalg.norm(motion[free], axis=1)
    moves = np.minimum(moves, np.quantile(moves, 0.9, method="lower"))
    error = moves.mean() * np.sqrt(noise / positions[held].var(axis=0).sum())
    if error < NOTABLE:
        return None
    weakest = np.argsort(-pairs.by_object(stretches**2), kind="stable")[:3]
    return Notice(
        "undetermined",
        f"The known pairs hold the map so weakly that their noise can bend it: objects may be off by "
        f"{min(2 * error, 1):.0%} of its radius on average. It bends most around {solved.names(weakest)}. "
        "Add pairs that reach across that place, or fix points on both sides of it.",
    )


def _weakest_mode(
    pairs: Listed, positions: Floats, free: np.ndarray, *, is_floating: bool
) -> tuple[Floats, Floats]:
    """Find the map's most flexible motion, by inverse iteration.

    Return each object's move in it under noise of size 1, and how it stretches each pair.
    """
    gaps = positions[pairs.first] - positions[pairs.second]
    scales = np.sqrt(pairs.weigh(np.ones(pairs.known))) / np.maximum(np.linalg.norm(gaps, axis=1), 1e-150)
    jacobian = framework.rigidity_matrix(gaps * scales[:, None], (pairs.first, pairs.second), pairs.size)
    jacobian = jacobian[:, free.repeat(positions.shape[1])]
    factor = framework.factor(jacobian.T @ jacobian + RIDGE * scipy.sparse.eye_array(jacobian.shape[1]))
    motion = np.random.default_rng(0).standard_normal(jacobian.shape[1])
    rigid = _rigid_motions(positions[free]) if is_floating else np.empty((len(motion), 0))
    for _ in range(STEPS):
        motion = factor.solve(motion - rigid @ (rigid.T @ motion))
        motion -= rigid @ (rigid.T @ motion)
        motion /= np.linalg.norm(motion)
    moves, stretches = np.zeros_like(positions), jacobian @ motion
    moves[free] = motion.reshape(-1, positions.shape[1]) / np.sqrt(stretches @ stretches + RIDGE)
    return moves, stretches


def _rigid_motions(positions: Floats) -> Floats:
    """Return orthonormal columns that span the translations and rotations of a whole map."""
    axes = np.eye(positions.shape[1])
    shifts = [np.broadcast_to(axis, positions.shape) for axis in axes]
    turns = [positions @ (np.outer(a, b) - np.outer(b, a)) for a, b in combinations(axes, 2)]
    return np.asarray(np.linalg.qr(np.reshape([*shifts, *turns], (-1, positions.size)).T)[0])
