"""An ellipse for each object, from the bootstrap covariance of its position."""

from matplotlib.colors import to_rgba_array

from proximap import InputError
from proximap_service.plots.canvas import MOST_SHAPES, Canvas, Layer
from proximap_service.plots.coding import MISSING, palette_of
from proximap_service.plots.ellipses import Ellipses
from proximap_service.plots.parts import not_included
from proximap_service.plots.scene import Scene
from proximap_service.plots.style import BLUE, MUTED

MOST_ELLIPSES = 5_000


def layer(scene: Scene) -> Layer | None:
    stability, options = scene.embedding.stability, scene.options
    is_drawable = scene.size <= MOST_ELLIPSES
    is_wanted = "stability" in options.ellipses if options.ellipses else bool(stability) and is_drawable
    if not (is_wanted and scene.has_plane("ellipses")):
        return None
    if stability is None:
        raise not_included("ellipses=stability", "stability")
    if not is_drawable:
        raise InputError(f"ellipses=stability takes at most {MOST_ELLIPSES:,} objects.", field="ellipses")
    covariances = stability.covariances[:, scene.columns][:, :, scene.columns]
    ellipses = Ellipses.of(scene.points, covariances, options.level)
    colours = to_rgba_array(BLUE)
    if scene.colouring:
        palette = palette_of(scene.colouring)
        palette[MISSING] = to_rgba_array(MUTED)[0]
        colours = palette[scene.colouring.codes]

    def draw(canvas: Canvas) -> None:
        opacity = min(0.7, 3.5 / scene.size**0.5)  # Many would add up to a blot.
        ellipses.draw(
            canvas,
            edgecolors=to_rgba_array(colours, opacity),
            facecolors="none",
            linewidths=0.5,
            zorder=0.1,
            rasterized=scene.size > MOST_SHAPES,
            gid="stability",
        )

    note = (
        f"Thin ellipses: the {100 * options.level:g}% confidence region of each position, from "
        f"{stability.replicates:,} resamples of the {stability.resampled}."
    )
    return Layer(draw, extent=ellipses.extent, notes=[note], is_crowding=True)
