"""Arrows for variables and features, as vegan's `envfit` fits them on the two plotted axes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

import numpy as np
from matplotlib.patches import FancyArrowPatch

from proximap import InputError, Variable
from proximap.arrays import Floats
from proximap.errors import quoted
from proximap.statistics.regression import FLAT, Axes, standardized
from proximap.statistics.variables import FEWEST_OBJECTS
from proximap_service.plots.canvas import Canvas, Layer
from proximap_service.plots.fonts import abridged, font_for, shown
from proximap_service.plots.parts import not_included
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import INK, MUTED

USUAL_VARIABLES, USUAL_FEATURES = 8, 6
SIGNIFICANT = 0.05
FILL = 0.8  # Of the way to the frame, for the arrow that comes nearest to it.
# Longer names would hide the map. Their arrows get numbers, which a glossary explains.
LONGEST_VARIABLE, LONGEST_FEATURE, LONGEST_LINE = 30, 22, 100


@dataclass(frozen=True)
class Arrow:
    name: str
    tip: Floats  # Along the steepest rise. Its length is the multiple correlation with the axes, √r².
    is_feature: bool = False

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.tip))


def layer(scene: Scene) -> Layer | None:
    if not all([scene.has_plane("arrows"), scene.has_plane("features")]):
        return None
    variables, of_variables = _numbered(variable_arrows(scene), "V", LONGEST_VARIABLE)
    features, of_features = _numbered(feature_arrows(scene), "F", LONGEST_FEATURE)
    if not (arrows := variables + features):
        return None
    dimensions = scene.embedding.coordinates.shape[1]
    tested = f" with p ≤ {SIGNIFICANT}" + f" in {dimensions} dimensions" * (dimensions > 2)
    kinds = [f"variables{'' if scene.options.arrows else tested} (black)"] * bool(variables)
    kinds += ["the best-fitting features (grey)"] * bool(features)
    longest = max(arrow.length for arrow in arrows)
    notes = [
        f"Arrows: {' and '.join(kinds)}.",
        f"An arrow's length shows its correlation with these axes. The longest has r = {longest:.2f}.",
    ]
    return Layer(partial(_draw, arrows), notes=notes, glossary=of_variables + of_features, is_crowding=True)


def variable_arrows(scene: Scene) -> list[Arrow]:
    if not scene.options.arrows:
        fits = [fit for fit in scene.embedding.variables or () if fit.p and fit.p <= SIGNIFICANT]
        # Numbers that gave the groups or the strata were tested as categories, and have centroids.
        names = [fit.name for fit in fits if fit.centroids is None]
        variables = [scene.variables[name] for name in names if name in scene.variables]
        arrows = filter(None, (_fitted(variable, scene.points) for variable in variables))
        return sorted(arrows, key=lambda arrow: -arrow.length)[:USUAL_VARIABLES]
    named = filter(None, (scene.variable(name, "arrows") for name in scene.options.arrows))
    return [_fitted(variable, scene.points) or _refuse(variable) for variable in named]


def feature_arrows(scene: Scene) -> list[Arrow]:
    """From the result's fits on all axes, which is exact: what those leave over is unrelated to any axis."""
    count = scene.options.features
    if count and scene.embedding.features is None:
        raise not_included("`features`", "features")
    fits = [fit for fit in scene.embedding.features or () if fit.direction is not None and fit.r2]
    if count == 0 or not fits:
        return []
    # The triangular factor has the centred map's inner products, in a few rows.
    factor = np.asarray(np.linalg.qr(standardized(scene.embedding.coordinates, None), mode="r"))
    fitted = factor @ np.array([fit.direction for fit in fits]).T
    fitted *= np.sqrt([fit.r2 or 0 for fit in fits]) / np.linalg.norm(fitted, axis=0)
    plane = factor[:, scene.columns]
    slopes = np.linalg.lstsq(plane, fitted, rcond=FLAT)[0]
    lengths = np.linalg.norm(plane @ slopes, axis=0)
    return [
        Arrow(fits[at].name, slopes[:, at] * lengths[at] / np.linalg.norm(slopes[:, at]), is_feature=True)
        for at in np.argsort(-lengths, kind="stable")[: count or USUAL_FEATURES]
        if lengths[at] > FLAT
    ]


def _numbered(arrows: list[Arrow], letter: str, longest: int) -> tuple[list[Arrow], list[str]]:
    """With numbers for names if any name is too long, and the lines that explain those."""
    if all(len(arrow.name) <= longest for arrow in arrows):
        return arrows, []
    numbered = {f"{letter}{number}": arrow for number, arrow in enumerate(arrows, 1)}
    lines = [f"{number}: {abridged(arrow.name, LONGEST_LINE)}" for number, arrow in numbered.items()]
    return [replace(arrow, name=number) for number, arrow in numbered.items()], lines


def _fitted(variable: Variable, points: Floats) -> Arrow | None:
    if variable.numbers is None or (known := ~np.isnan(variable.numbers)).sum() < FEWEST_OBJECTS:
        return None
    axes, values = Axes.of(points[known]), standardized(variable.numbers[known])[None]
    (direction,) = axes.directions(values)
    return None if direction is None else Arrow(variable.name, direction * np.sqrt(axes.explained(values)))


def _refuse(variable: Variable) -> NoReturn:
    fault = (
        "has categories. Use it as `colour` or `shape`"
        if variable.numbers is None
        else "has too few values, or rises in no direction on these axes. Leave it out"
    )
    raise InputError(f"{quoted(variable.name)} can have no arrow: it {fault}.", field="arrows")


def _draw(arrows: list[Arrow], canvas: Canvas) -> None:
    """From the objects' centroid, and all on one scale."""
    origin, tips = canvas.places(canvas.objects.mean(axis=0)), np.array([arrow.tip for arrow in arrows])
    room = np.where(tips > 0, canvas.area - origin, origin)
    ends = origin + tips * FILL / (np.abs(tips) / room).max()
    for index, (arrow, end) in enumerate(zip(arrows, ends, strict=True)):
        shaft = FancyArrowPatch(
            tuple(origin / canvas.area), tuple(end / canvas.area), arrowstyle="-|>", shrinkA=0, shrinkB=0
        )
        shaft.set(transform=canvas.axes.transAxes, mutation_scale=9, zorder=4, gid=f"arrow-{index + 1}")
        shaft.set(color=_colour_of(arrow), linewidth=0.7 if arrow.is_feature else 1.2)
        canvas.axes.add_artist(shaft)
        canvas.keep_clear(np.array([origin, end]))
    for arrow, end in zip(arrows, ends, strict=True):
        name = shown(arrow.name)
        font = font_for([name], 8 if arrow.is_feature else 9.5)
        canvas.add_callout(name, font, end, arrow.tip, _colour_of(arrow))


def _colour_of(arrow: Arrow) -> str:
    return MUTED if arrow.is_feature else INK
