"""What the loop uses on each kind of data. The first row of `KINDS` that suits a problem is its recipe."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from proximap.arrays import Floats
from proximap.constraints.linear import Linear
from proximap.constraints.pulled import Pulled
from proximap.constraints.sphere import Sphere
from proximap.kernels.lanes import MAPS
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.graph import may_fold
from proximap.runtime.layout import by_object
from proximap.runtime.run import Run
from proximap.solvers.outcome import Found, Minimiser, best_of
from proximap.solvers.search import loop
from proximap.solvers.search.bracing import may_be_folded
from proximap.solvers.search.moves import lifting, reheating, relocation, shaking
from proximap.solvers.search.reductions import anchors, batches, clusters, exact, ratio, relaxation
from proximap.solvers.search.staircase import has_heavy_ties
from proximap.solvers.search.starts import lateration, paths, plain, two_scales
from proximap.solvers.search.state import Effort, Recipe, Search, Start

SMALL, SMALL_FITTED = 150, 200  # Up to so many objects, batches run on the data itself; under a transform.


def minimise(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    """Return the best map that `auto` finds."""
    found = loop.minimise(search := Search(model, options, run, recipe_for, initial))
    if initial is not None or not (scale := two_scales.hidden_scale(model, found.best)):
        return found
    starts: tuple[Start, ...] = (plain.classical, *[partial(two_scales.shaken, scale)] * 23)
    precise = replace(
        search,
        options=options.resolved(starts=None),
        initial=by_object(found.best.points, search.size),
        is_precise=True,
    )
    finer = loop.minimise(
        precise, Recipe(starts=starts, effort=Effort((24, 24), budget=max(8e6, 2 * search.known)))
    ).best
    return replace(found, best=best_of([found.best, finer], model.pairs.norm))


def after_relaxing(
    method: Minimiser, model: Model, initial: Floats | None, options: Options, run: Run
) -> Found:
    """Return the constrained map that another method's map under a weaker constraint leads to."""
    search = Search(model, options, run, recipe_for, initial)
    return loop.minimise(search, Recipe((partial(relaxation.reduce, method),)))


def recipe_for(search: Search) -> Recipe:
    return next(recipe for suits, recipe in KINDS if suits(search))


def _folds(search: Search) -> bool:
    return may_fold(search.model.pairs, search.options.dimensions)


def _is_small(search: Search) -> bool:
    return search.size <= (SMALL_FITTED if search.model.transformed else SMALL)


def _is_long_list(search: Search) -> bool:
    return search.model.pairs.is_sparse and not _is_small(search)


def _only_holds(search: Search) -> bool:
    return not search.model.constraint or search.model.constraint.only_holds


def _is_boxed(search: Search) -> bool:
    return bool(search.model.constraint and search.model.constraint.limits is not None)


def _is_anchored(search: Search) -> bool:
    is_held = _only_holds(search) and search.shared(anchors.share_held) >= anchors.DECISIVE
    return is_held and (search.options.starts or 1) == 1


def _has_heavy_ties(search: Search) -> bool:
    transformed = search.model.transformed
    return bool(transformed and has_heavy_ties(transformed) and not _is_long_list(search))


RELAXED = partial(relaxation.reduce, minimise)
FROM_GIVEN = Recipe(starts=(plain.given,), moves=(relocation.move,))
CONSTRAINED = Recipe(
    (RELAXED, anchors.reduce), (plain.scattered,), effort=Effort((12, 24), agreeing=12, budget=1e5)
)
CONSTRAINED_NEAR_PAIRS = Recipe(
    (RELAXED, anchors.reduce),
    moves=(partial(relaxation.search_again, minimise),),
    effort=Effort(agreeing=3, near=1e-4, patience=(2, 6), rounds=6, budget=1e5),
)
ON_SPHERE = Recipe(
    (RELAXED,),
    moves=(partial(shaking.move, 0.1), partial(shaking.move, 0.3)),
    effort=Effort(patience=(4, 4), gain=1e-5, rounds=20, budget=2e6),
)
FEW_COEFFICIENTS = Recipe(
    starts=(plain.classical, *[plain.scattered] * 31),
    effort=Effort((4, 32), agreeing=4, majority=0.6, budget=8e6),
)
PULLED = Recipe((RELAXED, partial(relaxation.released, minimise)))
NEAR_PAIRS = Recipe(
    (batches.reduce,),
    (
        plain.classical,
        partial(lateration.start, 0.3),
        partial(paths.start, 0.3),
        partial(lateration.start, 0.0),
    ),
    (partial(lifting.move, 0.0), partial(lifting.move, 0.1)),
    Effort((2, 32), agreeing=3, near=0.01, patience=(1, 6), gain=0.01, rounds=20, budget=8e5),
    has_doubts=may_be_folded,
)
FEW_OBJECTS = Recipe(
    (exact.reduce, batches.reduce),
    (plain.classical,),
    (relocation.move,),
    Effort(agreeing=4, near=4e-3, patience=(0, 1)),
)
MANY_OBJECTS = Recipe(
    (exact.reduce, clusters.reduce),
    (plain.classical,),
    (relocation.move, reheating.move),
    Effort(agreeing=8, near=0, gain=2e-3),
)
HEAVY_TIES = Recipe((partial(batches.reduce, recipe=batches.FOR_TIES, budget=400_000),))
QUICK = Recipe((exact.reduce, partial(batches.reduce, recipe=batches.ONCE)))

KINDS: tuple[tuple[Callable[[Search], bool], Recipe], ...] = (
    (lambda search: search.initial is not None and not _is_boxed(search), FROM_GIVEN),
    (lambda search: isinstance(search.model.constraint, Pulled), PULLED),
    (lambda search: isinstance(search.model.constraint, Sphere), ON_SPHERE),
    (lambda search: isinstance(search.model.constraint, Linear), FEW_COEFFICIENTS),
    (_is_anchored, CONSTRAINED._replace(reductions=(anchors.reduce,))),
    (lambda search: bool(search.model.fixed) and _folds(search), CONSTRAINED_NEAR_PAIRS),
    (lambda search: bool(search.model.constraint), CONSTRAINED),
    (lambda search: _folds(search) and _is_long_list(search), NEAR_PAIRS._replace(reductions=())),
    (_folds, NEAR_PAIRS),
    (lambda search: _is_small(search) and 1 < (search.options.starts or 0) < MAPS, QUICK),
    (_has_heavy_ties, HEAVY_TIES),
    (lambda search: search.model.pairs.is_sparse or _is_small(search), FEW_OBJECTS),
    (lambda search: bool(search.model.transformed), Recipe((exact.reduce, ratio.reduce))),
    (lambda search: True, MANY_OBJECTS),
)
