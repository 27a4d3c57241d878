"""Lines that join each subject's objects, in the order of a variable such as the day."""

import numpy as np
from matplotlib.colors import to_rgba_array

from proximap import Variable
from proximap.arrays import Floats
from proximap.inputs.variables import categories_of
from proximap_service.plots.canvas import MOST_SHAPES, Canvas, Layer
from proximap_service.plots.coding import natural_key, palette_of
from proximap_service.plots.fonts import shown
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import MUTED


def layer(scene: Scene) -> Layer | None:
    options = scene.options
    if not (options.join and (subject := scene.variable(options.join, "join"))):
        return None
    order = scene.variable(options.order, "order") if options.order else None
    subjects, times = _ranks(subject), _ranks(order) if order else np.arange(scene.size, dtype=float)
    known = np.flatnonzero(~np.isnan(subjects + times))
    visits = known[np.lexsort((times[known], subjects[known]))]
    is_step = subjects[visits[1:]] == subjects[visits[:-1]]
    starts, ends = visits[:-1][is_step], visits[1:][is_step]
    colours = to_rgba_array([MUTED]).repeat(len(starts), axis=0)
    if colouring := scene.colouring:
        is_alike = colouring.codes[starts] == colouring.codes[ends]
        colours[is_alike] = palette_of(colouring)[colouring.codes[starts[is_alike]]]

    def draw(canvas: Canvas) -> None:
        steps = scene.points[ends] - scene.points[starts]
        lengths = np.linalg.norm(steps, axis=1, keepdims=True)
        # A head stops short of its dot, which would hide it.
        steps *= np.maximum(1 - (canvas.radius + 0.5) * canvas.unit / np.where(lengths, lengths, np.inf), 0)
        lines = canvas.axes.quiver(
            *scene.points[starts].T,
            *steps.T,
            angles="xy",
            scale_units="xy",
            scale=1,
            width=0.0013,
            headwidth=6,
            headlength=8,
            headaxislength=7,
        )
        lines.set(facecolor=colours, alpha=0.7, zorder=0.6, gid="paths", rasterized=len(starts) > MOST_SHAPES)

    along = f", in the order of {shown(order.name)}" if order else ""
    notes = [f"Lines join the objects of each {shown(subject.name)}{along}."]
    return Layer(draw if len(starts) else None, notes=notes, is_crowding=True)


def _ranks(variable: Variable) -> Floats:
    """Return numbers that sort as the values do, with NaN for a missing one."""
    if variable.numbers is not None:
        return variable.numbers
    cells = categories_of(variable)
    ranks = {name: rank for rank, name in enumerate(sorted(set(filter(None, cells)), key=natural_key))}
    return np.array([ranks.get(cell or "", np.nan) for cell in cells], np.float64)
