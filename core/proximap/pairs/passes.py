"""The work arrays that the kernels need for passes over a list of pairs."""

import numpy as np

from proximap.arrays import Ends, Floats, Reals
from proximap.kernels.edges import PLANE, EdgeWork, Scratch, edge_pass
from proximap.kernels.matrix import BOARD_SIZE
from proximap.kernels.transforms import RATIO, Fit, room_for_pools
from proximap.runtime.layout import PADDING, aligned_zeros, apart_empty

BATCH = 256  # Pairs whose forces are worked out at once, in vectors.
NO_TIES = np.empty(0, np.int64), *room_for_pools(0, 0)
NONE = np.empty(0)
NO_GRADIENT = np.empty((0, 0))  # Given this, an evaluation ends with the distances and disparities.


def ratio_work(
    ends: tuple[Ends, Ends],
    values: Floats,
    weights: Floats | None,
    norm: float,
    loss_scale: float,
    scratch: Scratch,
) -> EdgeWork:
    """Return the `EdgeWork` with which the kernels evaluate a ratio fit to these pairs.

    Its arrays always have the same types, since the compiled pass is called by its address.
    """
    first, second = (np.ascontiguousarray(side, np.uint32) for side in ends)
    values, weights = (
        np.ascontiguousarray(NONE if each is None else each, float) for each in (values, weights)
    )
    fit = Fit(RATIO, values, weights, np.empty(len(values)), values, *NO_TIES)
    work = EdgeWork(first, second, float(norm), fit, NONE, float(loss_scale), NONE, scratch, 0)
    return work._replace(address=edge_pass.address(None, work, NO_GRADIENT, NO_GRADIENT, 0))


def scratch_for(points: Reals, parts: int) -> Scratch:
    """Allocate the scratch arrays for passes, split into `parts`, over maps shaped like `points`."""
    axes, objects = points.shape
    lanes = PADDING // 2
    rows = aligned_zeros((1 + parts, objects, PLANE if axes <= PLANE else -(-axes // lanes) * lanes), float)
    by_part = np.empty(parts), np.empty((parts, 2), np.int64), apart_empty((parts, BATCH))
    return Scratch(rows[0], rows[1:], *by_part, np.empty(1), np.zeros(BOARD_SIZE, np.int64))
