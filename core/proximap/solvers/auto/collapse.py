"""Fits whose transform goes flat.

If some map makes all known pairs equally long, as with all raters at the centre of a circle of objects, a
constant transform fits it perfectly and says nothing.
"""

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.transformed import Transformed
from proximap.solvers.outcome import Outcome

LOW_STRESS = 0.02  # Stress-1, below which a degenerate map passes for a good one.
FLAT = 0.15  # Disparities are flat if their relative spread is below this share of the data's.


def is_flat(dissimilarities: Floats, disparities: Floats) -> bool:
    """Whether the middle half of the disparities is far narrower than that of the data."""
    if not len(disparities):
        return False
    step = len(disparities) // 5000 + 1
    (low, middle, high), fitted = np.quantile(
        [dissimilarities[::step], disparities[::step]], [0.25, 0.5, 0.75], axis=1
    ).T
    spread = (high - low) / max(middle, high - low, 1e-300)
    return bool(spread > 1e-9 and fitted[2] - fitted[0] < FLAT * spread * fitted[1])


def has_collapsed(objective: Transformed, outcome: Outcome) -> bool:
    if outcome.stress > LOW_STRESS**2 * objective.norm:
        return False
    return is_flat(objective.pairs.scaled, objective.fit(outcome.points).disparities)
