"""The map itself: its frame and its captions, around the layers."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from proximap import Embedding
from proximap.arrays import Floats
from proximap_service.plots.canvas import Canvas
from proximap_service.plots.describing import axis_name, description_of, noun_of
from proximap_service.plots.details import Details
from proximap_service.plots.fonts import font_for, shown, width_of, wrapped
from proximap_service.plots.layers import layers_of
from proximap_service.plots.legend import Legend
from proximap_service.plots.options import MapOptions
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import LEFT, MUTED, RIGHT, figure_with_axes

WIDTH, LOWEST, TALLEST = 500, 300, 460
MARGIN = 0.1  # Of the axes on each side of the objects, as room for names.
OUTER_MARGIN = 0.02  # Around whatever else is drawn.
NOTE_SIZE, NOTE_ROW, SUBTITLE_ROW, TITLE_ROW = 8, 11, 12, 16


def map_figure(embedding: Embedding, options: MapOptions, details: Details | None = None) -> Figure:
    scene = Scene(embedding, options, details or Details())
    layers = layers_of(scene)
    legend = Legend([key for layer in layers for key in layer.keys])
    font = font_for((line for layer in layers for line in (*layer.notes, *layer.glossary)), NOTE_SIZE)
    notes = [note for layer in layers for note in layer.notes if options.caption]
    notes += [line for layer in layers for line in layer.glossary]
    notes = [line for note in notes for line in wrapped(note.split(" "), " ", font, WIDTH + legend.width)]
    title, facts = (
        _title(scene),
        list(map(partial(shown, longest=100), description_of(embedding, scene.details.has_points))),
    )
    subtitle_font = font_for(facts, 9)
    subtitle = wrapped(facts, " · ", subtitle_font, WIDTH + legend.width)

    extents = [layer.extent for layer in layers if layer.extent is not None]
    corner, unit, height = _window(scene.points, extents, max(LOWEST, legend.height))
    figure, axes = figure_with_axes(
        WIDTH,
        height,
        beside=max([legend.width, *(width_of(note, font) - WIDTH for note in notes)]),
        above=RIGHT + options.caption * (TITLE_ROW * bool(title) + SUBTITLE_ROW * len(subtitle) + 8),
        below=NOTE_ROW * len(notes) + 6 * bool(notes),
    )
    canvas = Canvas(axes, corner, unit, scene.points, scene.radius)
    for layer in layers:
        if layer.draw:
            layer.draw(canvas)
    axes.set(xlim=corner[0] + unit * np.array([0, WIDTH]), ylim=corner[1] + unit * np.array([0, height]))
    names = [shown(axis_name(embedding, scene.details.shares, column)) for column in scene.columns]
    axes.set_xlabel(names[0])
    if len(scene.columns) == 2:
        axes.set_ylabel(names[1])
    else:
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)

    legend.draw(figure, *axes.bbox.max)
    for row, note in enumerate(notes):
        x, y = np.array([LEFT, NOTE_ROW * (len(notes) - row) - 2]) / figure.bbox.size
        figure.text(x, y, note, font=font, color=MUTED)
    if options.caption:
        left, whole = LEFT / figure.bbox.width, figure.bbox.height
        if title:
            figure.text(left, 1 - 18 / whole, title, font=font_for([title], 11), weight="bold")
        for row, line in enumerate(subtitle):
            down = 16 + TITLE_ROW * bool(title) + SUBTITLE_ROW * row
            figure.text(left, 1 - down / whole, line, font=subtitle_font, color=MUTED if title else None)
        if canvas.facts:
            x, y = (axes.bbox.max + np.array([0, 2])) / figure.bbox.size
            figure.text(x, y, " · ".join(canvas.facts), size=7, ha="right", color=MUTED)
    return figure


def _title(scene: Scene) -> str:
    """Return the caller's title, or else say what the colours compare. Without either there is none."""
    if scene.options.title is not None:
        return shown(scene.options.title, 75)
    variable = scene.colour_variable
    is_named = variable is not None and variable is not scene.groups
    return (
        f"{noun_of(scene.embedding.options).title()}s by {shown(variable.name)}"
        if variable and is_named
        else ""
    )


def _window(points: Floats, extents: list[Floats], lowest: int) -> tuple[Floats, float, int]:
    """The axes' lower left corner, the length that a point stands for on both, and their height."""
    corners = np.concatenate([_padded(points, MARGIN), *(_padded(each, OUTER_MARGIN) for each in extents)])
    low, high = corners.min(axis=0), corners.max(axis=0)
    unit = float(max((high - low) / (WIDTH, TALLEST))) or 2 / WIDTH
    height = 2 * round(max((high - low)[1] / unit, lowest) / 2)  # Even, for the cells of a crowded map.
    return (low + high - unit * np.array([WIDTH, height])) / 2, unit, height


def _padded(points: Floats, margin: float) -> Floats:
    low, high = points.min(axis=0), points.max(axis=0)
    room = (high - low) * margin / (1 - 2 * margin)
    return np.array([low - room, high + room])
