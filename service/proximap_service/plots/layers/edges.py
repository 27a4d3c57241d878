"""A graph's edges, under the dots of its map."""

from functools import partial

import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from proximap.arrays import Integers
from proximap_service.plots.canvas import Canvas, Layer
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import MUTED

MOST_LINES = 5_000  # More edges are one bitmap, even in an SVG.
PIXELS_PER_POINT = 2
MOST_PIXELS = 4_000_000  # The total length of the edges in that bitmap. Of more, a random sample is drawn.
SHADES = 8  # Few, which compress well.
LAYER = -1  # Below the dots.


def layer(scene: Scene) -> Layer | None:
    return Layer(partial(_draw, *scene.details.edge_ends())) if scene.details.edges else None


def _draw(first: Integers, second: Integers, canvas: Canvas) -> None:
    axes, places = canvas.axes, canvas.places(canvas.objects)
    if len(first) > MOST_LINES:
        pixels = (places * PIXELS_PER_POINT).astype(np.float32)
        _shade(canvas, pixels[first], pixels[second])
        return
    shares = places / axes.bbox.size
    strokes = np.stack([shares[first], shares[second], np.full((len(first), 2), np.nan)], axis=1)
    axes.plot(
        *strokes.reshape(-1, 2).T,
        color=MUTED,
        alpha=0.6,
        linewidth=float(np.clip(4 / max(len(first), 1) ** 0.3, 0.3, 1)),
        transform=axes.transAxes,
        zorder=LAYER,
        gid="edges",
    )


def _shade(canvas: Canvas, starts: NDArray[np.float32], ends: NDArray[np.float32]) -> None:
    """Draw the edges as a bitmap, whose pixels darken with the number of edges that cross them.

    matplotlib is too slow for a million lines.
    """
    across, up = (round(length * PIXELS_PER_POINT) for length in canvas.axes.bbox.size)
    spans = ends - starts
    steps = np.maximum(np.abs(spans[:, 0]), np.abs(spans[:, 1])).astype(np.int64) + 1
    if steps.sum() > MOST_PIXELS:
        kept = np.random.default_rng(0).random(len(steps)) < MOST_PIXELS / steps.sum()
        starts, spans, steps = starts[kept], spans[kept], steps[kept]
    along = np.arange(steps.sum(), dtype=np.int32) - (np.cumsum(steps) - steps).astype(np.int32).repeat(steps)
    shares = (along.astype(np.float32) + 0.5) / steps.astype(np.float32).repeat(steps)
    columns, rows = (
        (starts[:, axis].repeat(steps) + shares * spans[:, axis].repeat(steps)).astype(np.int32)
        for axis in (0, 1)
    )
    counts = np.bincount(rows * across + columns, minlength=across * up)
    density = (
        np.round(SHADES * np.log1p(np.arange(counts.max() + 1)) / np.log1p(max(counts.max(), 2))) / SHADES
    )
    image = np.empty((up * across, 4), np.uint8)
    image[:, :3] = np.round(255 * np.array(to_rgb(MUTED)))
    image[:, 3] = np.append(0, 255 * (0.2 + 0.6 * density[1:])).astype(np.uint8)[counts]
    canvas.add_bitmap(image.reshape(up, across, 4), zorder=LAYER, gid="edges")
