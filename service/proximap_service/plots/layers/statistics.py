"""A note on how much of the dissimilarities the colour's variable explains."""

from proximap_service.plots.canvas import Layer
from proximap_service.plots.coding import Categories
from proximap_service.plots.fonts import shown
from proximap_service.plots.scene import GROUPS, Scene


def layer(scene: Scene) -> Layer | None:
    if (variable := scene.colour_variable) is None:
        return None
    fits = {fit.name: fit for fit in scene.embedding.variables or ()}
    fit = fits.get(variable.name)
    if fit and fit.direction is not None and isinstance(scene.colouring, Categories):
        # Earlier releases fitted a numeric `group_column` as a line, and its categories as `groups`.
        fit = fits.get(GROUPS) if scene.variables[GROUPS] is scene.groups else None
    if scene.variables[variable.name] is not variable:
        return None  # Another variable has taken the name `groups`.
    if fit is None or fit.permanova is None or fit.permanova.p is None:
        return None
    note = f"PERMANOVA of {shown(variable.name)}: R² = {fit.permanova.r2:.3f}, p = {fit.permanova.p:.3g}."
    if fit.dispersion and fit.dispersion.p is not None:
        note += f" Test of equal dispersion: p = {fit.dispersion.p:.3g}."
    return Layer(notes=[note])
