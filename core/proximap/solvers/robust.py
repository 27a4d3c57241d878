"""Minimising the robust loss with any iterative method.

The loss has many minima when its scale c is small. So a least-squares search of the likely inliers
comes first. Then c is lowered in rounds, each starting from the last one's map: graduated non-convexity.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.objectives.robust import RobustFit, errors_of, estimated_scale, losses, under_loss
from proximap.options import Options
from proximap.orientation import displacements
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Found, Minimiser, Outcome, Rival
from proximap.solvers.screening import screened, without
from proximap.solvers.search.loop import explore
from proximap.solvers.search.recipes import recipe_for
from proximap.solvers.search.state import Effort, Random, Recipe, Search

FIRST_SCALE, SCALE_STEP = 4, 2.5  # The first c over its estimate, and the most that one round divides it by.
SETTLED = 0.03  # The rounds end when c changes by less than this share.
MOST_ROUNDS, ROUGH = 60, 1e-4
REFITS = 4  # Further rounds at the final c, in which a transform's weights settle.
EFFORT = Effort(near=0.003, patience=(0, 3), rounds=3, budget=75_000)  # Of further searches, until two agree.
FEW = 40  # Objects. A larger complete matrix has so many triangles that one search will do.
GROSS = 4  # Searches leave out the pairs that are off by so many times c. Lesser errors may be a fold's.
SCALES = 1e-10, 1e6  # In map units. A c beyond these acts as they do, and would overflow.


def minimise(plain: Minimiser, model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    """Minimise the robust loss, with `plain` as the least-squares minimiser."""
    if not model.pairs.known:
        found = plain(model, initial, options, run)
        # Without residuals, no value counts as bad.
        found.best.robust = RobustFit(_given_scale(model, options) or SCALES[1], None)
        return found
    with run.stage(None, 0, 0.4):
        found = plain(inliers := screened(model, run), initial, options, run)
    with run.stage("robust", 0.4, 0.7):
        best = _graduated(plain, model, found, options, run)
    if initial is None and options.method == "auto" and (model.pairs.missing or model.pairs.size <= FEW):
        first = best.changed(starts=1)
        recipe = Recipe(
            starts=(lambda *_: [first],), moves=(partial(_search_again, plain, inliers),), effort=EFFORT
        )
        with run.stage("robust", 0.7, 1):
            best = explore(Search(model, options.resolved(starts=None), run, recipe_for), recipe).distinct(1)[
                0
            ]
    return replace(found, best=best)


def _search_again(
    plain: Minimiser, inliers: Model, search: Search, minima: Minima, turn: int, random: Random
) -> list[Outcome]:
    """Search again without the pairs that the best map fits worst.

    The screening misses some bad pairs, which can fold a map.
    """
    model, run, best = search.model, search.run, minima.distinct(1)[0]
    scale, errors = _errors(model, best)
    if not (suspect := np.abs(errors) > GROSS * scale).any():
        return []
    # A folded map may fit a bad pair and blame good ones, so the first search leaves all those in.
    if turn or model.transformed:
        searched = without(model, suspect)
    else:
        searched = under_loss(inliers, 2 * scale, inliers, _points(best))
    reseeded = search.options.resolved(seed=int(random.integers(2**53)))
    again = _graduated(plain, model, plain(searched, None, reseeded, run), search.options, run)
    own_scale, own_errors = _errors(model, again)
    before, after = (
        model.listed.weigh(losses(each, min(scale, own_scale))).sum() for each in (errors, own_errors)
    )
    # Each map has its own scale, so they are ranked by their losses under the smaller.
    return [again.changed(stress=best.stress * after / before, starts=1)]


def _errors(model: Model, outcome: Outcome) -> tuple[float, Floats]:
    """Return a robust map's scale, and each pair's error."""
    assert outcome.robust is not None
    return outcome.robust.scale, errors_of(
        replace(model, transformed=outcome.robust.transformed), _points(outcome)
    )


def _given_scale(model: Model, options: Options) -> float | None:
    return options.loss_scale and float(np.clip(options.loss_scale / model.pairs.length, *SCALES))


def _true_rivals(found: Found, graduated: Outcome, size: int) -> tuple[Rival, ...]:
    """Return the rival maps that differ more from the least-squares map than the robust map does.

    The other rivals show only the pull of bad pairs.
    """
    objects = np.arange(size) if found.searched is None else found.searched
    plain, robust = (by_object(each.points, size)[objects] for each in (found.best, graduated))

    def gap(other: Floats) -> float:
        return float(displacements(plain, other).mean())

    pull = gap(robust)
    return tuple(rival for rival in found.best.rivals if gap(by_object(rival.points, len(objects))) > pull)


def _points(outcome: Outcome) -> Floats:
    return by_axis(outcome.points.T)


def _graduated(plain: Minimiser, model: Model, found: Found, options: Options, run: Run) -> Outcome:
    """Take a least-squares map to a minimum of the robust loss. The trace keeps to the squared stress."""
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
        brief = options.resolved(starts=1, tolerance=tolerance, max_iterations=left)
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
    return best.changed(rivals=_true_rivals(found, best, size), robust=RobustFit(scale, last.transformed))
