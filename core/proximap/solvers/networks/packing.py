"""Setting the maps of a graph's components side by side."""

import numpy as np

from proximap.arrays import Floats, Integers

ASPECT = 1.2  # The width of the whole over its height.


def packed(coordinates: Floats, components: Integers, held: np.ndarray, gap: float) -> Floats:
    """Return the map with the components' bounding boxes `gap` apart, in rows on two axes, tallest first.

    Those that are `held` stay, and the rest go beside them. With none held, the whole is centred.
    """
    order = np.argsort(components, kind="stable")
    starts = np.flatnonzero(np.diff(components[order], prepend=-1))
    low, high = (end.reduceat(coordinates[order], starts) for end in (np.minimum, np.maximum))
    if not len(free := np.flatnonzero(~held)):
        return coordinates
    shifts = np.zeros_like(low)
    shifts[free] = -(low + high)[free] / 2
    shifts[free, :2] = _shelved((high - low)[free, :2] + gap) - low[free, :2]
    if not held.any():
        moved = coordinates + shifts[components]
        return np.asarray(moved - moved.mean(axis=0))
    beside = (low[held].min(axis=0) + high[held].max(axis=0)) / 2
    beside[:2] = low[held, :2].min(axis=0)
    beside[0] = high[held, 0].max() + gap
    shifts[free] += beside
    return np.asarray(coordinates + shifts[components])


def _shelved(boxes: Floats) -> Floats:
    """Return the lowest corner of each box, by next-fit decreasing height (Coffman and others, 1980)."""
    if boxes.shape[1] == 1:
        return np.cumsum(boxes, axis=0) - boxes
    order = np.argsort(-boxes[:, 1], kind="stable")
    (widths, heights), corners = boxes[order].T, np.empty_like(boxes)
    rights = np.cumsum(widths)
    lefts = np.append(0, rights[:-1])
    width = max(np.sqrt(ASPECT * (widths @ heights)), widths.max())
    first, bottom = 0, 0.0
    while first < len(boxes):
        last = max(int(np.searchsorted(rights, lefts[first] + width, "right")), first + 1)
        corners[order[first:last], 0] = lefts[first:last] - lefts[first]
        corners[order[first:last], 1] = bottom
        first, bottom = last, bottom + heights[first]
    return corners
