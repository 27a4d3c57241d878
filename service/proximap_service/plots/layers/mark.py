"""A ring and a name for the object that `mark` points out."""

from proximap import InputError
from proximap_service.plots.canvas import Canvas, Layer
from proximap_service.plots.fonts import font_for, shown
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import INK


def layer(scene: Scene) -> Layer | None:
    if (index := scene.options.mark) is None:
        return None
    if index >= scene.size:
        raise InputError(f"`mark` must be below {scene.size:,}, the number of objects.", field="mark")
    point, name = scene.points[index], shown(scene.name_of(index))

    def draw(canvas: Canvas) -> None:
        (ring,) = canvas.axes.plot(*point, "o", color=INK, fillstyle="none", gid="mark", zorder=5)
        ring.set(markersize=2 * canvas.radius + 7, markeredgewidth=1.5)
        canvas.add_name(name, font_for([name], 9), canvas.places(point), canvas.radius + 6, over_dots=True)

    return Layer(draw)
