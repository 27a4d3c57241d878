"""Names beside a map's dots, none of which covers another name or a dot."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, uniform_filter

from proximap.arrays import Floats
from proximap_service.plots.fonts import font_for, shown, width_of
from proximap_service.plots.style import FAINT, INK

FEW = 100  # Up to here a name may move far from its dot, on a line, so that all find room.
MOST_TRIED, MOST_SHOWN = 300, 40  # Of more.
# Beside, above and below the dot, then at its corners.
DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
RINGS, RING_STEP = 25, 12
ALIGNMENTS = {1: "left", 0: "center", -1: "right"}


def add_labels(axes: Axes, places: Floats, labels: Sequence[str], radius: float) -> int:
    """Name the dots at `places`, in points from the axes' corner, and tell how many found room."""
    cells = tuple(places.astype(np.int64).T)
    area = np.round(axes.bbox.size)
    dots = np.zeros(area.astype(np.int64).tolist(), np.bool_)
    dots[cells] = True
    taken = binary_dilation(dots, iterations=int(radius) + 1)
    few = len(places) <= FEW
    # Of few, the crowded ones choose first. Of many, only the loneliest can be told from their neighbours.
    crowding = uniform_filter(dots.astype(np.float32), 31)[cells]
    tried = np.argsort(-crowding if few else crowding, kind="stable")[:MOST_TRIED]
    texts = [shown(labels[index]) for index in tried]
    font = font_for(texts, size := 9 if len(places) <= 30 else 7.5)
    named = []
    for place, text in zip(places[tried], texts, strict=True):
        # Wider than the text, which must not seem to belong to a dot at its far end.
        extent = np.array([width_of(text, font) + 6, 1.25 * size])
        spot = _claim(taken, place, extent, radius + 3, RINGS if few else 1)
        if spot is None:
            continue
        anchor, (across, up), ring = spot
        if ring:
            ends = np.array([place, anchor]) / area
            axes.plot(*ends.T, color=FAINT, linewidth=0.6, zorder=0.5, transform=axes.transAxes)
        x, y = (anchor + np.array([0, up * extent[1] / 2 - 0.33 * size])) / area
        axes.text(x, y, text, font=font, ha=ALIGNMENTS[across], transform=axes.transAxes)
        named.append(place / area)
        if len(named) == MOST_SHOWN and not few:
            break
    if named and not few:  # A circle tells which of the many is meant.
        circle = {"markersize": 2 * radius + 1, "color": INK, "fillstyle": "none", "markeredgewidth": 0.6}
        axes.plot(*np.transpose(named), "o", transform=axes.transAxes)[0].set(**circle)
    return len(named)


def _claim(
    taken: NDArray[np.bool_], place: Floats, extent: Floats, gap: float, rings: int
) -> tuple[Floats, tuple[int, int], int] | None:
    """Take the nearest free box. Tell its point that faces the dot, its direction and its ring."""
    for ring, direction in product(range(rings), DIRECTIONS):
        anchor = place + np.multiply(direction, (gap + ring * RING_STEP) / math.hypot(*direction))
        low = (anchor + np.subtract(direction, 1) * extent / 2).round().astype(int)
        high = low + extent.astype(int)
        box = taken[low[0] : high[0], low[1] : high[1]]
        if low.min() >= 0 and (high <= taken.shape).all() and not box.any():
            box[:] = True
            return anchor, direction, ring
    return None
