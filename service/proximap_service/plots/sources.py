"""The sources' weights beside their stress: a row for each source, the worst fitting on top."""

import numpy as np
from matplotlib.figure import Figure

from proximap import Embedding
from proximap_service.plots.fonts import font_for, shown, width_of
from proximap_service.plots.style import (
    BOTTOM,
    COLOURS,
    FAINT,
    LEFT,
    TOP,
    add_title,
    counted,
    figure_with_axes,
)

WEIGHTS_WIDTH, GAP, STRESS_WIDTH = 240, 22, 110
ROW, NARROWEST_ROW, LEGEND_ROW = 13, 9.5, 14
USUAL_HEIGHT = 400  # Rows narrow to keep within it, so that the figure fits a page without shrinking.
MOST_NAMED = 70  # Of more sources, some rows are named, evenly spaced.
MARKERS = "os^Dv<"  # One for each dimension that is drawn.


def sources_figure(embedding: Embedding) -> Figure:
    assert embedding.sources is not None
    fits = sorted(embedding.sources, key=lambda fit: -fit.stress1)
    rows, dimensions = np.arange(len(fits)), embedding.coordinates.shape[1]
    named = rows[:: -(-len(fits) // MOST_NAMED)]
    names = [shown(fits[row].label) for row in named]
    font = font_for(names, 8)
    indent = max(max(width_of(name, font) for name in names) + 16 - LEFT, 0)
    row_height = max(min(ROW, USUAL_HEIGHT / len(named)), NARROWEST_ROW)
    height, above = row_height * max(len(named), 5), TOP + LEGEND_ROW * (1 + (dimensions > 3))
    figure, left = figure_with_axes(indent + WEIGHTS_WIDTH + GAP + STRESS_WIDTH, height, above=above)

    def box(start: float, width: float) -> tuple[float, float, float, float]:
        across, up = figure.bbox.size
        return (LEFT + indent + start) / across, BOTTOM / up, width / across, height / up

    left.set_position(box(0, WEIGHTS_WIDTH))
    right = figure.add_axes(box(WEIGHTS_WIDTH + GAP, STRESS_WIDTH), sharey=left)

    # How long a source sees a unit step along each axis. Under `indscal` that is its weight.
    stretches, is_few = np.linalg.norm([fit.weights for fit in fits], axis=2), len(fits) <= MOST_NAMED
    for axis, marker in enumerate(MARKERS[:dimensions]):
        (dots,) = left.plot(
            stretches[:, axis], rows, marker, color=COLOURS[axis], label=f"Dimension {axis + 1}"
        )
        dots.set(markersize=5 if is_few else 2.5, markeredgewidth=0, rasterized=len(fits) > 1000)
    left.axvline(1, color=FAINT, linewidth=0.8, zorder=0)
    left.set_yticks(named, names, font=font)
    left.set(xlabel="Weight (1 is the average source's)", ylim=(len(fits) - 0.5, -0.5))
    left.set_xlim(0, 1.05 * max(stretches[:, : len(MARKERS)].max(), 1))
    if is_few:
        left.grid(axis="y", color=FAINT, linewidth=0.3)
    left.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2, handletextpad=0, columnspacing=1
    )

    stresses = [fit.stress1 for fit in fits]
    if is_few:
        right.barh(rows, stresses, 0.7, color=FAINT)
    else:
        right.fill_betweenx(rows, stresses, color=FAINT, linewidth=0, step="mid")
    right.set(xlabel="Stress-1", xlim=(0, 1.05 * max(stresses[0], 0.01)))
    right.yaxis.set_visible(False)
    add_title(
        figure,
        f"Weights of {counted(len(fits), 'source')}",
        f"Stress-1 {embedding.stress.stress1:.4f}",
        f"differences={embedding.options.differences}",
        f"{len(MARKERS)} of {dimensions} dimensions" * (dimensions > len(MARKERS)),
    )
    return figure
