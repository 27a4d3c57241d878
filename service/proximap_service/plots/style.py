"""The look that all plots share. Lengths are in points. The layout is fixed, which saves a drawing pass."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1c2430", "#5b6675", "#b8bfc9"
SAFE_COLOURS = 7  # So many of the first stay apart for colour-blind readers.
# The page's style.css has the same list.
COLOURS = [
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#332288", "#999933"),
    *("#882255", "#8c564b", "#44ccbb", "#ee3377", "#225522", "#aa88ee", "#99cc33", "#222222"),
]
BLUE, RED = COLOURS[0], COLOURS[3]
LEFT, RIGHT, BOTTOM, TOP = 62, 16, 42, 52

STYLE: dict[str, Any] = {
    "axes.edgecolor": FAINT,
    "axes.formatter.limits": (-3, 5),
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "legend.edgecolor": "none",
    "svg.fonttype": "none",  # Text stays text, in the reader's own fonts.
    "svg.hashsalt": "proximap",
    "text.color": INK,
    "text.parse_math": False,  # Or a label between dollar signs would be a formula.
    "xtick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.color": FAINT,
    "ytick.labelcolor": MUTED,
}


def figure_with_axes(
    width: float, height: float, *, beside: float = 0, above: float = TOP, below: float = 0
) -> tuple[Figure, Axes]:
    """Create a figure with axes of this size, and room around them. One of its pixels is one point."""
    across, up = LEFT + width + RIGHT + beside, below + BOTTOM + height + above
    figure = Figure(figsize=(across / 72, up / 72), dpi=72)
    FigureCanvasAgg(figure)
    return figure, figure.add_axes((LEFT / across, (below + BOTTOM) / up, width / across, height / up))


def add_title(figure: Figure, title: str, *facts: str) -> None:
    left, height = LEFT / figure.bbox.width, figure.bbox.height
    figure.text(left, 1 - 18 / height, title, size=11, weight="bold")
    figure.text(left, 1 - 32 / height, " · ".join(filter(None, facts)), color=MUTED)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
