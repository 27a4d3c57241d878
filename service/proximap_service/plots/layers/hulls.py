"""The convex hull of each category, as vegan's `ordihull` draws."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from scipy.spatial import ConvexHull, QhullError

from proximap import InputError
from proximap.arrays import Floats
from proximap_service.plots.canvas import Canvas, Layer
from proximap_service.plots.coding import Categories, palette_of
from proximap_service.plots.scene import Scene


def layer(scene: Scene) -> Layer | None:
    if not (scene.options.hulls and scene.has_plane("hulls")):
        return None
    if not isinstance(categories := scene.colouring, Categories):
        raise InputError(
            "`hulls` needs categories. Name a variable that has them as `colour`.", field="hulls"
        )
    outlines = [_outline(scene.points[categories.codes == code]) for code in range(len(categories.names))]
    colours = palette_of(categories)[: len(outlines)]

    def draw(canvas: Canvas) -> None:
        hulls = PolyCollection(outlines, edgecolors=colours, facecolors=to_rgba_array(colours, 0.1))
        hulls.set(linewidth=0.8, zorder=0.2, gid="hulls")
        canvas.axes.add_collection(hulls, autolim=False)

    return Layer(draw, notes=["Outlines: the convex hull of each group."], is_crowding=True)


def _outline(points: Floats) -> Floats:
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # They lie on one line.
        return np.asarray(points[np.lexsort(points.T)[[0, -1]]])
