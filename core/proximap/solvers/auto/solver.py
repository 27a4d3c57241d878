"""Which search a problem gets, and the polish of its best map."""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.results import Starts
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.auto import coarse, newton, precise, refit, restarts, saturated, sparse
from proximap.solvers.auto.collapse import has_collapsed
from proximap.solvers.auto.effort import FINE, GOOD_ENOUGH, ROUGH, Effort
from proximap.solvers.auto.precise import NEARLY_EXACT
from proximap.solvers.classical import Gram
from proximap.solvers.outcome import Outcome, Solution
from proximap.solvers.starts import classical_start, given_start, parted

SMALL, SMALL_FITTED = 300, 160  # Objects. Up to here the starts run on the data itself.
MOST_STARTS = 256
MATRIX_BUDGET, LIST_BUDGET = 500_000, 150_000  # Starts times pairs.


def default_tolerance(size: int) -> float:
    return 1e-9 if size <= SMALL else FINE


def solve(model: Model, initial: Floats | None, options: Options, run: Run) -> Solution:
    effort = Effort(options, run)
    solution = _solve(model, initial, effort)
    if model.objective is model.pairs or not has_collapsed(model.objective, solution.best):
        return solution
    # The transform gets one more try, from the ratio map. If it collapses again, that map is the answer.
    ratio = _solve(Model(model.pairs, model.pairs), initial, Effort(replace(options, starts=None), run)).best
    refitted = _polish(model.objective, replace(ratio.copy(), rivals=()), effort)
    collapsed = has_collapsed(model.objective, refitted)
    return Solution(ratio if collapsed else refitted, solution.starts, collapsed=collapsed)


def _solve(model: Model, initial: Floats | None, effort: Effort) -> Solution:
    exact = _exact_map(model, effort) if initial is None else None
    best, tried = (exact, 1) if exact else _search(model, initial, effort)
    if initial is None and (finer := precise.search(model.objective, best, effort)) is not best:
        best = _polish(model.objective, finer, effort)
    return Solution(best, Starts(tried, best.starts))


def _search(model: Model, initial: Floats | None, effort: Effort) -> tuple[Outcome, int]:
    options, run = effort.options, effort.run
    pairs = model.pairs.narrowed(run) if isinstance(model.pairs, Dense) else model.pairs
    fitted = model.objective if model.objective is not model.pairs else None
    assert fitted is None or isinstance(fitted, Listed)
    large = isinstance(pairs, Dense) and pairs.size > (SMALL_FITTED if fitted else SMALL)
    with run.stage("search", 0, 0.5 if fitted and large else 0.8):
        if initial is not None:
            best, tried = _refine(pairs, fitted, initial, effort), 1
        elif large:
            assert isinstance(pairs, Dense)
            best, tried = coarse.search(pairs, effort)
            if sparse.applies(pairs, options.dimensions):
                best = sparse.challenge(pairs, best, effort)
        else:
            best, tried = _search_small(pairs, fitted, effort)
    if fitted and large:
        assert isinstance(pairs, Dense)
        with run.stage("transform", 0.5, 0.8):
            best = refit.in_turns(pairs, fitted, best, effort, search=initial is None)
    if fitted and initial is None and isinstance(pairs, Dense) and saturated.applies(fitted):
        with run.stage("transform", 0.8, 0.9):
            best = saturated.search(pairs, fitted, best, effort)
    with run.stage("polish", 0.8, 1):
        if not fitted and sparse.applies(pairs, options.dimensions):
            best = newton.finish(model.pairs, best, effort)
        rough_will_do = (options.tolerance or 0) >= FINE and not (fitted or options.weighting)
        if rough_will_do and best.stress > NEARLY_EXACT * pairs.norm:
            _polish(pairs, best, effort)
        if not rough_will_do or best.stress <= NEARLY_EXACT * pairs.norm:
            _polish(model.objective, best, effort)
    return best, tried


def _polish(pairs: PairSet, outcome: Outcome, effort: Effort) -> Outcome:
    tolerance, limit = effort.options.tolerance or 0.0, effort.options.max_iterations or 0
    return moves.descend(pairs, outcome, effort.run, tolerance, limit, ("polish", "polish"))


def _exact_map(model: Model, effort: Effort) -> Outcome | None:
    """The classical map, if the data fits in the dimensions, so that no search is needed."""
    pairs, options = model.pairs, effort.options
    if (
        options.init != "classical"
        or (options.starts or 1) > 1
        or pairs.missing
        or not isinstance(pairs, Dense)
    ):
        return None
    step = max(pairs.size // (options.dimensions + 12), 1)
    sample = np.ascontiguousarray(pairs.values[::step, ::step])
    values = np.linalg.eigvalsh(Gram(replace(pairs, values=sample, size=len(sample)), effort.run).dense())
    if max(-values[0], values[: -options.dimensions].max(initial=0)) > 1e-5 * values[-1]:
        return None
    outcome = Outcome(parted(classical_start(pairs, options.dimensions, effort.run), pairs, options.seed))
    if effort.descend(pairs, outcome, ROUGH, "start", steps=3).stress > GOOD_ENOUGH * pairs.norm:
        return None
    return _polish(model.objective, outcome, effort)


def _refine(pairs: PairSet, fitted: Listed | None, initial: Floats, effort: Effort) -> Outcome:
    """One start, from the caller's map."""
    initial = given_start(initial, pairs, 10)
    outcome = Outcome(parted(initial, pairs, effort.options.seed))
    if fitted and initial.any():
        return outcome
    return coarse.settle(pairs, outcome, effort)[0]


def _search_small(pairs: PairSet, fitted: Listed | None, effort: Effort) -> tuple[Outcome, int]:
    budget, least = (LIST_BUDGET, 2) if fitted or isinstance(pairs, Listed) else (MATRIX_BUDGET, 24)
    most = int(np.clip(budget // pairs.known, least, MOST_STARTS))
    if sparse.applies(pairs, effort.options.dimensions):
        return sparse.search(pairs, fitted or pairs, most, effort)
    minima = effort.repeat(
        lambda index: restarts.attempt(pairs, fitted or pairs, index, effort), pairs.norm, 8, most
    )
    return minima[0], sum(minimum.starts for minimum in minima)
