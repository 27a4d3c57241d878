"""Which search a problem gets, and the polish of its best map."""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.base import Objective
from proximap.objectives.model import Model
from proximap.objectives.transformed import Transformed
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_dense
from proximap.results import Starts
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.auto import coarse, newton, precise, refit, restarts, saturated, sparse
from proximap.solvers.auto.collapse import has_collapsed
from proximap.solvers.auto.precise import NEARLY_EXACT
from proximap.solvers.auto.search import FINE, GOOD_ENOUGH, ROUGH, Effort
from proximap.solvers.gram import Gram
from proximap.solvers.outcome import Found, Outcome
from proximap.solvers.starts import classical_start, given_start, parted

SMALL, SMALL_FITTED = 300, 160  # Objects. Up to here the starts run on the data itself.
MOST_STARTS = 256
MATRIX_BUDGET, LIST_BUDGET = 500_000, 150_000  # Starts times pairs.


def default_tolerance(size: int) -> float:
    return 1e-9 if size <= SMALL else FINE


def minimise(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    effort = Effort(options, run)
    found = _solve(model, initial, effort)
    if not (transformed := model.transformed) or not has_collapsed(transformed, found.best):
        return found
    # The transform gets one more try, from the ratio map. If it collapses again, that map is the answer.
    ratio = _solve(Model(model.pairs), initial, Effort(replace(options, starts=None), run)).best
    refitted = _polish(transformed, replace(ratio.copy(), rivals=()), effort)
    collapsed = has_collapsed(transformed, refitted)
    return Found(ratio if collapsed else refitted, found.starts, collapsed=collapsed)


def _solve(model: Model, initial: Floats | None, effort: Effort) -> Found:
    exact = _exact_map(model, effort) if initial is None else None
    best, tried = (exact, 1) if exact else _search(model, initial, effort)
    if initial is None and (finer := precise.search(model, best, effort)) is not best:
        best = _polish(model.objective, finer, effort)
    return Found(best, Starts(tried, best.starts))


def _search(model: Model, initial: Floats | None, effort: Effort) -> tuple[Outcome, int]:
    options, run, transformed = effort.options, effort.run, model.transformed
    pairs = model.pairs.narrowed(run)
    large = not pairs.is_sparse and pairs.size > (SMALL_FITTED if transformed else SMALL)
    with run.stage("search", 0, 0.5 if transformed and large else 0.8):
        if initial is not None:
            best, tried = _refine(pairs, transformed, initial, effort), 1
        elif large:
            best, tried = coarse.search(as_dense(pairs), effort)
            if sparse.applies(pairs, options.dimensions):
                best = sparse.challenge(pairs, best, effort)
        else:
            best, tried = _search_small(pairs, transformed, effort)
    if transformed and large:
        with run.stage("transform", 0.5, 0.8):
            best = refit.in_turns(as_dense(pairs), transformed, best, effort, search=initial is None)
    if transformed and initial is None and not pairs.is_sparse and saturated.applies(transformed):
        with run.stage("transform", 0.8, 0.9):
            best = saturated.search(as_dense(pairs), transformed, best, effort)
    with run.stage("polish", 0.8, 1):
        if not transformed and sparse.applies(pairs, options.dimensions):
            best = newton.finish(model.pairs, best, effort)
        float32_will_do = (options.tolerance or 0) >= FINE and not (transformed or options.weighting)
        if float32_will_do and best.stress > NEARLY_EXACT * pairs.norm:
            _polish(pairs, best, effort)
        if not float32_will_do or best.stress <= NEARLY_EXACT * pairs.norm:
            _polish(model.objective, best, effort)
    return best, tried


def _polish(objective: Objective, outcome: Outcome, effort: Effort) -> Outcome:
    tolerance, limit = effort.options.tolerance or 0.0, effort.options.max_iterations or 0
    return moves.descend(objective, outcome, effort.run, tolerance, limit, ("polish", "polish"))


def _exact_map(model: Model, effort: Effort) -> Outcome | None:
    """The classical map, if the data fits in the dimensions, so that no search is needed."""
    options = effort.options
    if options.init != "classical" or (options.starts or 1) > 1 or model.pairs.missing:
        return None
    pairs = as_dense(model.pairs)
    step = max(pairs.size // (options.dimensions + 12), 1)
    sample = np.ascontiguousarray(pairs.values[::step, ::step])
    values = np.linalg.eigvalsh(Gram(replace(pairs, values=sample, size=len(sample)), effort.run).dense())
    if max(-values[0], values[: -options.dimensions].max(initial=0)) > 1e-5 * values[-1]:
        return None
    outcome = Outcome(parted(classical_start(pairs, options.dimensions, effort.run), pairs, options.seed))
    if effort.descend(pairs, outcome, ROUGH, "start", steps=3).stress > GOOD_ENOUGH * pairs.norm:
        return None
    return _polish(model.objective, outcome, effort)


def _refine(pairs: PairSet, transformed: Transformed | None, initial: Floats, effort: Effort) -> Outcome:
    """One start, from the caller's map."""
    initial = given_start(initial, pairs, 10)
    outcome = Outcome(parted(initial, pairs, effort.options.seed))
    if transformed and initial.any():
        return outcome
    return coarse.settle(pairs, outcome, effort)[0]


def _search_small(pairs: PairSet, transformed: Transformed | None, effort: Effort) -> tuple[Outcome, int]:
    budget, least = (LIST_BUDGET, 2) if transformed or pairs.is_sparse else (MATRIX_BUDGET, 24)
    most = int(np.clip(budget // pairs.known, least, MOST_STARTS))
    if sparse.applies(pairs, effort.options.dimensions):
        return sparse.search(pairs, transformed or pairs, most, effort)
    minima, tried = effort.repeat(
        lambda index: restarts.attempt(pairs, transformed or pairs, index, effort), pairs, pairs.norm, 8, most
    )
    return minima[0], tried
