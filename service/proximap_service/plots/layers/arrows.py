"""Arrows for variables and features, as vegan's `envfit` fits them on the two plotted axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

import numpy as np
from matplotlib.patches import FancyArrowPatch

from proximap import InputError, Variable
from proximap.arrays import Floats
from proximap.errors import quoted
from proximap.inputs.phylogeny import taxon_of
from proximap.results import FeatureFit, VariableFit
from proximap.runtime.run import Run
from proximap.statistics.permuting import Permutations
from proximap.statistics.regression import FLAT, Axes, standardized
from proximap.statistics.variables import FEWEST_OBJECTS, Sample, fit_numbers
from proximap_service.plots.canvas import Canvas, Layer
from proximap_service.plots.fonts import abridged, font_for, shown
from proximap_service.plots.parts import not_included
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import INK, MUTED

USUAL_VARIABLES, USUAL_FEATURES = 8, 6
SIGNIFICANT = 0.05
FILL = 0.8  # The arrows are scaled so that none goes further than this share of the way to the frame.
# Longer names would hide the map. Their arrows get numbers, which a glossary explains.
LONGEST_VARIABLE, LONGEST_FEATURE, LONGEST_LINE = 30, 30, 100
LONGEST_ID = 10  # A longer one is a hash or a sequence.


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
    candidates = variable_arrows(scene)
    variables = candidates if scene.options.arrows else candidates[:USUAL_VARIABLES]
    names, glossary = _numbered([arrow.name for arrow in variables], "V", LONGEST_VARIABLE)
    arrows = [replace(arrow, name=name) for arrow, name in zip(variables, names, strict=True)]
    if scene.options.features_as == "arrows" and (features := best_features(scene)):
        names, of_features = short_names([fit for fit, _ in features])
        arrows += [Arrow(name, tip, is_feature=True) for name, (_, tip) in zip(names, features, strict=True)]
        glossary += of_features
    if not arrows:
        return None
    which = (
        f"the {len(variables)} longest of {len(candidates):,} variables"
        if len(variables) < len(candidates)
        else "variables"
    )
    usual = (
        " in the model"
        if scene.embedding.options.has_axes_of_terms
        else f" with p ≤ {SIGNIFICANT} on these axes"
    )
    tested = "" if scene.options.arrows else usual
    kinds = [f"{which}{tested} (black)"] * bool(variables)
    kinds += ["the best-fitting features (grey)"] * (len(arrows) > len(variables))
    longest = max(arrow.length for arrow in arrows)
    notes = [
        f"Arrows: {' and '.join(kinds)}.",
        f"An arrow's length shows its correlation with these axes. The longest has r = {longest:.2f}.",
    ]
    return Layer(partial(_draw, arrows), notes=notes, glossary=glossary, is_crowding=True)


def variable_arrows(scene: Scene) -> list[Arrow]:
    """Return the arrows that were asked for, or else those of all significant variables, longest first.

    On axes that are made of `terms`, no fit is tested, and the model's own numbers get the arrows.
    """
    if scene.options.arrows:
        named = filter(None, (scene.variable(name, "arrows") for name in scene.options.arrows))
        return [_fitted(scene.tested(variable), scene.points) or _refuse(variable) for variable in named]
    # Numbers that gave the groups or the strata were tested as categories, and have centroids.
    fits = [fit for fit in scene.embedding.variables or () if fit.p and fit.centroids is None]
    tested = ((fit, scene.tested(scene.variables[fit.name])) for fit in fits if fit.name in scene.variables)
    chosen = [variable for fit, variable in tested if _p_on_axes(fit, variable, scene) <= SIGNIFICANT]
    columns = scene.embedding.constraint.columns or () if scene.embedding.constraint else ()
    chosen += [variable for name, variable in scene.variables.items() if name in columns]
    arrows = filter(None, (_fitted(variable, scene.points) for variable in chosen))
    return sorted(arrows, key=lambda arrow: -arrow.length)


def _p_on_axes(fit: VariableFit, variable: Variable, scene: Scene) -> float:
    """Return the p of a variable's fit on the plotted axes alone, with the result's own permutations."""
    if scene.embedding.coordinates.shape[1] == len(scene.columns) or variable.numbers is None:
        return fit.p or 1
    options, objects = scene.embedding.options, np.flatnonzero(variable.is_known)
    values, strata = variable.numbers[objects], scene.strata[objects]
    permutations = Permutations.of(options.permutations, options.seed, strata, values)
    with Run(1) as run:
        sample = Sample(objects, scene.points[objects], None, permutations, lambda: None)
        return fit_numbers(fit.name, values, sample, run).p or 1


def best_features(scene: Scene) -> list[tuple[FeatureFit, Floats]]:
    """Return the features that fit the plotted axes best, each with the tip of its arrow.

    They follow from the result's fits on all axes, since what those leave over is unrelated to any axis.
    """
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
        (fits[at], slopes[:, at] * lengths[at] / np.linalg.norm(slopes[:, at]))
        for at in np.argsort(-lengths, kind="stable")[: count or USUAL_FEATURES]
        if lengths[at] > FLAT
    ]


def short_names(fits: Sequence[FeatureFit]) -> tuple[list[str], list[str]]:
    """Return the features' names on the map, by taxon if they have one, and glossary lines for long ones.

    Features of one taxon are told apart by the start of their own names.
    """
    taxa = [fit.taxon or (taxon_of(fit.name) if ";" in fit.name else None) for fit in fits]
    names = [
        fit.name if taxon is None else taxon if taxa.count(taxon) == 1 else f"{taxon} ({_start(fit.name)})"
        for fit, taxon in zip(fits, taxa, strict=True)
    ]
    return _numbered(
        names if len(set(names)) == len(names) else [fit.name for fit in fits], "F", LONGEST_FEATURE
    )


def _start(name: str) -> str:
    return name if len(name) <= LONGEST_ID else name[:4]


def _numbered(names: list[str], letter: str, longest: int) -> tuple[list[str], list[str]]:
    """Replace each name that is too long by a number such as V1. Return the names and their glossary."""
    long = [name for name in names if len(name) > longest]
    numbers = {name: f"{letter}{number}" for number, name in enumerate(long, 1)}
    lines = [f"{number}: {abridged(name, LONGEST_LINE)}" for name, number in numbers.items()]
    return [numbers.get(name) or shown(name) for name in names], lines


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
    """Draw the named arrows from the objects' centroid, all on one scale."""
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
