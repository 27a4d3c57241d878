"""The compiled moves, as solvers call them: in short calls, between which time and cancels are checked."""

import math
from functools import cache

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels import descent, visits
from proximap.kernels.annealing import anneal_matrix
from proximap.kernels.visits import Neighbours, Visit
from proximap.objectives.base import Descendible, Objective
from proximap.objectives.fixed import Fixed
from proximap.pairs.base import EXACT
from proximap.pairs.dense import Dense
from proximap.results import StopReason, TraceEntry
from proximap.runtime.layout import aligned_copy, aligned_empty, aligned_zeros, padded
from proximap.runtime.run import Run, blocks
from proximap.solvers.outcome import Outcome

PAIRS_PER_CALL = 1e8  # Visits to pairs in one call of a kernel: about 20 ms in two dimensions.
MOST_STEPS = 250  # The most iterations in one call.
NEGLIGIBLE_STRESS = 1e-12  # Below this normalized stress, no search could do visibly better.
Schedule = tuple[Integers, Floats]


def step_sizes_of(objective: Descendible, fixed: Fixed | None) -> Reals:
    """One over each object's sum of weights, padded: the Geometric step is the gradient times this."""
    step_sizes = np.zeros(padded(objective.size))
    np.divide(
        1,
        objective.weight_sums,
        out=step_sizes[: objective.size],
        where=objective.weight_sums > 1e8 * np.finfo(objective.dtype).tiny,
    )
    if fixed:  # L-BFGS builds its steps from these and from its earlier moves, so it too leaves them still.
        step_sizes[fixed.objects] = 0
    return step_sizes


def exact_stress(objective: Descendible) -> float:
    """A stress that is only rounding."""
    return float(objective.norm * (EXACT if objective.dtype == np.float64 else 1e-13))


def new_descent(objective: Descendible, like: Reals, fixed: Fixed | None = None) -> descent.Descent:
    ring = descent.MEMORY + 1
    arrays = aligned_zeros((3 + 2 * ring, *like.shape), objective.dtype)
    arrays[1] = step_sizes_of(objective, fixed)
    moves, gradient_changes = arrays[3 : 3 + ring], arrays[3 + ring :]
    return descent.Descent(arrays[0], arrays[1], arrays[2], moves, gradient_changes, np.zeros((2, ring)))


def descend(
    objective: Descendible,
    outcome: Outcome,
    run: Run,
    tolerance: float,
    limit: int,
    phases: tuple[str, str],
    fixed: Fixed | None = None,
) -> Outcome:
    """L-BFGS until `outcome` has had `limit` iterations. `phases` name what came before, and this."""
    points = aligned_copy(outcome.points, objective.dtype)
    if fixed:
        fixed.pin(points)
    state, progress = new_descent(objective, points, fixed), np.zeros((1, descent.COLUMNS))
    cost = objective.pass_cost * len(points) / 2
    per_call = max(min(int(PAIRS_PER_CALL / cost), objective.steps_per_fit or MOST_STEPS), 1)
    exact, work = exact_stress(objective), objective.work(points)
    with objective.helped(work, points, run):
        outcome.record(phases[0], objective.evaluate(work, points, state.gradient), run)
        ended = bool(tolerance) and outcome.stress <= exact
        while not ended and outcome.iterations < limit and not run.out_of_time():
            stop = descent.Stop(min(per_call, limit - outcome.iterations), float(tolerance), exact)
            progress[0, descent.STRESS] = outcome.stress
            descent.descend(work, state, points[None], progress, stop)
            _, stress, _, steps, ended = progress[0].tolist()
            if objective.steps_per_fit:
                stress = objective.evaluate(work, points, state.gradient)
                ended = bool(tolerance) and (stress <= exact or outcome.stress - stress < tolerance * stress)
            # Flat data on a spare axis, or a long strip, creeps towards zero for thousands of steps.
            if (
                tolerance
                and steps == MOST_STEPS
                and outcome.stress / 10 < stress < NEGLIGIBLE_STRESS * objective.norm
            ):
                ended = True
            outcome.iterations += int(steps)
            run.report(outcome.iterations / (outcome.iterations + 100))
            outcome.record(phases[1], stress, run)
    if ended:
        outcome.stop_reason = "exact" if outcome.stress <= exact else "tolerance"
    else:
        outcome.stop_reason = "max_iterations" if outcome.iterations >= limit else "time_limit"
    outcome.points = points
    return outcome


