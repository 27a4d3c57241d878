"""`keep_neighbours`: from the map of lowest stress to one that also keeps each object's nearest together.

It minimises the divergence of t-SNE plus λ times the normalized stress, as the hybrid of Lambert, de Bodt,
Verleysen and Lee (2022) does. λ is steered so that stress rises by a set share. Distances on the map are
magnified for t-SNE, the more the more objects there are. At first they are magnified far less, so that whole
groups can gather.
"""

import math
from dataclasses import replace

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.constraints.base import Constraint
from proximap.objectives.base import Descendible
from proximap.objectives.neighbourhoods import CANDIDATES, affinities_of, forces_on, tree_of
from proximap.pairs.nearest import nearest_among, roughly_nearest
from proximap.pairs.sampled import Sampled
from proximap.runtime.layout import aligned_zeros, by_axis
from proximap.runtime.run import Run
from proximap.solvers.framing import Frame
from proximap.solvers.lbfgs import NEGLIGIBLE_STRESS
from proximap.solvers.outcome import Outcome
from proximap.solvers.task import Solution, Solver, Task

STEPS = 300
ALLOWED_RISE = 0.1  # Of raw stress, which is 5% of Stress-1.
FIRST_MAGNIFICATION, GROWING = 0.05, 0.5  # A share of the last one, and of the steps until that is reached.
EXAGGERATION, EXAGGERATING = 4, 0.25  # A factor on the attraction, and the share of the steps that have it.
MOMENTUM = 0.85
# In widths of q. An object far from its neighbours has next to no stiffness, and a crowd would fling it away.
LONGEST_STEP = 3.0
FIRST_WEIGHT = 30.0  # λ.
# log λ follows the logarithm of stress's rise over the allowed one: in proportion, and by its running sum.
PROPORTIONAL, INTEGRAL = 1.0, 0.2
STEPS_PER_STRESS, STEPS_PER_TREE = 3, 10  # Both change slowly, and take longer than a step.
PARTNERS = 48  # Among very many points, each one's stress is taken against about so many.


def solve(solver: Solver, task: Task, run: Run) -> Solution:
    """Solve a task, and then gather each object's neighbours if its options ask for that."""
    if not (count := task.options.keep_neighbours) or task.size < 3:
        return solver(task, run)
    with run.stage(None, 0, 0.2):
        plain = solver(task, run)
    frame = Frame.of(task, run)
    start = (plain.coordinates - frame.origin) / frame.length
    if run.out_of_time():
        return replace(plain, stop_reason="time_limit")
    with run.stage("neighbours", 0.2, 1):
        found = _gathered(start, frame, count, run)
    later = (
        replace(each, iteration=plain.iterations + each.iteration)
        for each in found.scaled_trace(run.stress_unit)
    )
    return replace(
        plain,
        coordinates=frame.outward(found.points.T.astype(np.float64))
        if found.iterations
        else plain.coordinates,
        trace=[*plain.trace, *later],
        iterations=plain.iterations + found.iterations,
        stop_reason=plain.stop_reason if found.stop_reason == "tolerance" else found.stop_reason,
        rivals=(),
    )


def magnification_of(coordinates: Floats) -> float:
    """Return the factor that gives a map the size for t-SNE: a root mean square distance of √n / 2."""
    return float(np.sqrt(len(coordinates) / (8 * coordinates.var(axis=0).sum() or 1)))


