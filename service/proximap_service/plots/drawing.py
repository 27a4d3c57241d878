"""From a result to the bytes of an image."""

import io
import threading

from proximap import Embedding, Pairs
from proximap_service.plots.options import Kind, MapOptions, PlotOptions

DOTS_PER_INCH = 144

# matplotlib's settings and caches belong to the whole process, and are not safe to share between threads.
_drawing = threading.Lock()


def draw(embedding: Embedding, kind: Kind, options: PlotOptions, edges: Pairs | None = None) -> bytes:
    """The same bytes for the same result. `parts.completed` supplies what `shepard` and `scree` need."""
    with _drawing:
        import matplotlib.style

        from proximap_service.plots import diagnostics, map, style

        with matplotlib.style.context(["default", style.STYLE]):
            if kind == "map":
                assert isinstance(options, MapOptions)
                figure = map.map_figure(embedding, options, edges)
            else:
                figure = diagnostics.FIGURES[kind](embedding)
            unstamped = {"Date": None, "Creator": None} if options.format == "svg" else {"Software": None}
            figure.savefig(
                image := io.BytesIO(), format=options.format, dpi=DOTS_PER_INCH, metadata=unstamped
            )
        return image.getvalue()
