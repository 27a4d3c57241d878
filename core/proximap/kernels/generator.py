"""Random numbers from explicit state, so that no answer depends on which thread drew them."""

import numpy as np

from proximap.kernels.compiler import inlined


@inlined
def draw(state: np.uint64, count: int) -> tuple[np.uint64, int]:
    """Return the next state of Knuth's MMIX generator, and a random whole number below `count`."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, int(np.int64((state >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)))
