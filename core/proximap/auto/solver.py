"""Which search a problem gets, and the polish of its best map."""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.auto import coarse, refit, restarts
from proximap.auto.effort import FINE, ROUGH, Effort
from proximap.methods import moves
from proximap.methods.classical import Gram
from proximap.methods.outcome import Outcome, Solution
from proximap.methods.starts import classical_start, parted
from proximap.model import Model
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.results import Starts
from proximap.run import Run

NEARLY_EXACT = 1e-7  # A normalized stress below which float32 would show.
GOOD_ENOUGH = 1e-12  # One below which no search could do visibly better.
SMALL, SMALL_FITTED = 300, 160  # Objects. Up to here the starts run on the data itself.
MOST_STARTS = 256
MATRIX_BUDGET, LIST_BUDGET = 500_000, 150_000  # Starts times pairs.


def default_tolerance(size: int) -> float:
    return 1e-9 if size <= SMALL else FINE


def solve(model: Model, initial: Floats | None, options: Options, run: Run) -> Solution:
    effort = Effort(options, run)
    if initial is None and (exact := _exact_map(model, effort)):
        return Solution(exact, Starts(1, 1))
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
        else:
            best, tried = _search_small(pairs, fitted, effort)
    if fitted and large:
        assert isinstance(pairs, Dense)
        with run.stage("transform", 0.5, 0.8):
            best = refit.in_turns(pairs, fitted, best, effort, search=initial is None)
    with run.stage("polish", 0.8, 1):
        rough_will_do = (options.tolerance or 0) >= FINE and not (fitted or options.weighting)
        if rough_will_do and best.stress > NEARLY_EXACT * pairs.norm:
            _polish(pairs, best, effort)
        if not rough_will_do or best.stress <= NEARLY_EXACT * pairs.norm:
            _polish(model.objective, best, effort)
    return Solution(best, Starts(tried, best.starts))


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
    initial = initial - initial.mean(axis=0)
    size = float(np.sqrt(2 * np.square(initial).sum(axis=1).mean()))
    if size and not 0.1 < size / pairs.spread < 10:  # It is in another unit than the data.
        initial *= pairs.spread / size
    outcome = Outcome(parted(initial, pairs, effort.options.seed))
    if fitted and size:
        return outcome
    return coarse.settle(pairs, outcome, effort)[0]


def _search_small(pairs: PairSet, fitted: Listed | None, effort: Effort) -> tuple[Outcome, int]:
    budget, least = (LIST_BUDGET, 2) if fitted or isinstance(pairs, Listed) else (MATRIX_BUDGET, 24)
    most = int(np.clip(budget // pairs.known, least, MOST_STARTS))
    minima = effort.repeat(
        lambda index: restarts.attempt(pairs, fitted or pairs, index, effort), pairs.norm, 8, most
    )
    return minima[0], sum(minimum.starts for minimum in minima)
