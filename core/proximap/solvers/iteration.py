"""The loop that Geometric MDS and SMACOF share: starts, steps, the trace and the stop rule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.descent import Work
from proximap.objectives.model import Model
from proximap.objectives.on_list import size_in
from proximap.options import Options
from proximap.pairs.base import EXACT
from proximap.results import Starts
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import Goal
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import MAX_TRACE, Found, Outcome
from proximap.solvers.search.loop import run_starts
from proximap.solvers.search.recipes import after_relaxing
from proximap.solvers.starts import classical_start, generator, jittered, random_start

MAX_ITERATIONS, TOLERANCE = 3000, 1e-6
ROUNDING = 1e-13


@dataclass(frozen=True)
class Stepper:
    """A method's iteration: the next map, from this one, its gradient, its evaluation and random numbers."""

    step: Callable[[Floats, Floats, Work, np.random.Generator], Floats]
    overshoots: bool = False  # Whether a step can overshoot, so that a small gain is no convergence.
    # In place of the objective's, for a step that needs only a share of the gradient.
    evaluate: Callable[[Floats, Floats], float] | None = None


StepperFor = Callable[[Model, Options, Run], Stepper]


def minimise(
    stepper_for: StepperFor, model: Model, initial: Floats | None, options: Options, run: Run
) -> Found:
    """Iterate from each start, and return the best.

    The steps can hold objects, but keep no other constraint.
    """
    if model.constraint and not model.constraint.only_holds:
        return after_relaxing(partial(minimise, stepper_for), model, initial, options, run)
    stepper = stepper_for(model, options, run)

    def attempt(index: int) -> Outcome:
        random = generator(options.seed, index)
        if initial is not None:
            start = jittered(initial, model.pairs, options.seed)
        elif fixed := model.fixed:
            free = _start(replace(model, pairs=fixed.linked(model.pairs)), index, options, random, run)
            start = by_axis(model.aligned(by_object(free, fixed.size)))
        else:
            start = _start(model, index, options, random, run)
        with run.stage(options.method, 0, 1):  # Making the start may have named another phase.
            return _iterate(model, stepper, Outcome(start), options, random, run)

    # An entry of a trace takes as much room as some twenty coordinates.
    values = model.pairs.size * options.dimensions + 20 * min(options.max_iterations or 0, MAX_TRACE)
    minima = Minima(model.objective.norm, values)
    with run.stage(options.method, 0, 1):
        run_starts(minima, lambda index: [attempt(index)], options.starts or 1, 1, run)
    return Found(best := minima.best(), Starts(minima.tried, best.starts))


def _start(model: Model, index: int, options: Options, random: np.random.Generator, run: Run) -> Floats:
    pairs = model.pairs
    if index == 0 and options.init == "classical":
        with run.stage("start", 0, 0.1):
            return jittered(classical_start(pairs, options.dimensions, run), pairs, options.seed)
    points = by_axis(random_start(pairs, options.dimensions, random))
    if not model.transformed:
        return points
    # A random map says nothing of the transform: a line fitted to it may be flat.
    return descend(pairs, Outcome(points), Goal(1e-3, 20), run).points


def _iterate(
    model: Model, stepper: Stepper, outcome: Outcome, options: Options, random: np.random.Generator, run: Run
) -> Outcome:
    pairs, points, tolerance = model.objective, outcome.points, options.tolerance or 0.0
    limit, exact = options.max_iterations or MAX_ITERATIONS, EXACT * pairs.norm
    if model.constraint:
        points[:, : pairs.size] = model.constraint.nearest(points.T[: pairs.size]).T
    else:
        points[:, : pairs.size] -= points[:, : pairs.size].mean(axis=1, keepdims=True)
    gradient = by_axis(np.zeros((pairs.size, len(points))))
    margin = max(tolerance, ROUNDING) if stepper.overshoots else -ROUNDING
    work = pairs.work(points)

    def move_to(proposal: Floats) -> float:
        points[:] = proposal
        if stepper.evaluate:
            return stepper.evaluate(points, gradient)
        with pairs.helped(work, points, run):
            return pairs.evaluate(work, points, gradient)

    outcome.record("start", move_to(points), run)
    while not (tolerance and outcome.stress <= exact):
        if outcome.iterations == limit:
            outcome.stop_reason = "max_iterations"
            return outcome
        if run.out_of_time():
            return outcome
        before, stress = points.copy(), outcome.stress
        found = move_to(stepper.step(points, gradient / size_in(work) ** 2, work, random))
        if not found <= stress * (1 - margin):
            found = _shortened(before, points.copy(), stress, found, move_to)
        outcome.iterations += 1
        outcome.record(options.method, found, run)
        run.report(
            max(outcome.iterations / limit, outcome.iterations / (outcome.iterations + 200) * bool(tolerance))
        )
        if tolerance and stress - found < tolerance * stress and found > exact:
            outcome.stop_reason = "tolerance"
            return outcome
    outcome.stop_reason = "exact"
    return outcome


def _shortened(
    before: Floats, proposal: Floats, stress: float, found: float, move_to: Callable[[Floats], float]
) -> float:
    """Halve a step that failed to lower stress, for as long as that helps; stay put if it never does."""
    for _ in range(20):
        shorter = move_to(half := (before + proposal) / 2)
        if shorter >= found and found <= stress * (1 + ROUNDING):
            return move_to(proposal)
        proposal, found = half, shorter
    return found if found <= stress else move_to(before)
