"""`poor_fit`: whatever its stress, the map's distances hardly follow the data.

The test is the rank correlation of d with δ, as a share of what the ties in δ allow. For `preferences` the
bar rises with the number of coordinates for each value, as in an adjusted R².
"""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.objectives.agreement import ENOUGH_PAIRS, MappedPairs, mapped_pairs
from proximap.results import Notice

# The least `agreement` of a useful map. Noise reaches it among some 25 objects, and real data about 0.7.
USEFUL = 0.5
# Stress-1. A ratio fit this close reproduces the values, even if they are too alike to keep their order.
CLOSE = 0.15
LINEAR = 0.7  # So does one whose distances have this plain correlation with the values.
# The least adjusted R² of an unfolding. Random ratings reach about 0.05, and a real consumer panel 0.25.
BEYOND_CHANCE = 0.15


def check(solved: Solved) -> Notice | None:
    is_close = solved.options.transform == "ratio" and solved.result.stress.stress1 < CLOSE
    # db-RDA is meant to show only a part of the data, and `not_converged` speaks for an unfinished map.
    if is_close or solved.solution.explained is not None or not solved.result.converged:
        return None
    pairs = mapped_pairs(solved.task.scored, solved.solution.coordinates, ENOUGH_PAIRS, solved.run)
    if solved.options.transform == "ratio" and not solved.problem.panel and _follows_closely(pairs):
        return None
    if (agreement := pairs.agreement()) is None or agreement >= _least_agreement(solved):
        return None
    finding = "hardly follow the data" if agreement >= 0 else "run against the data"
    return Notice(
        "poor_fit",
        f"The map's distances {finding}: their rank correlation is about {pairs.spearman():.2f}, so objects "
        f"that lie together need not be alike. {_remedy(solved)}",
    )


def _follows_closely(pairs: MappedPairs) -> bool:
    """Return whether d has a high Pearson correlation with δ. That spares most maps the ranking."""
    both = np.array([pairs.distance, pairs.dissimilarity]) / (pairs.dissimilarity.max() or 1)
    both -= both.sum(axis=1, keepdims=True) / both.shape[1]
    (distances, joint), (_, values) = (both @ both.T).tolist()
    return bool(joint > LINEAR * (distances * values) ** 0.5)


def _least_agreement(solved: Solved) -> float:
    """Return the least `agreement` that a useful map has.

    Chance gives more where raters have few values each.
    """
    if (panel := solved.problem.panel) is None:
        return USEFUL
    free_values = panel.preferences.pairs.known - panel.preferences.raters  # Less each rater's mean.
    fitted_share = solved.solution.coordinates.size / max(free_values, 1)
    if fitted_share >= 1:  # Any values can be fitted, so chance cannot be told from structure.
        return USEFUL
    return max(USEFUL, float(1 - (1 - BEYOND_CHANCE) * (1 - fitted_share)) ** 0.5)


def _remedy(solved: Solved) -> str:
    if solved.options.constraint:
        return "The `constraint` may not suit the data. Compare the stress of a map without it."
    if solved.problem.fixed:
        return "Check the `fixed` positions, and their unit."
    if solved.options.weighting and not solved.problem.is_graph:
        return "Leave out `weighting`, which lets the shortest pairs rule the map, or raise `dimensions`."
    return "Check that larger values mean less alike, and raise `dimensions`. The data may also be noise."
