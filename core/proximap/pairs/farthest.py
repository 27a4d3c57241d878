"""Choosing objects that are spread out."""

from collections.abc import Callable

import numpy as np

from proximap.arrays import Floats, Integers


def farthest_first(gaps: Floats, count: int, distances_from: Callable[[int], Floats]) -> Integers:
    """Choose up to `count` objects, each the farthest from all chosen before it (Gonzalez, 1985).

    `gaps` are the objects' distances from any that were chosen earlier.
    """
    chosen = []
    for _ in range(min(count, len(gaps))):
        chosen.append(pick := int(gaps.argmax()))
        gaps = np.minimum(gaps, distances_from(pick))
        gaps[pick] = -1
    return np.array(chosen, np.int64)
