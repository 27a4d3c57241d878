"""Warnings about a finished map."""

import numpy as np

from proximap.options import Options
from proximap.results import Notice, Shepard, StopReason, Stress

NON_EUCLIDEAN = 0.01  # A negative eigenvalue this large, over the largest, is more than rounded data.


def notices_of_spectrum(largest: float, floor: float) -> list[Notice]:
    """`floor` bounds the smallest eigenvalue from above."""
    if not -floor > NON_EUCLIDEAN * largest > 0:
        return []
    message = (
        f"No Euclidean space holds these distances: a negative eigenvalue is at least {-floor / largest:.1%} "
        "of the largest in size. Try method=auto, or a `correction`."
    )
    return [Notice("non_euclidean", message)]


def notices_of(
    options: Options, stress: Stress, stop_reason: StopReason, shepard: Shepard | None
) -> list[Notice]:
    notices = []
    if options.transform == "ordinal" and shepard is not None and _has_collapsed(stress, shepard):
        message = (
            "The ordinal map has groups as small as dots, so its low stress says little of what is inside "
            "them. Try transform=ratio or interval, or map each group by itself."
        )
        notices.append(Notice("degenerate_fit", message))
    if stress.sampled_pairs:
        how = "" if options.method == "classical" else "A sample was mapped and the rest placed against it. "
        notices.append(Notice("sampled", f"{how}Stress is estimated from {stress.sampled_pairs} pairs."))
    if stop_reason in ("max_iterations", "time_limit"):
        message = f"`{stop_reason}` stopped the solve, so this is the best map so far. Raise it to go on."
        notices.append(Notice("not_converged", message))
    return notices


def _has_collapsed(stress: Stress, shepard: Shepard) -> bool:
    distances = shepard.distance[shepard.dissimilarity > 0]
    if stress.stress1 > 0.02 or len(distances) < 4 or not distances.any():
        return False
    relative = distances / distances.max()
    return bool(np.mean(relative < 0.05 * np.sqrt(np.mean(relative**2))) > 0.1)
