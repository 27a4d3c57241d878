"""Warnings about a classical map: `non_euclidean` and `undetermined`."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.results import Notice
from proximap.solvers.remote import misfit_within_groups

NOTABLE, LARGE = 0.01, 0.25  # Shares of the top eigenvalue, above what rounding and count data give.
FLATTENED = 0.03  # The relative error within groups that gets a warning.


def check(solved: Solved) -> Notice | None:
    """Warn of a negative eigenvalue that outweighs an axis (Cailliez and Pagès, 1976), or is large anyway.

    Smaller ones are routine for Bray-Curtis and its like, and do the map no harm.
    """
    if (values := (result := solved.result).eigenvalues) is None or not values[0] > 0:
        return None
    lowest = result.spectrum.eigenvalues[-1] if result.spectrum else solved.solution.lowest_eigenvalue
    if (share := -lowest / values[0]) <= np.clip(values[-1] / values[0], NOTABLE, LARGE):
        return None
    remedy = "Use method=auto, or a `correction`."
    if share <= LARGE and (sound := int(np.count_nonzero(values >= -lowest))) > 1:
        remedy = f"It outweighs the axes after the first {sound}, so read only those {sound}."
    return Notice(
        "non_euclidean",
        f"No Euclidean space holds these distances: a negative eigenvalue is at least {share:.1%} of the "
        f"largest in size. {remedy}",
    )


def check_lost_axes(solved: Solved) -> Notice | None:
    """Warn if an axis is empty although the map draws the pairs within far-apart groups too short."""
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
