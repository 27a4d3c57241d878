"""The box of `box_min` and `box_max`, and the best map whose free objects lie inside it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.visits import Visit
from proximap.objectives.fixed import Fixed
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.framing import Frame, onto_fixed
from proximap.solvers.outcome import Found, Minimiser, Outcome, best_of
from proximap.solvers.sides import mirrored
from proximap.solvers.starts import generator, random_start

ROUGH = 1e-5  # A tolerance that is enough to rank the starts.
RELOCATE = Visit(settles=True, restarts=8, patience=40)
RANDOM_STARTS, BUDGET = 8, 20_000  # The most random starts, and the most of them times pairs.
SLIGHTLY = 0.1  # A place that is outside by less than this share of the way there still counts.
FARTHEST = 1e15  # In map units. A limit that pushes objects beyond it would overflow their stress.


@dataclass(frozen=True)
class Box:
    limits: Floats  # Two rows: the lowest and the highest coordinate on each axis, infinite for none.

    @classmethod
    def of(cls, options: Options) -> Self | None:
        """In the caller's coordinates. None if no axis has a limit."""
        sides = (options.box_min, -np.inf), (options.box_max, np.inf)
        if not (dimensions := max(len(given) for given, _ in sides)):
            return None
        limits = np.array(
            [
                [default if limit is None else limit for limit in given or [None] * dimensions]
                for given, default in sides
            ]
        )
        return cls(limits) if np.isfinite(limits).any() else None

    @classmethod
    def in_frame(cls, frame: Frame) -> Self | None:
        """A task's box, in its solver's coordinates."""
        box = cls.of(frame.task.options) if frame.task.fixed else None
        return box and box.scaled(frame.origin, frame.length)

    def scaled(self, origin: Floats | float, length: float) -> Self:
        """The same box in coordinates that start at `origin` and count in units of `length`."""
        with np.errstate(over="ignore"):
            low, high = (self.limits - origin) / length
        return replace(self, limits=np.array([low.clip(max=FARTHEST), high.clip(min=-FARTHEST)]))

    def clipped(self, coordinates: Floats, fixed: Fixed | None = None) -> Floats:
        """Each object at its nearest place in the box, unless it is fixed."""
        inside: Floats = coordinates.clip(*self.limits)
        return np.where(fixed.mask[:, None], coordinates, inside) if fixed else inside

    def rules_out(self, images: Floats, coordinates: Floats) -> np.ndarray:
        """For each object, whether its other place in `images` lies clearly outside."""
        outside = np.linalg.norm(images - self.clipped(images), axis=1)
        return np.asarray(outside > SLIGHTLY * np.linalg.norm(images - coordinates, axis=1))


