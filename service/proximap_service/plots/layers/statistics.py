"""A note on how much of the dissimilarities the colour's variable explains."""

from proximap_service.plots.canvas import Layer
from proximap_service.plots.fonts import shown
from proximap_service.plots.scene import Scene


def layer(scene: Scene) -> Layer | None:
    variable, fit = scene.colour_variable, scene.colour_fit
    if variable is None or fit is None or fit.permanova is None or fit.permanova.p is None:
        return None
    note = f"PERMANOVA of {shown(variable.name)}: R² = {fit.permanova.r2:.3f}, p = {fit.permanova.p:.3g}."
    if fit.dispersion and fit.dispersion.p is not None:
        note += f" Test of equal dispersion: p = {fit.dispersion.p:.3g}."
    if depth := scene.embedding.options.depth:
        note += f" Rarefied to {depth:,} reads, with {fit.objects:,} of {scene.size:,} objects tested."
    return Layer(notes=[note])
