"""Minimising the robust loss with any iterative method.

The loss has many minima when its scale c is small. So a least-squares search of the likely inliers
comes first. Then c is lowered in rounds, each starting from the last one's map: graduated non-convexity.
"""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.objectives.robust import RobustFit, errors_of, estimated_scale, losses, under_loss
from proximap.options import Options
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.orientation import displacements
from proximap.solvers.outcome import Found, Minimiser, Outcome, Rival
from proximap.solvers.screening import screened, without
from proximap.solvers.starts import generator

FIRST_SCALE, SCALE_STEP = 4, 2.5  # The first c over its estimate, and the most that one round divides it by.
SETTLED = 0.03  # The rounds end when c changes by less than this share.
MOST_ROUNDS, ROUGH = 60, 1e-4
REFITS = 4  # Further rounds at the final c, in which a transform's weights settle.
SEARCHES, BUDGET = 3, 75_000  # The most further searches, and the most of them times pairs.
FEW = 40  # Objects. A larger complete matrix has so many triangles that one search will do.
GROSS = 4  # Searches leave out the pairs that are off by so many times c. Lesser errors may be a fold's.
AGREEMENT = 0.003  # Of the loss.
SCALES = 1e-10, 1e6  # In map units. A c beyond these acts as they do, and would overflow.


def minimise(plain: Minimiser, model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    if not model.pairs.known:
        scale = _given_scale(model, options) or SCALES[1]  # Without residuals, no value counts as bad.
        return replace(plain(model, initial, options, run), robust=RobustFit(scale, None))
    with run.stage(None, 0, 0.4):
        found = plain(inliers := screened(model, run), initial, options, run)
    with run.stage("robust", 0.4, 0.7):
        found = _graduated(plain, model, found, options, run)
    if initial is None and options.method == "auto" and (model.pairs.missing or model.pairs.size <= FEW):
        with run.stage("robust", 0.7, 1):
            return _searched_again(plain, model, inliers, found, options, run)
    return found


def _searched_again(
    plain: Minimiser, model: Model, inliers: Model, found: Found, options: Options, run: Run
) -> Found:
    """The screening misses some bad pairs, which can fold a map. So search on, until two searches agree."""
    for search in range(min(SEARCHES, BUDGET // model.pairs.known)):
        scale, errors = _errors(model, found)
        if run.out_of_time() or not (suspect := np.abs(errors) > GROSS * scale).any():
            break
        # A folded map may fit a bad pair and blame good ones, so the first search leaves all those in.
        if search or model.transformed:
            searched = without(model, suspect)
        else:
            searched = under_loss(inliers, 2 * scale, inliers, _points(found.best))
        reseeded = replace(options, seed=int(generator(options.seed, search).integers(2**53)))
        with run.stage("robust", search / (search + 1), (search + 1) / (search + 2)):
            again = _graduated(plain, model, plain(searched, None, reseeded, run), options, run)
        own_scale, own_errors = _errors(model, again)
        before, after = (
            model.listed.weigh(losses(each, min(scale, own_scale))).sum() for each in (errors, own_errors)
        )
        found = again if after < before else found
        if abs(after - before) <= AGREEMENT * before:
            break
    return found


def _errors(model: Model, found: Found) -> tuple[float, Floats]:
    assert found.robust is not None
    return found.robust.scale, errors_of(
        replace(model, transformed=found.robust.transformed), _points(found.best)
    )


def _given_scale(model: Model, options: Options) -> float | None:
    return options.loss_scale and float(np.clip(options.loss_scale / model.pairs.length, *SCALES))


def _true_rivals(found: Found, graduated: Outcome, size: int) -> tuple[Rival, ...]:
    """One that is nearer to the least-squares map than the robust map is, shows only the bad pairs' pull."""
    objects = np.arange(size) if found.searched is None else found.searched
    plain, robust = (by_object(each.points, size)[objects] for each in (found.best, graduated))

    def gap(other: Floats) -> float:
        return float(displacements(plain, other).mean())

    pull = gap(robust)
    return tuple(rival for rival in found.best.rivals if gap(by_object(rival.points, len(objects))) > pull)


def _points(outcome: Outcome) -> Floats:
    return by_axis(outcome.points.T)


def _graduated(plain: Minimiser, model: Model, found: Found, options: Options, run: Run) -> Found:
    """From a least-squares map to a minimum of the robust loss. The trace keeps to the squared stress."""
    best, last, size = replace(found.best, trace=list(found.best.trace)), model, model.pairs.size
    given, estimate = _given_scale(model, options), estimated_scale(model, _points(best), run)
    scale, steady = max(FIRST_SCALE * estimate, given or 0.0), 0
    for turn in range(MOST_ROUNDS):
        points, left = _points(best), (options.max_iterations or 0) - best.iterations
        last, is_last = under_loss(model, scale, last, points), steady > (REFITS if model.transformed else 0)
        if left <= 0 or run.out_of_time():
            best.stop_reason = "max_iterations" if left <= 0 else "time_limit"
            break
        tolerance = options.tolerance if is_last else max(options.tolerance or 0.0, ROUGH)
        brief = replace(options, starts=1, tolerance=tolerance, max_iterations=left)
        with run.stage("robust", turn / (turn + 6), (turn + 1) / (turn + 7)):
            moved = plain(last, by_object(points, size), brief, run).best
        best.points, best.stop_reason = moved.points, moved.stop_reason
        best.iterations += moved.iterations
        best.record("robust", float(model.objective.measure(_points(best), run).shares.sum() / 2), run)
        if is_last:
            break
        wanted = given or estimated_scale(last, _points(best), run)
        steady = steady + 1 if abs(wanted / scale - 1) < SETTLED or turn > MOST_ROUNDS - 10 else 0
        scale = max(wanted, scale / SCALE_STEP)
    best.rivals = _true_rivals(found, best, size)
    return replace(found, best=best, robust=RobustFit(scale, last.transformed))