def _gathered(start: Floats, frame: Frame, count: int, run: Run) -> Outcome:
    """Move a map so that neighbours gather, by descending on t-SNE's divergence plus stress with momentum.

    The outcome's points have a row for each axis, and no padding.
    """
    task, constraint = frame.task, frame.constraint
    stress, points = _Stress(task, constraint, start, run), np.ascontiguousarray(start.T, np.float32)
    outcome, lowest = Outcome(points, stop_reason="tolerance"), stress.at(points)[0]
    if lowest <= NEGLIGIBLE_STRESS:  # An exact map has all its neighbours.
        return outcome
    with run.stage(None, 0, 0.3):
        wanted = min(CANDIDATES * count, task.size - 1)
        if task.model:
            nearest = nearest_among(task.model.pairs, wanted, run)
        else:
            assert task.cloud is not None
            nearest = roughly_nearest(task.cloud, wanted, task.options.seed, run)
        affinities = affinities_of(nearest, count, run)
    full, steps = magnification_of(start), min(STEPS, task.options.max_iterations or STEPS)
    summed, velocities = 0.0, np.zeros_like(points)
    for step in range(steps):
        if run.out_of_time():
            outcome.stop_reason = "time_limit"
            return outcome
        run.report(0.3 + 0.7 * (done := step / steps))
        scale = full * min(FIRST_MAGNIFICATION + (1 - FIRST_MAGNIFICATION) * done / GROWING, 1)
        if step % STEPS_PER_STRESS == 0:
            (present, slopes), measured = stress.at(points), points.copy()
            excess = math.log(np.clip((present / lowest - 1) / ALLOWED_RISE, 1 / math.e, math.e))
            if done < GROWING:  # Stress is still low for want of magnification, not for too high a λ.
                excess = max(excess, 0)
            summed += excess
            weight = FIRST_WEIGHT * math.exp(PROPORTIONAL * excess + INTEGRAL * summed)
            outcome.record("neighbours", present * stress.whole_norm, run)
        if step % STEPS_PER_TREE == 0:
            tree = tree_of(points)
        forces = forces_on(points * scale, affinities, tree, run)
        # Between its passes, stress is stood in for by the parabola that lies above it, as in SMACOF.
        factor, exaggeration = weight / (2 * scale), EXAGGERATION if done < EXAGGERATING else 1
        gradient = exaggeration * forces.attraction - forces.repulsion
        gradient += factor * (slopes + stress.curvatures * (points - measured))
        velocities *= MOMENTUM
        velocities -= gradient / (
            scale * exaggeration * forces.stiffness + factor * stress.curvatures + 1e-30
        )
        velocities /= np.maximum(np.linalg.norm(velocities, axis=0) * (scale / LONGEST_STEP), 1)
        points += velocities
        if constraint:
            points[:] = constraint.nearest(points.T.astype(np.float64)).T
        outcome.iterations += 1
    outcome.stop_reason = "tolerance" if steps == STEPS else "max_iterations"
    return outcome


class _Stress:
    """A task's normalized stress, with any penalty of its constraint. Among many points it is a sample's."""

    def __init__(self, task: Task, constraint: Constraint | None, start: Floats, run: Run):
        self._objective: Descendible
        if task.model:
            self._objective = task.model.transformed or task.model.pairs.narrowed(run)
            self.whole_norm = self._objective.norm
        else:
            assert isinstance(task.scored, Sampled)
            self._objective = task.scored.listed(PARTNERS, task.options.seed, run)
            self.whole_norm = self._objective.norm / self._objective.known * task.size * (task.size - 1) / 2
        self._constraint, self._run, sums = constraint, run, self._objective.weight_sums
        self._norm = self._objective.norm or 1.0
        self._points = by_axis(start, self._objective.dtype)
        self._work = self._objective.work(self._points)
        self._gradient = aligned_zeros(self._points.shape, self._objective.dtype)
        self.curvatures = ((1 + (task.options.fixed_weight or 0)) * sums / self._norm).astype(np.float32)

    def at(self, points: Reals) -> tuple[float, Reals]:
        """Return a map's normalized stress with any penalty, and half its gradient."""
        objective = self._objective
        self._points[:, : objective.size] = points
        with objective.helped(self._work, self._points, self._run):
            value = objective.evaluate(self._work, self._points, self._gradient)
        gradient = self._gradient[:, : objective.size].T
        if self._constraint:
            penalty, pulls = self._constraint.penalty(points.T, objective.weight_sums)
            value, gradient = value + penalty, gradient + pulls
        return value / self._norm, (gradient.T / self._norm).astype(np.float32)
