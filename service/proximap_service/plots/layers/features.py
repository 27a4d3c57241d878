"""Features as points at their weighted averages, as vegan's `wascores` places species."""

import numpy as np

from proximap import InputError
from proximap_service.plots.canvas import Canvas, Layer
from proximap_service.plots.fonts import font_for
from proximap_service.plots.layers.arrows import best_features, short_names
from proximap_service.plots.legend import Key
from proximap_service.plots.parts import not_included
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import INK

MARKER = {"marker": "x", "linestyle": "", "color": INK, "markersize": 4, "markeredgewidth": 0.8}


def layer(scene: Scene) -> Layer | None:
    if scene.options.features_as != "points" or scene.options.features == 0:
        return None
    if scene.embedding.features is None:
        raise not_included("features_as=points", "features")
    fits = [fit for fit, _ in best_features(scene)]
    positions = [fit.position for fit in fits if fit.position is not None]
    if not fits or len(positions) < len(fits):
        message = "features_as=points needs features that vary and are never negative, as counts are."
        raise InputError(message, field="features_as")
    points, (names, glossary) = scene.on_axes(np.array(positions)), short_names(fits)

    def draw(canvas: Canvas) -> None:
        canvas.axes.plot(*points.T, gid="features", zorder=4)[0].set(**MARKER)
        font, middle = font_for(names, 8), canvas.objects.mean(axis=0)
        for name, point in zip(names, points, strict=True):
            canvas.add_callout(name, font, canvas.places(point), point - middle, INK)

    count = f"{len(fits)} best-fitting of {len(scene.embedding.features):,} features"
    notes = [f"Crosses: the {count}, each at the objects' mean weighted by it."]
    keys = [Key("", [("Features", MARKER)])]
    return Layer(draw, keys=keys, notes=notes, glossary=glossary, is_crowding=True)
