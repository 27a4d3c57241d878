"""A note on how much of the dissimilarities the colour's variable explains."""

from proximap_service.plots.canvas import Layer
from proximap_service.plots.coding import Categories
from proximap_service.plots.fonts import shown
from proximap_service.plots.scene import GROUPS, Scene


def layer(scene: Scene) -> Layer | None:
    if (variable := scene.colour_variable) is None:
        return None
    # Numbers that `group_column` made into categories were tested as such under the name `groups`.
    is_recast = isinstance(scene.colouring, Categories) and variable.numbers is not None
    name = GROUPS if is_recast else variable.name
    if name == GROUPS and scene.variables[GROUPS] is not (scene.groups if is_recast else variable):
        return None  # Another variable has taken that name.
    fit = next((fit for fit in scene.embedding.variables or () if fit.name == name), None)
    if fit is None or fit.permanova is None or fit.permanova.p is None:
        return None
    note = f"PERMANOVA of {shown(variable.name)}: R² = {fit.permanova.r2:.3f}, p = {fit.permanova.p:.3g}."
    if fit.dispersion and fit.dispersion.p is not None:
        note += f" Test of equal dispersion: p = {fit.dispersion.p:.3g}."
    return Layer(notes=[note])
