"""The search where some objects are fixed.

Fixed points trap a descent that starts on their wrong side. So the map is searched with all objects free,
and then turned onto them. If they hold most of the free objects directly, those are placed against them.
"""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.visits import Visit
from proximap.objectives.fixed import Fixed, extended
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.graph import thinned
from proximap.pairs.listed import as_listed, in_best_form
from proximap.results import Starts
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run, blocks
from proximap.solvers.auto import coarse, lateration, sparse, strategy
from proximap.solvers.auto.searcher import FINE, Searcher
from proximap.solvers.framing import onto_fixed
from proximap.solvers.moves import NEGLIGIBLE_STRESS
from proximap.solvers.orientation import displacements
from proximap.solvers.outcome import Found, Outcome, best_of
from proximap.solvers.placement import place
from proximap.solvers.sides import mirrored, mirrored_back
from proximap.solvers.starts import jittered, random_start

# Shares of the free objects' pairs that go to fixed ones: enough to place by, and to need no other start.
HELPFUL, DECISIVE = 0.1, 0.8
RIVALS, UNLIKE = 3, 0.05  # So many maps that differ from the best by this share of its radius are tried too.
RANDOM_STARTS, BUDGET = 24, 100_000  # The most random starts, and the most of them times pairs.
SEARCHES = 6  # The most further searches of near pairs, within the same budget.
AS_GOOD = 1.2  # A mirror image whose stress is within this factor fits as well.
PLACE = Visit(restarts=8, patience=40)


