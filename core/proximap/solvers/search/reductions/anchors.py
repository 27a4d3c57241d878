"""Starting a map with many fixed points, by placing each free object against the fixed ones."""

import numpy as np

from proximap.constraints.fixed import Fixed
from proximap.kernels.visits import Visit
from proximap.pairs.base import PairSet
from proximap.pairs.graph import PARTNERS, may_fold, thinned
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import blocks
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.placement import place
from proximap.solvers.search.starts import lateration
from proximap.solvers.search.state import Search
from proximap.solvers.starts import jittered

# Shares of the free objects' pairs that go to fixed ones: enough to place by, and to need no freer map.
HELPFUL, DECISIVE = 0.1, 0.8
PLACE = Visit(restarts=8, patience=40)


def share_held(search: Search) -> float:
    """Return the 5th percentile, over the free objects, of the share of pairs that go to fixed ones."""
    pairs, fixed = search.model.pairs, search.model.fixed
    if not fixed or not pairs.missing:
        return len(fixed.objects) / (pairs.size - 1) if fixed else 0.0
    held = np.zeros(pairs.size)
    for first, second, *_ in pairs.edges():
        held += np.bincount(first, fixed.mask[second], pairs.size)
        held += np.bincount(second, fixed.mask[first], pairs.size)
    return float(np.quantile(held[fixed.free] / pairs.degrees[fixed.free].clip(1), 0.05))


def reduce(search: Search) -> Minima | None:
    """Return the minima near the placed map and its images, if the fixed points hold enough of the pairs."""
    if not (fixed := search.model.fixed) or search.shared(share_held) <= HELPFUL:
        return None
    start = _placed(search.model.pairs, fixed, search)
    outcomes = [
        Outcome(jittered(each, search.pairs, search.options.seed)) for each in (start, *fixed.images(start))
    ]
    return search.minima([search.settle(each, "placement", search.random()) for each in outcomes], 1)


def _placed(pairs: PairSet, fixed: Fixed, search: Search) -> np.ndarray:
    run, dimensions = search.run, search.options.dimensions
    if pairs.is_sparse or may_fold(pairs, dimensions):
        graph = thinned(pairs, PARTNERS, run)
        return by_object(lateration.grown(graph, dimensions, search.random(), run, fixed), pairs.size)
    coordinates, references = fixed.rows(), by_axis(fixed.positions)
    for block in blocks(len(fixed.free), pairs.size, 4e6):
        objects = fixed.free[slice(*block)]
        coordinates[objects] = place(pairs.rows(objects)[:, fixed.objects], None, references, PLACE, run)[0]
    return coordinates
