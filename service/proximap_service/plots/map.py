"""The map itself."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from proximap import Embedding, Pairs
from proximap.arrays import Floats, Integers
from proximap_service.plots.edges import add_edges
from proximap_service.plots.fonts import font_for, shown, width_of
from proximap_service.plots.labels import add_labels
from proximap_service.plots.options import MapOptions
from proximap_service.plots.style import COLOURS, FAINT, add_title, counted, figure_with_axes

WIDTH, LOWEST, TALLEST = 500, 300, 460
MARGIN = 0.1  # Of the axes on each side, as room for names.
MOST_SHAPES = 2_000  # More dots are one bitmap, even in an SVG.
MOST_DOTS = 20_000  # More objects are counted in cells.
CELL = 2
PALETTE = to_rgba_array([*COLOURS, FAINT])


def map_figure(embedding: Embedding, options: MapOptions, edges: Pairs | None = None) -> Figure:
    size, dimensions = embedding.coordinates.shape
    columns = options.axes(dimensions)
    points = np.zeros((2, size))
    points[: len(columns)] = embedding.coordinates.T[columns]
    colours, legend = _colouring(embedding.groups) if embedding.groups else (np.zeros(size, np.int64), [])
    font = font_for(legend, 9)

    corner, unit, height = _window(points)
    figure, axes = figure_with_axes(
        WIDTH, height, max((width_of(name, font) + 36 for name in legend), default=0)
    )
    places = (points.T - corner) / unit
    if edges:
        add_edges(axes, places, edges)
    # In random order, so that no group hides the others by coming last.
    order = np.random.default_rng(0).permutation(size)
    radius = float(np.clip(20 / size ** (1 / 3), 1, 3.5))
    if size > MOST_DOTS:
        _shade(axes, places[order], colours[order])
    else:
        axes.scatter(
            points[0, order],
            points[1, order],
            s=(2 * radius) ** 2,
            c=PALETTE[colours[order]],
            alpha=1 if size <= 100 else 0.75,
            linewidths=0,
            rasterized=size > MOST_SHAPES,
        )
    axes.set(xlim=corner[0] + unit * np.array([0, WIDTH]), ylim=corner[1] + unit * np.array([0, height]))
    axes.set_xlabel(f"Dimension {columns[0] + 1}")
    if len(columns) == 2:
        axes.set_ylabel(f"Dimension {columns[1] + 1}")
    else:
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
    if legend:
        dots = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in PALETTE[: len(legend)]]
        axes.legend(dots, legend, prop=font, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.2)

    named = (
        add_labels(axes, places, embedding.labels, radius) if embedding.labels and options.labels else size
    )
    add_title(
        figure,
        f"Map of {counted(size, 'object')}",
        f"Stress-1 {embedding.stress.stress1:.4f}" + f" in {dimensions} dimensions" * (dimensions > 2),
        f"{embedding.options.method}, {embedding.options.transform}",
        "darker is denser" * (size > MOST_DOTS),
        f"room for {counted(named, 'label')}" * (named < size),
    )
    return figure


def _colouring(groups: Sequence[str]) -> tuple[Integers, list[str]]:
    """Each object's place in the palette, and the legend. The largest groups get the colours."""
    sizes = Counter(groups)
    largest = [name for name, _ in sizes.most_common(len(COLOURS))]
    # In order of name, with 2 before 10, so that a group has one colour however the rows are sorted.
    largest.sort(key=lambda name: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name))
    index = {name: place for place, name in enumerate(largest)}
    legend = [shown(name) for name in index]
    if others := len(sizes) - len(index):
        legend.append(counted(others, "other group"))
    return np.fromiter((index.get(name, len(COLOURS)) for name in groups), np.int64, len(groups)), legend


def _window(points: Floats) -> tuple[Floats, float, int]:
    """The axes' lower left corner, the length that a point stands for on both, and their height."""
    low, high = points.min(axis=1), points.max(axis=1)
    spans = (high - low) / (1 - 2 * MARGIN)
    unit = float(max(spans / (WIDTH, TALLEST))) or 2 / WIDTH
    height = CELL * round(max(spans[1] / unit, LOWEST) / CELL)
    return (low + high - unit * np.array([WIDTH, height])) / 2, unit, height


def _shade(axes: Axes, places: Floats, colours: Integers) -> None:
    """A cell takes the colour of one of its objects, and darkens with their number. A lone one shows."""
    across, up = (round(length / CELL) for length in axes.bbox.size)
    columns, rows = (places / CELL).astype(np.int64).T
    counts = np.bincount(cells := rows * across + columns, minlength=across * up)
    chosen = np.zeros(across * up, np.int64)
    chosen[cells] = colours
    image = PALETTE[chosen]
    # Few shades, which compress well.
    density = np.round(8 * np.log(counts.clip(1)) / np.log(max(counts.max(), 2))) / 8
    image[:, 3] = np.where(counts, 0.5 + 0.5 * density, 0)
    image[:, :3] *= 1 - 0.35 * density[:, None] ** 2
    axes.imshow(
        image.reshape(up, across, 4),
        origin="lower",
        extent=(0, 1, 0, 1),
        transform=axes.transAxes,
        aspect="auto",
        interpolation="none",
    )
