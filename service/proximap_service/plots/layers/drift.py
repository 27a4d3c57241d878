"""An arrow at each object for the asymmetry of the data."""

import numpy as np

from proximap_service.plots.canvas import MOST_SHAPES, Canvas, Layer
from proximap_service.plots.options import NONE
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import MUTED

LONGEST = 0.12  # The longest arrow, as a share of the map's width.


def layer(scene: Scene) -> Layer | None:
    if (drift := scene.embedding.drift) is None or scene.options.arrows == (NONE,):
        return None
    vectors, width = scene.on_axes(drift.vectors), float(np.ptp(scene.points, axis=0).max())
    if not (width and (longest := float(np.linalg.norm(vectors, axis=1).max()))):
        return Layer(notes=["The data has no drift along these axes."])
    factor = float(f"{LONGEST * width / longest:.2g}")
    ends = scene.points + factor * vectors

    def draw(canvas: Canvas) -> None:
        arrows = canvas.axes.quiver(
            *scene.points.T,
            *vectors.T,
            angles="xy",
            scale_units="xy",
            scale=1 / factor,
            width=0.0016,
            headwidth=5,
        )
        arrows.set(color=MUTED, gid="drift", zorder=0.9, rasterized=scene.size > MOST_SHAPES)
        for shaft in canvas.places(np.stack([scene.points, ends], axis=1)[:MOST_SHAPES]):
            canvas.keep_clear(shaft)

    # The vectors are those of the dissimilarities.
    compared = "less" if scene.embedding.options.reads_similarities else "more"
    notes = [
        f"Drift arrows, magnified {factor:g} times. A points towards the objects B for which A→B is "
        f"{compared} than B→A.",
        f"The asymmetry holds {drift.skew_share:.2%} of the sum of squares.",
    ]
    return Layer(draw, extent=ends, notes=notes)
