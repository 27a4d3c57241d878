"""An ellipse for each category, as vegan's `ordiellipse` draws with `conf`."""

import numpy as np
from matplotlib.colors import to_rgba_array

from proximap import InputError
from proximap.arrays import Floats
from proximap.results import Centroid
from proximap_service.plots.canvas import Canvas, Layer
from proximap_service.plots.coding import Categories, palette_of
from proximap_service.plots.ellipses import Ellipses
from proximap_service.plots.fonts import font_for, shown
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import MUTED

FEWEST = 3  # Objects, for an ellipse to have a width.
MOST_BY_DEFAULT = 8
MEANINGS = {
    "groups": "Ellipses: {level} of each group, if it is normally distributed.",
    "means": "Shaded ellipses: the {level} confidence region of each group's centroid.",
}


def layer(scene: Scene) -> Layer | None:
    is_coloured = isinstance(scene.colouring, Categories)
    categories = scene.colouring if isinstance(scene.colouring, Categories) else scene.shaping
    if not scene.has_plane("ellipses") or not (kinds := _kinds(scene)):
        return None
    if categories is None:
        raise InputError(
            f"ellipses={kinds[0]} needs categories. Name a variable that has them as `colour` or `shape`.",
            field="ellipses",
        )
    members = {code: each for code, each in _groups(scene, categories).items() if each.size >= FEWEST}
    remark = f" A group of under {FEWEST} has none." * (len(members) < len(categories.names))
    if not members:
        return Layer(notes=[f"No ellipses: each group has under {FEWEST} objects."])
    centres = np.array([each.position for each in members.values()])
    spreads = np.array([each.covariance for each in members.values()])
    sizes = np.array([[[each.size]] for each in members.values()])
    level = scene.options.level
    drawn = {
        kind: Ellipses.of(centres, spreads / sizes if kind == "means" else spreads, level) for kind in kinds
    }
    colours = palette_of(categories)[list(members)] if is_coloured else to_rgba_array(MUTED)

    def draw(canvas: Canvas) -> None:
        for kind, ellipses in drawn.items():
            fills = to_rgba_array(colours, 0.15 * (kind == "means"))
            ellipses.draw(canvas, edgecolors=colours, facecolors=fills, linewidths=1, zorder=0.2, gid=kind)
        outlines = canvas.places(drawn[kinds[0]].outlines(49))
        if not is_coloured:  # Grey ellipses cannot be found in the legend.
            for code, outline in zip(members, outlines, strict=True):
                _name(canvas, shown(categories.names[code]), outline)
        for outline in outlines:
            canvas.keep_clear(outline, 0)

    return Layer(
        draw,
        extent=np.concatenate([ellipses.extent for ellipses in drawn.values()]),
        notes=[f"{MEANINGS[kind].format(level=f'{100 * level:g}%')}{remark}" for kind in kinds],
        is_crowding=True,
    )


def _groups(scene: Scene, categories: Categories) -> dict[int, Centroid]:
    """Return each category's centroid and covariance on the plotted axes, by its code.

    Those that the result has come first, because they leave out the objects that its tests do.
    """
    fit = scene.colour_fit if categories is scene.colouring else None
    tested = {each.category: each for each in (fit and fit.centroids) or ()}
    groups = {}
    for code, name in enumerate(categories.names):
        if (found := tested.get(name)) and found.covariance is not None:
            covariance = found.covariance[np.ix_(scene.columns, scene.columns)]
            groups[code] = Centroid(name, found.size, found.position[scene.columns], covariance)
        elif len(points := scene.points[categories.codes == code]) > 1 and not found:
            groups[code] = Centroid(name, len(points), points.mean(axis=0), np.cov(points.T))
    return groups


def _name(canvas: Canvas, name: str, outline: Floats) -> None:
    """Label an ellipse where it is farthest from the middle of the map, and so likely from the others."""
    offsets = outline - canvas.places(canvas.objects.mean(axis=0))
    farthest = np.linalg.norm(offsets, axis=1).argmax()
    canvas.add_callout(name, font_for([name], 9), outline[farthest], offsets[farthest], MUTED)


def _kinds(scene: Scene) -> list[str]:
    if scene.options.ellipses:
        return [kind for kind in MEANINGS if kind in scene.options.ellipses]
    is_few = isinstance(scene.colouring, Categories) and 1 < len(scene.colouring.names) <= MOST_BY_DEFAULT
    is_tested = scene.embedding.variables is not None or scene.embedding.permanova is not None
    # On a map that is made of its terms, a category lies on a dot or a line.
    has_others = (
        scene.options.hulls
        or scene.options.join
        or (scene.embedding.constraint and scene.embedding.constraint.columns)
    )
    return ["groups"] if is_few and is_tested and not has_others else []
