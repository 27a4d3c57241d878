"""Which search a problem gets, and the polish of its best map."""

from dataclasses import replace
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.base import Objective
from proximap.objectives.model import Model
from proximap.objectives.stress import evaluation_of
from proximap.objectives.transformed import Transformed
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.listed import as_dense
from proximap.results import Starts
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.auto import batches, coarse, newton, precise, refit, restarts, saturated, sparse
from proximap.solvers.auto.precise import NEARLY_EXACT
from proximap.solvers.auto.searcher import FINE, ROUGH, Searcher
from proximap.solvers.gram import Gram
from proximap.solvers.moves import NEGLIGIBLE_STRESS
from proximap.solvers.multistart import Batches
from proximap.solvers.outcome import Found, Outcome
from proximap.solvers.starts import classical_start, jittered

SMALL, SMALL_FITTED = 300, 160  # Objects. Up to here the starts run on the data itself.
UNINFORMED = 0.4  # About the Stress-1 of a random map under a transform.
FIRST_STARTS, MOST_STARTS = 8, 256
SLACK = 10  # The caller's map is resized if it is so many times too large or small.
MATRIX_BUDGET, LIST_BUDGET = 500_000, 150_000  # The most starts times pairs.


def default_tolerance(size: int) -> float:
    return 1e-9 if size <= SMALL else FINE


def minimise(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    """A model with fixed points needs `initial`."""
    searcher = Searcher(options, run, fixed=model.fixed)
    exact = _exact_map(model, searcher) if initial is None else None
    best, tried = (exact, 1) if exact else _search(model, initial, searcher)
    if initial is None and (finer := precise.search(model, best, searcher)) is not best:
        best = _polish(model.objective, finer, searcher)
    return Found(best, Starts(tried, best.starts))


def _search(model: Model, initial: Floats | None, searcher: Searcher) -> tuple[Outcome, int]:
    options, run, transformed = searcher.options, searcher.run, model.transformed
    pairs = model.pairs.narrowed(run)
    large = not pairs.is_sparse and pairs.size > (SMALL_FITTED if transformed else SMALL)
    with run.stage("search", 0, 0.5 if transformed and large else 0.8):
        if initial is not None:
            best, tried = _refine(pairs, transformed, initial, searcher), 1
        elif large:
            best, tried = coarse.search(as_dense(pairs), searcher)
            if sparse.applies(pairs, options.dimensions):
                best = sparse.challenge(pairs, best, searcher)
        else:
            best, tried = _search_small(pairs, transformed, searcher)
    if transformed and large:
        with run.stage("transform", 0.5, 0.8):
            best = refit.in_turns(as_dense(pairs), transformed, best, searcher, search=initial is None)
    if transformed and initial is None and not pairs.is_sparse and saturated.applies(transformed):
        with run.stage("transform", 0.8, 0.9):
            best = saturated.search(as_dense(pairs), transformed, best, searcher)
    with run.stage("polish", 0.8, 1):
        return _finish(model, pairs, best, searcher), tried


def _finish(model: Model, narrowed: PairSet, best: Outcome, searcher: Searcher) -> Outcome:
    """Polish, in float32 unless its rounding would show."""
    options, nearly_exact = searcher.options, NEARLY_EXACT * narrowed.norm
    if not model.transformed and sparse.applies(narrowed, options.dimensions):
        best = newton.finish(model.pairs, best, searcher)
    needs_float64 = (options.tolerance or 0) < FINE or bool(
        model.transformed or model.fixed or (options.weighting and not _has_one_scale(narrowed))
    )
    if not needs_float64 and best.stress > nearly_exact:
        _polish(narrowed, best, searcher)
    if needs_float64 or best.stress <= nearly_exact:
        _polish(model.objective, best, searcher)
    return best


def _has_one_scale(pairs: PairSet) -> bool:
    """Whether a weighting's heaviest pairs are long enough for float32, as a graph's edges are."""
    return isinstance(pairs, Dense) and bool(pairs.falloff.power) and pairs.falloff.floor > 1e-3


def _polish(objective: Objective, outcome: Outcome, searcher: Searcher) -> Outcome:
    tolerance, limit = searcher.options.tolerance or 0.0, searcher.options.max_iterations or 0
    return moves.descend(
        objective, outcome, searcher.run, tolerance, limit, ("polish", "polish"), searcher.fixed
    )


def _exact_map(model: Model, searcher: Searcher) -> Outcome | None:
    """The classical map, if the data fits in the dimensions, so that no search is needed."""
    options = searcher.options
    if options.init != "classical" or (options.starts or 1) > 1 or model.pairs.missing:
        return None
    pairs = as_dense(model.pairs)
    step = max(pairs.size // (options.dimensions + 12), 1)
    sample = np.ascontiguousarray(pairs.values[::step, ::step])
    values = np.linalg.eigvalsh(Gram(replace(pairs, values=sample, size=len(sample)), searcher.run).dense())
    if max(-values[0], values[: -options.dimensions].max(initial=0)) > 1e-5 * values[-1]:
        return None
    outcome = Outcome(jittered(classical_start(pairs, options.dimensions, searcher.run), pairs, options.seed))
    if searcher.descend(pairs, outcome, ROUGH, "start", steps=3).stress > NEGLIGIBLE_STRESS * pairs.norm:
        return None
    return _polish(model.objective, outcome, searcher)


def _refine(pairs: PairSet, transformed: Transformed | None, initial: Floats, searcher: Searcher) -> Outcome:
    """One start, from a given map."""
    outcome = Outcome(jittered(initial, pairs, searcher.options.seed))
    # A start that says nothing of the data first gets a ratio fit, as a random one does.
    if (
        transformed
        and evaluation_of(transformed, initial * pairs.length, searcher.run).stress.stress1 < UNINFORMED
    ):
        return outcome
    return coarse.settle(pairs, outcome, searcher)[0]


def _search_small(pairs: PairSet, transformed: Transformed | None, searcher: Searcher) -> tuple[Outcome, int]:
    is_listed = transformed or pairs.is_sparse
    budget, least = (LIST_BUDGET, 2) if is_listed else (MATRIX_BUDGET, 24)
    most = int(np.clip(budget // pairs.known, least, MOST_STARTS))
    if sparse.applies(pairs, searcher.options.dimensions):
        return sparse.search(pairs, transformed or pairs, most, searcher)
    if transformed and not transformed.steps_per_fit and pairs.size <= batches.FEW:
        together = partial(restarts.attempt_fitted, as_dense(pairs), transformed, searcher=searcher)
        # One batch alone agrees on the second-best minimum about once in a hundred times.
        minima, tried = searcher.repeat(
            Batches(FIRST_STARTS, together), pairs, pairs.norm, 3 * FIRST_STARTS, most
        )
    elif is_listed:
        attempt = partial(restarts.attempt, pairs, transformed or pairs, searcher=searcher)
        minima, tried = searcher.repeat(attempt, pairs, pairs.norm, FIRST_STARTS, most)
    else:
        minima, tried = batches.search(as_dense(pairs), searcher)
    return minima[0], tried
