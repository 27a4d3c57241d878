"""The search where some objects are fixed.

Fixed points trap a descent that starts on their wrong side. So the map is searched with all objects free,
and then turned onto them. If they hold most of the free objects directly, those are placed against them.
"""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.visits import Visit
from proximap.objectives.fixed import Fixed
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.graph import components, thinned
from proximap.results import Starts
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run, blocks
from proximap.solvers.auto import coarse, lateration, sparse, strategy
from proximap.solvers.auto.searcher import FINE, Searcher
from proximap.solvers.framing import mirrored, onto_fixed
from proximap.solvers.orientation import displacements
from proximap.solvers.outcome import Found, Outcome, best_of
from proximap.solvers.placement import place
from proximap.solvers.starts import jittered, random_start

# Shares of the free objects' pairs that go to fixed ones: enough to place by, and to need no other start.
HELPFUL, DECISIVE = 0.1, 0.8
RIVALS, UNLIKE = 3, 0.05  # So many maps that differ from the best by this share of its radius are tried too.
RANDOM_STARTS, BUDGET = 24, 100_000  # The most random starts, and the most of them times pairs.
PLACE = Visit(restarts=8, patience=40)


def minimise(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    if not (fixed := model.fixed) or initial is not None:
        return strategy.minimise(model, initial, options, run)
    pairs, searcher = model.pairs, Searcher(options, run, counted=False, fixed=fixed)
    held, count = _share_held(pairs, fixed), Starts(1, 1)
    starts = [_placed(pairs, fixed, searcher)] if held > HELPFUL else []
    if held < DECISIVE or (options.starts or 1) > 1:
        with run.stage("search", 0, 0.7):
            found = strategy.minimise(_released(model, fixed), None, options, run)
        starts, count = (
            starts + [onto_fixed(each, model) for each in _unlike(found, pairs.size)],
            found.starts,
        )
    if (image := mirrored(starts[-1], fixed)) is not None:
        starts.append(image)
    if not sparse.applies(pairs, options.dimensions):
        for index in range(searcher.scaled(min(RANDOM_STARTS, BUDGET // pairs.known))):
            starts.append(onto_fixed(random_start(pairs, options.dimensions, searcher.random(index)), model))
    with run.stage("relocation", 0.7, 0.85):
        best = _best_settled(starts, model, searcher)
    with run.stage("polish", 0.85, 1):
        found = strategy.minimise(model, by_object(best.points, pairs.size), options, run)
    return replace(found, best=replace(found.best, rivals=best.rivals), starts=count)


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


def _released(model: Model, fixed: Fixed) -> Model:
    """With all objects free. Distances between fixed points are no data for a transform, so it gets none."""
    pairs = model.pairs
    if model.transformed and not (
        pairs.missing and components(pairs.size, (block[:2] for block in pairs.edges())).any()
    ):
        return Model(pairs, replace(model.transformed, resizes=False))
    return Model(fixed.linked(pairs))


def _unlike(found: Found, size: int) -> list[Floats]:
    """The search's best map, last, and those of its rivals that the fixed points might prefer."""
    maps = [by_object(found.best.points, size)]
    for rival in sorted(found.best.rivals, key=lambda rival: rival.excess):
        other = by_object(rival.points, size)
        if len(maps) <= RIVALS and displacements(other, np.array(maps)).mean(axis=1).min() > UNLIKE:
            maps.append(other)
    return maps[::-1]


def _best_settled(starts: list[Floats], model: Model, searcher: Searcher) -> Outcome:
    if len(starts) == 1 and model.pairs.known > BUDGET:
        return Outcome(by_axis(starts[0]))
    objective = model.objective

    def settle(start: Floats) -> Outcome:
        outcome = Outcome(jittered(start, model.pairs, searcher.options.seed))
        return searcher.descend(objective, coarse.settle(objective, outcome, searcher)[0], FINE, "descent")

    return best_of(searcher.run.map(settle, starts, counts=True), objective.norm)