def minimise(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    if not (fixed := model.fixed):
        return strategy.minimise(model, initial, options, run)
    if initial is not None:
        return _on_side_of(initial, model, fixed, options, run)
    pairs, searcher = model.pairs, Searcher(options, run, counted=False, fixed=fixed)
    held, count = _share_held(pairs, fixed), Starts(1, 1)
    starts = [_placed(pairs, fixed, searcher)] if held > HELPFUL else []
    free = None
    if held < DECISIVE or (options.starts or 1) > 1:
        with run.stage("search", 0, 0.5):
            free = strategy.minimise(_released(model), None, options, run)
        starts, count = starts + _maps_of(free, model), free.starts
    if (image := mirrored(starts[-1], fixed)) is not None:
        starts.append(image)
    if not (is_sparse := sparse.applies(pairs, options.dimensions)):
        for index in range(searcher.scaled(min(RANDOM_STARTS, BUDGET // pairs.known))):
            starts.append(onto_fixed(random_start(pairs, options.dimensions, searcher.random(index)), model))
    with run.stage("relocation", 0.5, 0.6):
        best = _best_settled(starts, model, searcher, ranks=is_sparse)
    if free and is_sparse:
        with run.stage("search", 0.6, 0.85):
            best = _searched_on(model, fixed, best, free.best.stress, searcher)
    with run.stage("polish", 0.85, 1):
        found = strategy.minimise(model, by_object(best.points, pairs.size), options, run)
    return replace(found, best=replace(found.best, rivals=best.rivals), starts=count)


def _on_side_of(initial: Floats, model: Model, fixed: Fixed, options: Options, run: Run) -> Found:
    """Relocation can carry objects through a plane of fixed points, where only the start tells the side."""
    found = strategy.minimise(model, initial, options, run)
    reached = by_object(found.best.points, fixed.size)
    if (image := mirrored_back(reached, initial, model.pairs, fixed)) is None:
        return found
    back, searcher = replace(found.best.copy(), points=by_axis(image)), Searcher(options, run, fixed=fixed)
    searcher.descend(model.objective, back, options.tolerance or 0.0, "mirror")
    fits = back.stress <= AS_GOOD * found.best.stress + 1e-12 * model.objective.norm
    return replace(found, best=back) if fits else found


def _share_held(pairs: PairSet, fixed: Fixed) -> float:
    """The share of a free object's pairs that go to fixed ones, for all but a twentieth of them."""
    if not pairs.missing:
        return len(fixed.objects) / (pairs.size - 1)
    held = np.zeros(pairs.size)
    for first, second, *_ in pairs.edges():
        held += np.bincount(first, fixed.mask[second], pairs.size)
        held += np.bincount(second, fixed.mask[first], pairs.size)
    return float(np.quantile(held[fixed.free] / pairs.degrees[fixed.free].clip(1), 0.05))


def _placed(pairs: PairSet, fixed: Fixed, searcher: Searcher) -> Floats:
    run, dimensions = searcher.run, searcher.options.dimensions
    if pairs.is_sparse or sparse.applies(pairs, dimensions):
        graph = thinned(pairs, sparse.PARTNERS, run)
        return by_object(lateration.start(graph, dimensions, searcher.random(), run, fixed), pairs.size)
    coordinates, references = fixed.rows(), by_axis(fixed.positions)
    for block in blocks(len(fixed.free), pairs.size, 4e6):
        objects = fixed.free[slice(*block)]
        coordinates[objects] = place(pairs.rows(objects)[:, fixed.objects], None, references, PLACE, run)[0]
    return coordinates


def _searched_on(
    model: Model, fixed: Fixed, best: Outcome, free_stress: float, searcher: Searcher
) -> Outcome:
    """While the fixed points add more stress than noise would, a part of the map may lie on the wrong side.

    Every other search has their own distances too. Those settle such parts, but mislead the starts.
    """
    pairs, run = model.pairs, searcher.run
    from_noise = 2 * fixed.positions.size / max(pairs.known - pairs.size * searcher.options.dimensions, 1)
    enough = free_stress * (1 + from_noise) + NEGLIGIBLE_STRESS * pairs.norm
    for search in range(int(np.clip(BUDGET // pairs.known, 1, SEARCHES))):
        if best.stress <= enough or run.out_of_time():
            break
        options = replace(searcher.options, seed=int(searcher.random(0, search).integers(2**53)))
        released = _released(model) if search % 2 else Model(fixed.linked(pairs))
        with run.stage(None, search / SEARCHES, (search + 1) / SEARCHES):
            starts = _maps_of(strategy.minimise(released, None, options, run), model)
            best = best_of([best, _best_settled(starts, model, searcher, ranks=True)], model.objective.norm)
    return best


def _released(model: Model) -> Model:
    """With all objects free. Groups that only fixed points connect are joined by one pair each."""
    pairs = model.pairs
    if len(leaders := np.unique(model.groups, return_index=True)[1]) > 1:
        ends, ones = np.array([leaders[:-1], leaders[1:]]), np.ones(len(leaders) - 1)
        return Model(in_best_form(extended(as_listed(pairs), ends, (pairs.spread or 1) * ones, ones)))
    return Model(pairs, model.transformed and replace(model.transformed, resizes=False))


def _maps_of(found: Found, model: Model) -> list[Floats]:
    """The search's best map, last, and those rivals that the fixed points might prefer; turned onto them."""
    size = model.pairs.size
    maps = [by_object(found.best.points, size)]
    for rival in sorted(found.best.rivals, key=lambda rival: rival.excess):
        other = by_object(rival.points, size)
        if len(maps) <= RIVALS and displacements(other, np.array(maps)).mean(axis=1).min() > UNLIKE:
            maps.append(other)
    return [onto_fixed(each, model) for each in maps[::-1]]


def _best_settled(starts: list[Floats], model: Model, searcher: Searcher, *, ranks: bool) -> Outcome:
    """A lone start on much data is left to the polish, unless the caller `ranks` it by its stress."""
    if len(starts) == 1 and not ranks and model.pairs.known > BUDGET:
        return Outcome(by_axis(starts[0]))
    objective = model.objective

    def settle(start: Floats) -> Outcome:
        outcome = Outcome(jittered(start, model.pairs, searcher.options.seed))
        return searcher.descend(objective, coarse.settle(objective, outcome, searcher)[0], FINE, "descent")

    return best_of(searcher.run.map(settle, starts, counts=True), objective.norm)
