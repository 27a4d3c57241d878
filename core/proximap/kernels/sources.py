"""A pass over several sources, each of which sees the common map through its own weights."""

from typing import Any, NamedTuple

from proximap.arrays import Floats, Integers
from proximap.kernels.compiler import spliced
from proximap.kernels.edges import EdgeWork
from proximap.kernels.indirect import Callee, call_at
from proximap.kernels.splines import SUBSETS
from proximap.kernels.transforms import Fit


class SourceWork(NamedTuple):
    """In `points`, the objects are followed by `columns` columns of weights for each source."""

    pairs: EdgeWork  # Those of all sources, end to end. Its distances and pools are room for one source's.
    starts: Integers  # (sources + 1, 2): where each one's pairs and ties begin.
    norms: Floats  # Each one's Σw·δ².
    factors: Floats  # What each one's stress is multiplied by.
    size: int
    columns: int  # 0 for the identity, 1 for a diagonal, or one for each axis.
    seen: Floats  # Room for the map as one source sees it,
    seen_gradient: Floats  # and for the gradient there.
    address: int  # Of `source_pass`.


@spliced
def _pairs_of(work: SourceWork, source: int) -> EdgeWork:
    pairs, fit = work.pairs, work.pairs.fit
    first, last = work.starts[source, 0], work.starts[source + 1, 0]
    own = Fit(
        fit.kind,
        fit.values[first:last],
        fit.weights[first:last],
        fit.distances[: last - first],
        fit.disparities[first:last],
        fit.ties[work.starts[source, 1] : work.starts[source + 1, 1]],
        fit.pools,
        fit.spans,
        fit.basis[first:last],
        fit.inverses[source * SUBSETS : (source + 1) * SUBSETS],
    )
    ends = pairs.first[first:last], pairs.second[first:last]
    _, _, _, _, penalties, loss_scale, resized, scratch, address = pairs
    return EdgeWork(*ends, work.norms[source], own, penalties, loss_scale, resized, scratch, address)


@Callee
def source_pass(arguments: Any) -> float:
    """Return the sources' summed stress, and set its gradient by the common map and by the weights."""
    work, points, gradient, helps = arguments[0]
    view, is_full, stress = work.seen, work.columns > 1, 0.0
    gradient.fill(0)
    for source, factor in enumerate(work.factors):
        start = work.size + source * work.columns
        view.fill(0)
        for own in range(len(points)):
            for axis in range(0 if is_full else own, len(points) if is_full else own + 1):
                weight = points[axis, start + own * is_full] if work.columns else 1.0
                for index in range(work.size):
                    view[own, index] += weight * points[axis, index]
        stress += factor * call_at(
            work.pairs.address, (_pairs_of(work, source), view, work.seen_gradient, helps)
        )
        for own in range(len(points)):
            for axis in range(0 if is_full else own, len(points) if is_full else own + 1):
                weight, moment = points[axis, start + own * is_full] if work.columns else 1.0, 0.0
                for index in range(work.size):
                    push = factor * work.seen_gradient[own, index]
                    gradient[axis, index] += weight * push
                    moment += points[axis, index] * push
                if work.columns:
                    gradient[axis, start + own * is_full] = moment
    return stress
