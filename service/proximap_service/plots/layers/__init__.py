"""What is drawn on a map. A new kind is a module here with a `layer`, and its place in `LAYERS`."""

from collections.abc import Callable

from proximap_service.plots.canvas import Layer
from proximap_service.plots.layers import (
    arrows,
    dots,
    drift,
    edges,
    features,
    fixed,
    groups,
    hulls,
    mark,
    names,
    paths,
    raters,
    stability,
    statistics,
)
from proximap_service.plots.scene import Scene

# The earlier ones come first in the legend and the notes, and have the first choice of room for names.
LAYERS: tuple[Callable[[Scene], Layer | None], ...] = (
    edges.layer,
    dots.layer,
    mark.layer,
    raters.layer,
    fixed.layer,
    drift.layer,
    statistics.layer,
    arrows.layer,
    features.layer,
    groups.layer,
    hulls.layer,
    paths.layer,
    stability.layer,
)


def layers_of(scene: Scene) -> list[Layer]:
    """Return a map's layers. The names of objects and raters come last, in whatever room the others leave."""
    layers = [layer for make in LAYERS if (layer := make(scene))]
    named = names.layer(scene, is_crowded=any(layer.is_crowding for layer in layers))
    return [*layers, *filter(None, [named, names.raters_layer(scene)])]