def descend_each(
    objective: Descendible,
    maps: Reals,
    phases: list[str],
    run: Run,
    tolerance: float,
    limit: int,
    lowest: float | None,
) -> list[Outcome]:
    """L-BFGS on a stack of small maps, in one call. Those that lag far behind the best are given up.

    `lowest` is the stress to beat at first. With None, each is taken down to its minimum.
    """
    maps = aligned_copy(maps, objective.dtype)
    affordable = math.ceil(PAIRS_PER_CALL / objective.pass_cost / len(maps[0]))
    steps = 0 if run.out_of_time() else min(limit, affordable)
    progress, exact = np.full((len(maps), descent.COLUMNS), np.nan), exact_stress(objective)
    stop = descent.Stop(steps, tolerance, exact, math.inf if lowest is None else lowest, lowest is not None)
    descent.descend(objective.work(maps[0]), new_descent(objective, maps[0]), maps, progress, stop)
    outcomes, seconds = [], run.seconds
    for points, phase, (before, stress, _, taken, ended) in zip(maps, phases, progress.tolist(), strict=True):
        trace = [TraceEntry(0, phase, before, seconds), TraceEntry(int(taken), "descent", stress, seconds)]
        reason: StopReason = "exact" if stress <= exact else "tolerance" if ended else "max_iterations"
        outcomes.append(Outcome(points, stress, int(taken), reason, trace))
    run.report(None, outcomes[0].iterations, outcomes[0].stress)
    return outcomes


def relocate(
    objective: Objective,
    outcome: Outcome,
    plan: Visit,
    random: np.random.Generator,
    run: Run,
    fixed: Fixed | None,
) -> None:
    """Let each object try other places, and keep its best."""
    references = outcome.points
    if objective.moves_at_once:
        outcome.points = aligned_copy(references)
    objects = fixed.free if fixed else np.arange(objective.size)
    seeds = random.integers(2**62, size=len(objects))
    visit(objective.neighbours(references), references, outcome.points, objects, seeds, plan, run)


def anneal(pairs: Dense, maps: Reals, schedule: Schedule, random: np.random.Generator, run: Run) -> None:
    """`maps` is one map, or a stack of them."""
    maps = maps.reshape(-1, *maps.shape[-2:])
    (windows, rates), before = schedule, aligned_empty(maps.shape[1:], maps.dtype)
    for first, last in blocks(len(rates), maps.size * int(windows[len(windows) // 2]), PAIRS_PER_CALL):
        if not run.out_of_time():
            run.report(first / len(rates))
            anneal_matrix(
                pairs.matrix,
                maps,
                before,
                windows[first:last],
                rates[first:last],
                int(random.integers(2**62)),
            )


@cache
def cooling(sweeps: int, windows: tuple[float, float], rates: tuple[float, float]) -> Schedule:
    """Each sweep's window and rate, from the first to the last given.

    The window is the number of random partners that a step averages over, and the rate is its length as a
    multiple of the Geometric step. The noise of annealing grows with the rate and falls with the window.
    """
    wanted = np.geomspace(*windows, sweeps)
    rounded = 4 * (wanted / 4).round().astype(np.int64)  # The kernel takes four partners at a time.
    return rounded, np.geomspace(*rates, sweeps) * rounded / wanted


def visit(
    neighbours: Neighbours,
    references: Reals,
    movers: Reals,
    objects: Integers,
    seeds: Integers,
    plan: Visit,
    run: Run,
    limits: Floats | None = None,
) -> Floats:
    """Move `objects`, and return the stress of each where it is known.

    If `movers` is `references` they move in turn. Otherwise none sees another move, and threads share them.
    `limits` are the lowest and the highest coordinates at which an object may settle, as two rows.
    """
    stresses, widest = np.empty(len(objects)), int(neighbours.counts.max())
    limits = np.repeat([[-np.inf], [np.inf]], len(references), axis=1) if limits is None else limits

    def move(block: tuple[int, int]) -> None:
        part = slice(*block)
        scratch = np.zeros((visits.SCRATCH_ROWS, len(references)), references.dtype)
        gathered = np.zeros(
            (len(references), padded(widest) if len(neighbours.partners) else 0), references.dtype
        )
        visits.visit(
            neighbours,
            references,
            movers,
            objects[part],
            seeds[part],
            plan,
            limits,
            scratch,
            gathered,
            stresses[part],
        )

    cost = (
        (neighbours.counts.mean() + 100)
        * (plan.steps + 4 * (plan.settles + plan.restarts))
        * len(references)
        / 2
    )
    if movers is references:
        for block in blocks(len(objects), cost, PAIRS_PER_CALL):
            run.report()
            move(block)
    else:
        run.map(move, blocks(len(objects), cost, PAIRS_PER_CALL / 50), counts=True)
    return stresses