def within(box: Box | None, minimise: Minimiser) -> Minimiser:
    """Return a minimiser that keeps the free objects in the box.

    The best map without the box stands if it lies inside. Otherwise it is the start of a bounded search.
    """
    if box is None:
        return minimise

    def minimise_within(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
        with run.stage(None, 0, 0.7):
            found = minimise(model, initial, options, run)
        assert model.fixed is not None
        unbounded = by_object(found.best.points, model.fixed.size)
        if np.array_equal(box.clipped(unbounded, model.fixed), unbounded):
            return found
        search = _Search(box, model, model.fixed, options, run)
        with run.stage("box", 0.7, 1):
            return replace(found, best=search.best(unbounded, initial))

    return minimise_within


@dataclass(frozen=True)
class _Search:
    box: Box
    model: Model
    fixed: Fixed
    options: Options
    run: Run

    def best(self, unbounded: Floats, initial: Floats | None) -> Outcome:
        """The lowest of the minima that the starts lead to. It has no rivals, as they were not polished."""
        outcomes = self.run.map(self._settled, self._starts(unbounded, initial), counts=True)
        best = replace(best_of(outcomes, self.model.objective.norm), rivals=())
        return self._descend(best, self.options.tolerance or 0.0)

    def _starts(self, unbounded: Floats, initial: Floats | None) -> list[Floats]:
        """Objects that belong on the other side of a limit are trapped if they are only pushed back to it."""
        starts = [unbounded, 2 * self.box.clipped(unbounded, self.fixed) - unbounded]
        if initial is not None:
            return [*starts, initial]
        if (image := mirrored(unbounded, self.fixed)) is not None:
            starts.append(image)
        pairs = self.model.pairs
        # A random map says nothing of a transform.
        if self.options.method == "auto" and not self.model.transformed:
            for index in range(min(RANDOM_STARTS, BUDGET // max(pairs.known, 1))):
                random = generator(self.options.seed, index)
                starts.append(onto_fixed(random_start(pairs, self.options.dimensions, random), self.model))
        return starts

    def _settled(self, start: Floats) -> Outcome:
        """Descend, let each object that rests on a limit try other places, and descend again."""
        outcome = Outcome(by_axis(self.box.clipped(start, self.fixed)))
        self.fixed.pin(outcome.points)
        outcome = self._descend(outcome, ROUGH)
        free = by_object(outcome.points, self.fixed.size)[self.fixed.free]
        resting = self.fixed.free[(free[:, None] == self.box.limits).any(axis=(1, 2))]
        if not len(resting) or self.run.out_of_time():
            return outcome
        moved, seeds = outcome.copy(), generator(self.options.seed).integers(2**62, size=len(resting))
        neighbours = self.model.objective.neighbours(moved.points)
        moves.visit(
            neighbours, moved.points, moved.points, resting, seeds, RELOCATE, self.run, self.box.limits
        )
        return min(self._descend(moved, ROUGH), outcome, key=lambda each: each.stress)

    def _descend(self, outcome: Outcome, tolerance: float) -> Outcome:
        """Take the free objects downhill by L-BFGS-B (Byrd, Lu, Nocedal and Zhu, 1995)."""
        from proximap.runtime.scipy_blas import minimize

        objective, free, points, run = self.model.objective, self.fixed.free, outcome.points, self.run
        work, gradient = objective.work(points), by_axis(np.zeros((self.fixed.size, len(points))))
        outcome.record("box", objective.evaluate(work, points, gradient), run)
        exact, limit = moves.exact_stress(objective), self.options.max_iterations or 0
        # In these units every coordinate has about one curvature, and stress starts at 1.
        unit = max(outcome.stress, exact) or 1.0
        scales = np.sqrt(moves.step_sizes_of(objective, None)[free] * unit)
        scales[scales == 0] = 1
        low, high = self.box.limits[:, :, None]
        with np.errstate(over="ignore"):  # A limit that overflows is as good as none.
            lowest, highest = low / scales, high / scales

        def move_to(scaled: Floats) -> tuple[float, Floats]:
            scaled = scaled.reshape(lowest.shape)
            # Rounding must not take an object off the limit that it rests on.
            points[:, free] = np.select([scaled <= lowest, scaled >= highest], [low, high], scaled * scales)
            stress = objective.evaluate(work, points, gradient)
            return stress / unit, (2 / unit * scales * gradient[:, free]).ravel()

        def note(intermediate_result: Any) -> None:  # scipy knows this form by the argument's name.
            before, outcome.iterations = outcome.stress, outcome.iterations + 1
            outcome.record("box", intermediate_result.fun * unit, run)
            if outcome.stress <= exact or before - outcome.stress < tolerance * before or run.out_of_time():
                raise StopIteration

        if outcome.stress > exact and outcome.iterations < limit and not run.out_of_time():
            settings = {"maxiter": limit - outcome.iterations, "maxfun": np.inf, "ftol": 0, "gtol": 0}
            bounds = np.column_stack([lowest.ravel(), highest.ravel()])
            start = (points[:, free] / scales).ravel()
            found = minimize(
                move_to, start, jac=True, method="L-BFGS-B", bounds=bounds, callback=note, options=settings
            )
            move_to(found.x)
        is_cut_short = outcome.iterations >= limit
        outcome.stop_reason = (
            "exact" if outcome.stress <= exact else "max_iterations" if is_cut_short else "tolerance"
        )
        return outcome
