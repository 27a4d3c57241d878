"""The raters of `preferences`, as small crosses behind the objects."""

import numpy as np

from proximap_service.plots.canvas import MOST_SHAPES, Canvas, Layer
from proximap_service.plots.legend import Key
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import MUTED

CROSS = {"marker": "+", "linestyle": "", "color": MUTED, "markeredgewidth": 0.7}
MOST_DRAWN = 20_000


def layer(scene: Scene) -> Layer | None:
    if (raters := scene.embedding.raters) is None:
        return None
    count = len(raters.coordinates)
    shown = scene.on_axes(raters.coordinates[:: count // MOST_DRAWN + 1])

    def draw(canvas: Canvas) -> None:
        (crosses,) = canvas.axes.plot(*shown.T, gid="raters", zorder=0.8)
        size, alpha = np.clip(20 / len(shown) ** (1 / 3), 1.5, 5), np.clip(15 / len(shown) ** 0.5, 0.15, 0.9)
        crosses.set(**CROSS, markersize=size, alpha=alpha, rasterized=len(shown) > MOST_SHAPES)

    text = f"Raters ({count:,})" if len(shown) == count else f"Raters ({len(shown):,} of {count:,})"
    keys = [Key("", [(text, CROSS | {"markersize": 6})])]
    return Layer(
        draw, extent=shown, keys=keys, glossary=["A rater lies nearest the objects that it likes best."]
    )
