"""Draws a result as the bytes of an image."""

import io
import threading

from proximap import Embedding
from proximap_service.plots.details import Details
from proximap_service.plots.options import Kind, MapOptions, PlotOptions

DOTS_PER_INCH = {"svg": 144, "png": 144, "pdf": 300}  # In an SVG or a PDF, only crowded layers are bitmaps.
UNSTAMPED: dict[str, dict[str, None]] = {
    "svg": {"Date": None, "Creator": None},
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}

# matplotlib's settings and caches belong to the whole process, and are not safe to share between threads.
_drawing = threading.Lock()


def draw(embedding: Embedding, kind: Kind, options: PlotOptions, details: Details | None = None) -> bytes:
    """Draw a plot of a result, and return the image's bytes, which are the same for the same result.

    `parts.completed` supplies what `shepard` and `scree` need.
    """
    with _drawing:
        import matplotlib.style

        from proximap_service.plots import diagnostics, fonts, map, style

        with matplotlib.style.context(["default", style.STYLE]):
            if kind == "map":
                assert isinstance(options, MapOptions)
                figure = map.map_figure(embedding, options, details)
            else:
                figure = diagnostics.FIGURES[kind](embedding)
            if (form := options.format) == "pdf":
                matplotlib.rcParams["pdf.fonttype"] = fonts.pdf_font_type(figure)
            figure.savefig(
                image := io.BytesIO(), format=form, dpi=DOTS_PER_INCH[form], metadata=UNSTAMPED[form]
            )
        return image.getvalue()
