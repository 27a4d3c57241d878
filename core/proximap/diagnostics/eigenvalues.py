"""Warnings about a classical map: `non_euclidean` and `undetermined`."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.results import Notice
from proximap.solvers.remote import misfit_within_groups

NOTABLE = 0.01  # Of the largest eigenvalue: more than rounded data gives.
FLATTENED = 0.03  # The relative error within groups that gets a warning.


def check(solved: Solved) -> Notice | None:
    result = solved.result
    lowest = result.spectrum.eigenvalues[-1] if result.spectrum else solved.solution.lowest_eigenvalue
    if result.eigenvalues is None or not -lowest > NOTABLE * result.eigenvalues[0] > 0:
        return None
    return Notice(
        "non_euclidean",
        "No Euclidean space holds these distances: a negative eigenvalue is at least "
        f"{-lowest / result.eigenvalues[0]:.1%} of the largest in size. Try method=auto, or a `correction`.",
    )


def check_lost_axes(solved: Solved) -> Notice | None:
    """Whether an axis is empty although the map draws the pairs within far-apart groups too short."""
    model, coordinates = solved.task.model, solved.result.coordinates
    if not model or solved.result.eigenvalues is None or coordinates[:, -1].any():
        return None
    if misfit_within_groups(model.pairs, coordinates / model.pairs.length) < FLATTENED:
        return None
    return Notice(
        "undetermined",
        "The objects form groups so far apart that rounding hides how these are turned against each other. "
        f"So the map is empty from axis {np.count_nonzero(coordinates.any(axis=0)) + 1} on, and flattens "
        "each group. Use method=auto, or map each group by itself.",
    )
