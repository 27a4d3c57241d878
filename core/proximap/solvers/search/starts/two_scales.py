"""Starts for data on two scales, such as a group and one very remote object.

The group is then smaller than float32 can show, and stress is tiny whatever its shape.
"""

import numpy as np

from proximap.objectives.model import Model
from proximap.runtime.layout import by_axis
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.newton import NEARLY_EXACT
from proximap.solvers.search.state import Random, Search

SMALL_SCALE = 1e-2  # Data has two scales if a tenth of its values are below this share of the largest.
MISFIT = 1e-5  # Those values fit if the typical residual is below this share of them.


def hidden_scale(model: Model, best: Outcome) -> float | None:
    """Return the size of the small values, if the map fits only the large ones."""
    pairs = model.pairs
    # In map units the number of pairs bounds the norm, which would take a pass over them.
    if (
        best.stop_reason == "exact"
        or best.stress > NEARLY_EXACT * pairs.known
        or best.stress > NEARLY_EXACT * pairs.norm
    ):
        return None
    rows = pairs.rows(np.arange(0, pairs.size, pairs.size // 8 + 1))
    values = np.sort(rows[rows > 1e-13])
    scale = float(values[len(values) // 10]) if len(values) else 1.0
    fits = scale > SMALL_SCALE or best.stress < (MISFIT * scale) ** 2 * pairs.weight_sums.sum() / 2
    return None if fits else scale


def shaken(scale: float, search: Search, random: Random) -> list[Outcome]:
    """Add noise of the small `scale` to the map that fits the large one, and settle it."""
    assert search.initial is not None
    start = search.initial + scale * random.standard_normal(search.initial.shape)
    return [search.settle(Outcome(by_axis(start)), "start", random)]
