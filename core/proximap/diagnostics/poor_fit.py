"""`poor_fit`: whatever its stress, the map's distances hardly follow the data."""

from proximap.analyses.solved import Solved
from proximap.objectives.agreement import ENOUGH_PAIRS, mapped_pairs
from proximap.results import Notice

# The least `agreement` of a useful map. Noise reaches it among some 25 objects, and real data about 0.7.
USEFUL = 0.5
# Stress-1. A ratio fit this close reproduces the values, even if they are too alike to keep their order.
CLOSE = 0.15


def check(solved: Solved) -> Notice | None:
    is_close = solved.options.transform == "ratio" and solved.result.stress.stress1 < CLOSE
    if is_close or not solved.result.converged:  # `not_converged` speaks for an unfinished map.
        return None
    pairs = mapped_pairs(solved.task.scored, solved.solution.coordinates, ENOUGH_PAIRS, solved.run)
    if (agreement := pairs.agreement()) is None or agreement >= USEFUL:
        return None
    finding = "hardly follow the data" if agreement >= 0 else "run against the data"
    return Notice(
        "poor_fit",
        f"The map's distances {finding}: their rank correlation is about {pairs.spearman():.2f}, so objects "
        f"that lie together need not be alike. {_remedy(solved)}",
    )


def _remedy(solved: Solved) -> str:
    if solved.problem.fixed:
        return "Check the `fixed` positions, and their unit."
    if solved.options.weighting and not solved.problem.is_graph:
        return "Leave out `weighting`, which lets the shortest pairs rule the map, or raise `dimensions`."
    return "Check that larger values mean less alike, and raise `dimensions`. The data may also be noise."
