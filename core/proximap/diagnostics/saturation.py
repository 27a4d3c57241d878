"""`saturated`: many pairs share the largest value, which then says only that they are far apart.

A map that holds all such pairs at one distance curls up. An ordinal fit with primary ties treats them as
lower bounds, and so gets no warning.
"""

from typing import cast

import numpy as np

from proximap.analyses.solved import Solved
from proximap.pairs.cloud import Cloud
from proximap.results import Notice

SHARE, FEWEST = 0.25, 10  # At least this share of the known pairs, and so many, must tie at the top.
POOR_FIT = 0.02  # Stress-1. A map that fits better shows that the equal values are true distances.
ROWS, CELLS = 64, 20_000  # The sample has at most so many rows, and fewer if they are long.


def check(solved: Solved) -> Notice | None:
    model, cloud = solved.task.model, solved.task.cloud
    is_handled = model and model.transformed and model.transformed.tied_at_top
    # Filled pairs tie by the caller's wish, and paths of equal edges tie without hiding anything.
    if is_handled or solved.options.fills_pairs or solved.result.stress.stress1 < POOR_FIT:
        return None
    objects = np.arange(0, solved.task.size, 1 if model else solved.task.size // 128)
    pairs = model.pairs if model else cast(Cloud, cloud).dense(objects, solved.run)
    count = min(pairs.size, ROWS, max(CELLS // pairs.size, 16))
    chosen = np.arange(count) * pairs.size // count
    rows = pairs.rows(chosen)
    largest = np.fmax.reduce(rows, axis=None, initial=0)
    tied = np.count_nonzero(rows >= largest * (1 - 1e-9), axis=1)
    share = tied.sum() / max(np.count_nonzero(rows >= 0), 1)
    if share < SHARE or share * pairs.known < FEWEST:
        return None
    worst = objects[chosen[np.argsort(-tied, kind="stable")[:3]]]
    top = largest * pairs.length
    remedy = (
        "Use transform=ordinal, with ties=primary, which lets such pairs lie as far apart as they need; or "
        f"max_distance={top:.13g} with `shortest_paths`, which steps across them."
    )
    return Notice(
        "saturated",
        f"About {share:.0%} of the pairs share the largest value, {top:g}, as many of "
        f"{solved.names(worst)} do. A map that holds them all at one distance curls up. "
        + (remedy if share < 1 else "Values that are all equal say nothing of who is near whom."),
    )
