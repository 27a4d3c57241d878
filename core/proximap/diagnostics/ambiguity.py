"""`ambiguous_map`: the search met a different map with nearly the same stress.

The maps of the other starts that come near the best stress are aligned to the result, and differ if their
objects lie far away on average. A solve with one start cannot tell.
"""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.diagnostics.degeneracy import LOW_STRESS
from proximap.orientation import displacements
from proximap.pairs.graph import may_fold
from proximap.results import Notice

NEARLY_EQUAL, EQUAL = 0.006, 1e-4  # Relative gaps in raw stress. Those in Stress-1 are half as large.
CERTAIN = 2  # If so many starts reached the best stress, any seed will, and only an equal one is a rival.
RESIDUALS = 10  # Among few pairs, noise alone can favour one of two maps by so many squared residuals.
DIFFERENT = 0.25  # Two maps differ if their mean displacement exceeds this share of the radius.
BENT = 0.15  # The same for near pairs only, where one arm of the map may swing.
COMPARED = 12
COPY = 0.03  # The distances of a copy differ by less than this share.


def check(solved: Solved) -> Notice | None:
    solution = solved.solution
    # Unfinished maps cannot be ranked.
    if not (solution.rivals and solution.starts and solved.result.converged and solution.coordinates.any()):
        return None
    pairs = solved.problem.pairs
    if pairs and may_fold(pairs, solved.options.dimensions):
        spare = max(pairs.known - solved.result.coordinates.size, 1)
        margin, far = max(NEARLY_EQUAL, RESIDUALS / spare), BENT
    else:
        margin, far = EQUAL if solution.starts.reached_best >= CERTAIN else NEARLY_EQUAL, DIFFERENT
    rivals = sorted((each for each in solution.rivals if each.excess <= margin), key=lambda each: each.excess)
    if not rivals:
        return None
    rivals = rivals[:: -(len(rivals) // COMPARED + 1)][::-1]
    objects = np.arange(solved.problem.size) if solution.searched is None else solution.searched
    others = np.array([rival.points[:, : len(objects)] for rival in rivals], np.float64).mT
    if pairs and pairs.missing and (held := pairs.degrees[objects] > solved.options.dimensions).any():
        objects, others = objects[held], others[:, held]  # `too_few_pairs` has named the rest.
    own = solved.result.coordinates[objects] / solved.task.scored.length
    if _are_copies(own, others):
        return None
    moves = displacements(own, others)
    if not (different := moves.mean(axis=1) > far).any():
        return None
    excess, moved = rivals[different.argmax()].excess, moves[different.argmax()]
    worst = np.argsort(-moved)[: np.count_nonzero(moved > far)]
    remedy = "measure more pairs of these objects" if pairs and pairs.missing else "raise `dimensions`"
    if solved.result.stress.stress1 < LOW_STRESS and solved.options.transform != "ratio":
        remedy = "use transform=ratio, which leaves less freedom"
    return Notice(
        "ambiguous_map",
        f"Another map fits about as well: its Stress-1 is within {max(excess / 2, 1e-4):.2%}, yet objects "
        f"lie {moved.mean():.0%} of the map's radius away on average. Those that move most are "
        f"{solved.names(objects[worst])}. Trust only what several values of `seed` agree on, or {remedy}.",
    )


def _are_copies(own: Floats, others: Floats) -> bool:
    """Return whether all maps agree in the distances of a sample of pairs.

    That is far quicker than aligning.
    """
    maps, half = np.concatenate([own[None], others]), len(own) // 2
    gaps = maps[:, : len(own) - half] - maps[:, half:]
    distances = np.sqrt(np.einsum("ijk,ijk->ij", gaps, gaps))
    return len(own) > 12 and bool(
        np.abs(distances - distances[0]).sum(axis=1).max() < COPY * distances[0].sum()
    )
