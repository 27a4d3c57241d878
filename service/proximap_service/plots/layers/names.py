"""The objects' names, none of which covers another name or a dot."""

from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter

from proximap_service.plots.canvas import RINGS, Canvas, Layer
from proximap_service.plots.fonts import font_for, shown
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import INK, MUTED, counted

FEW = 100  # Up to here a name may move far from its dot, on a line, so that all find room.
MOST_TRIED, MOST_SHOWN = 300, 40  # Of more.
MOST_AMONG_GROUPS = 20  # More names would bury what colours, ellipses or arrows are there to show.


def layer(scene: Scene, *, is_crowded: bool) -> Layer | None:
    if (is_wanted := scene.options.labels) is None:
        has_room = not (is_crowded or scene.colouring) or scene.size <= MOST_AMONG_GROUPS
        is_wanted = bool(scene.embedding.labels) and has_room
    size = 9 if scene.size <= 30 and not is_crowded else 7.5
    return Layer(partial(_draw, scene, size)) if is_wanted else None


def raters_layer(scene: Scene) -> Layer | None:
    """Name each rater that has room right beside its cross."""
    raters = scene.embedding.raters
    if not (raters and raters.labels and len(raters.labels) <= MOST_TRIED) or scene.options.labels is False:
        return None
    texts = [shown(label) for label in raters.labels]

    def draw(canvas: Canvas) -> None:
        font, places = font_for(texts, 6.5), canvas.places(scene.on_axes(raters.coordinates))
        for place in places:
            canvas.keep_clear(np.array([place, place]), 2)
        names = (
            canvas.add_name(text, font, place, 4, range(1)) for text, place in zip(texts, places, strict=True)
        )
        for name in filter(None, names):
            name.set_color(MUTED)

    return Layer(draw)


def _draw(scene: Scene, size: float, canvas: Canvas) -> None:
    places, few = canvas.places(canvas.objects), scene.size <= FEW
    # Of few, the crowded ones choose first. Of many, only the loneliest can be told from their neighbours.
    crowding = uniform_filter(canvas.centres.astype(np.float32), 31)[tuple(places.astype(np.int64).T)]
    tried = np.argsort(-crowding if few else crowding, kind="stable")[:MOST_TRIED]
    named = [] if scene.options.mark is None else [scene.options.mark]  # Its own layer names it.
    tried = tried[~np.isin(tried, named)]
    texts = [shown(scene.name_of(index)) for index in tried]
    font = font_for(texts, size)
    for index, text in zip(tried, texts, strict=True):
        if canvas.add_name(text, font, places[index], canvas.radius + 3, range(RINGS if few else 1)):
            named.append(index)
        if len(named) == MOST_SHOWN and not few:
            break
    if named and not few:  # A circle tells which of the many is meant.
        (circles,) = canvas.axes.plot(*canvas.objects[named].T, "o", color=INK, fillstyle="none")
        circles.set(markersize=2 * canvas.radius + 1, markeredgewidth=0.6)
    if len(named) < scene.size:
        canvas.facts.append(f"room for {counted(len(named), 'label')}")
