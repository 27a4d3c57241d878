"""The objects, in their colours and shapes."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from proximap import InputError
from proximap.arrays import Floats, Integers
from proximap_service.plots.canvas import MOST_SHAPES, Canvas, Layer
from proximap_service.plots.coding import (
    MARKERS,
    MISSING,
    MISSING_MARKER,
    OTHER_MARKER,
    RAMP,
    Categories,
    Gradient,
    palette_of,
)
from proximap_service.plots.legend import Key
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import MUTED, SAFE_COLOURS

MOST_DOTS = 20_000  # More objects are counted in cells.
CELL = 2
MISSING_CELL = "#808080"  # Without an outline, the pale colour of a missing value would not show.
SHAPES = [*MARKERS, OTHER_MARKER, MISSING_MARKER]
# Each marker's size relative to the circle's, so that all look equally large.
SIZES = {"s": 0.88, "D": 0.8, "^": 1.1, "v": 1.1, "<": 1.1, "P": 1.1, "X": 1.1, "*": 1.45}
OUTLINE = 0.6  # Of a dot whose colour is missing.


def layer(scene: Scene) -> Layer:
    colouring, shaping = scene.colouring, scene.shaping
    if shaping and scene.size > MOST_DOTS:
        raise InputError(f"`shape` takes at most {MOST_DOTS:,} objects: more have no dots.", field="shape")
    palette, has_dots = palette_of(colouring), scene.size <= MOST_DOTS
    if not has_dots:
        palette[MISSING] = to_rgba_array(MISSING_CELL)[0]
    colours = colouring.codes if colouring else np.zeros(scene.size, np.int64)
    shapes = shaping.codes if shaping else None
    own_shapes = _shapes_of_colours(scene)
    if own_shapes is not None:
        shapes = own_shapes[colours]

    keys = []
    if colouring and scene.colour_variable:
        entries = []
        for code, text in colouring.entries().items():
            shape = 0 if own_shapes is None else own_shapes[code]
            entries.append((text, _marker(shape, palette[code], is_outlined=has_dots and code == MISSING)))
        ticks = colouring.ticks if isinstance(colouring, Gradient) else {}
        keys.append(Key(scene.colour_variable.name, entries, ticks))
    if shaping and scene.shape_variable and own_shapes is None:
        entries = [(text, _marker(code, MUTED)) for code, text in shaping.entries().items()]
        keys.append(Key(scene.shape_variable.name, entries))
    draw = partial(_scatter, palette, colours, shapes) if has_dots else partial(_shade, palette, colours)
    return Layer(draw, keys=keys)


def _shapes_of_colours(scene: Scene) -> Integers | None:
    """Return a shape for each colour code, or None if shapes do not follow the colours.

    They do if both show one variable, or if the colours alone could not be told apart.
    """
    if not isinstance(colouring := scene.colouring, Categories) or scene.size > MOST_DOTS:
        return None
    is_asked = scene.shape_variable is scene.colour_variable
    is_needed = scene.shaping is None and len(colouring.names) > SAFE_COLOURS
    shapes = np.append(np.arange(len(colouring.names)) % len(MARKERS), [0, 0])  # The two greys are circles.
    return shapes if is_asked or is_needed else None


def _marker(shape: int, colour: Any, *, is_outlined: bool = False) -> dict[str, Any]:
    return {
        "marker": SHAPES[shape],
        "markersize": 7 * SIZES.get(SHAPES[shape], 1),
        "color": colour,
        "markeredgecolor": MUTED,
        "markeredgewidth": OUTLINE * is_outlined,
    }


def _path_of(shape: str) -> Path:
    style = MarkerStyle(shape)
    return style.get_path().transformed(style.get_transform() + Affine2D().scale(SIZES.get(shape, 1)))


def _order(size: int) -> Integers:
    """Return a fixed random order to draw the objects in, so that no group hides others by coming last."""
    return np.random.default_rng(0).permutation(size)


def _scatter(palette: Floats, colours: Integers, shapes: Integers | None, canvas: Canvas) -> None:
    order = _order(size := len(colours))
    (across, up), colours = canvas.objects[order].T, colours[order]
    dots = canvas.axes.scatter(
        across,
        up,
        s=(2 * canvas.radius) ** 2,
        c=to_rgba_array(palette, 1 if size <= 100 else 0.75)[colours],
        linewidths=0,
        rasterized=size > MOST_SHAPES,
    )
    if (is_missing := colours == MISSING).any():
        # The others' outlines are transparent, since a PDF shows one of no width as a hairline.
        dots.set(edgecolor=to_rgba_array(["none", MUTED])[is_missing.astype(int)], linewidth=OUTLINE)
    if shapes is not None:
        paths = list(map(_path_of, SHAPES))
        dots.set_paths([paths[shape] for shape in shapes[order]])


def _shade(palette: Floats, colours: Integers, canvas: Canvas) -> None:
    """Draw the objects as a bitmap of small cells, in place of dots.

    A cell takes the colour of one of its objects, and darkens with their number. A lone object still shows.
    """
    across, up = (round(length / CELL) for length in canvas.area)
    columns, rows = (canvas.places(canvas.objects) / CELL).astype(np.int64).T
    counts = np.bincount(cells := rows * across + columns, minlength=across * up)
    chosen, order = np.zeros(across * up, np.int64), _order(len(cells))
    chosen[cells[order]] = colours[order]
    image = palette[chosen]
    # Few shades, which compress well.
    density = np.round(8 * np.log(counts.clip(1)) / np.log(max(counts.max(), 2))) / 8
    image[:, 3] = np.where(counts, 0.5 + 0.5 * density, 0)
    if is_darkened := len(palette) < len(RAMP):  # On a colour bar, darker would read as lower.
        image[:, :3] *= 1 - 0.35 * density[:, None] ** 2
    canvas.add_bitmap(image.reshape(up, across, 4))
    canvas.facts.append("darker is denser" if is_darkened else "paler is sparser")
