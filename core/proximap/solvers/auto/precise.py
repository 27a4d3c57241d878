"""The search of data on two scales, such as a group and one very remote object.

The group is then smaller than float32 can show, and stress is tiny whatever its shape.
"""

import numpy as np

from proximap.objectives.model import Model
from proximap.runtime.layout import by_axis, by_object
from proximap.solvers.auto import coarse
from proximap.solvers.auto.searcher import TWO_SCALES, Searcher
from proximap.solvers.outcome import Outcome, best_of

NEARLY_EXACT = 1e-7  # Below this normalized stress, float32's rounding matters.
SMALL_SCALE = 1e-2  # Data has two scales if a tenth of its values are below this share of the largest.
MISFIT = 1e-5  # Those values fit if the typical residual is below this share of them.
MOST_STARTS = 24
BUDGET = 8_000_000  # The most starts times pairs.


def search(model: Model, best: Outcome, searcher: Searcher) -> Outcome:
    """`best`, unless it fits only on the large scale. Then the best of some starts in float64."""
    pairs = model.pairs
    # In map units the number of pairs bounds the norm, which would take a pass over them.
    if best.stop_reason == "exact" or best.stress > NEARLY_EXACT * pairs.known:
        return best
    if best.stress > NEARLY_EXACT * pairs.norm or searcher.run.out_of_time():
        return best
    rows = pairs.rows(np.arange(0, pairs.size, pairs.size // 8 + 1))
    values = np.sort(rows[rows > 1e-13])
    scale = values[len(values) // 10] if len(values) else 1.0
    if scale > SMALL_SCALE or best.stress < (MISFIT * scale) ** 2 * pairs.weight_sums.sum() / 2:
        return best
    coordinates = by_object(best.points, pairs.size)

    def attempt(index: int) -> Outcome:
        shaken = coordinates + scale * searcher.random(*TWO_SCALES, index).standard_normal(coordinates.shape)
        start = Outcome(by_axis(shaken)) if index else searcher.classical(pairs)
        return coarse.settle(model.objective, start, searcher)[0]

    starts = range(int(np.clip(BUDGET // pairs.known, 2, MOST_STARTS)))
    return best_of([best, *searcher.run.map(attempt, starts)], pairs.norm)
