"""A frame around each object that `fixed` held in place."""

import numpy as np

from proximap_service.plots.canvas import MOST_SHAPES, Canvas, Layer
from proximap_service.plots.legend import Key
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import INK

MOST_FRAMES = 100  # If more are fixed, and they are most of the objects, the free ones stand out instead.
FRAME = {"marker": "s", "linestyle": "", "color": INK, "fillstyle": "none", "markeredgewidth": 0.8}


def layer(scene: Scene) -> Layer | None:
    if (is_fixed := scene.details.is_fixed) is None or not is_fixed.any():
        return None
    marks_free = is_fixed.sum() > max(MOST_FRAMES, scene.size / 2)
    marked = scene.points[is_fixed != marks_free]
    frame = FRAME | {"marker": "D"} if marks_free else FRAME

    def draw(canvas: Canvas) -> None:
        side = 2 * canvas.radius + 3
        (frames,) = canvas.axes.plot(*marked.T, markersize=side, gid="fixed")
        frames.set(**frame, rasterized=len(marked) > MOST_SHAPES)
        for place in canvas.places(marked[:MOST_SHAPES]):
            canvas.keep_clear(np.array([place, place]), int(side / 2))

    text = "Free; the rest are fixed" if marks_free else "Fixed"
    return Layer(draw, keys=[Key("", [(text, frame | {"markersize": 8})])])
