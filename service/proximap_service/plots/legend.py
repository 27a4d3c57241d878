"""The column to the right of a map. It is laid out here, so that its size is known before the figure's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from proximap_service.plots.coding import RAMP
from proximap_service.plots.fonts import font_for, shown, width_of
from proximap_service.plots.style import MUTED

ROW, INDENT, GAP = 14, 16, 12
BAR_WIDTH, BAR_HEIGHT = 10, 112


@dataclass(frozen=True)
class Key:
    """A section of the legend: a title, then a colour bar if there are `ticks`, then the entries."""

    title: str
    entries: Sequence[tuple[str, Mapping[str, Any]]]  # Each text, and its marker as arguments of `Line2D`.
    ticks: Mapping[str, float] = field(default_factory=dict)  # Each text, and its share of the bar's height.

    @property
    def height(self) -> int:
        return ROW * (bool(self.title) + len(self.entries)) + (BAR_HEIGHT + ROW) * bool(self.ticks) + GAP


@dataclass(frozen=True)
class Legend:
    keys: Sequence[Key]

    @property
    def height(self) -> int:
        return sum(key.height for key in self.keys)

    @property
    def width(self) -> float:
        return max((GAP + indent + width_of(text, self._font) for text, indent in self._texts), default=0)

    @cached_property
    def _texts(self) -> list[tuple[str, int]]:
        titles = [(shown(key.title), 0) for key in self.keys]
        rows = [text for key in self.keys for text in (*key.ticks, *(text for text, _ in key.entries))]
        return titles + [(shown(text), INDENT) for text in rows]

    @cached_property
    def _font(self) -> FontProperties:
        return font_for((text for text, _ in self._texts), 9)

    def draw(self, figure: Figure, left: float, top: float) -> None:
        in_points = Affine2D().translate(left + GAP, 0).scale(1 / 72) + figure.dpi_scale_trans

        def write(text: str, indent: float, middle: float, **style: Any) -> None:
            figure.text(indent, middle - 3, shown(text), font=self._font, transform=in_points, **style)

        for key in self.keys:
            middle = top - ROW / 2
            if key.title:
                write(key.title, 0, middle, color=MUTED)
                middle -= ROW
            if key.ticks:
                figure.add_artist(_bar(foot := middle - BAR_HEIGHT)).set_transform(in_points)
                for text, share in key.ticks.items():
                    write(text, INDENT, level := foot + share * BAR_HEIGHT)
                    tick = [BAR_WIDTH, BAR_WIDTH + 3], [level, level]
                    figure.add_artist(Line2D(*tick, color=MUTED, linewidth=0.6, transform=in_points))
                middle = foot - ROW
            for text, marker in key.entries:
                figure.add_artist(Line2D([BAR_WIDTH / 2], [middle], transform=in_points, **marker))
                write(text, INDENT, middle)
                middle -= ROW
            top -= key.height


def _bar(foot: float) -> PolyCollection:
    """Build the colour bar, with its lower end at the height `foot`.

    Each colour reaches to the top, under the later ones, so that no viewer shows seams.
    """
    top = foot + BAR_HEIGHT
    levels = np.linspace(foot, top, len(RAMP), endpoint=False)
    boxes = [[(0, level), (BAR_WIDTH, level), (BAR_WIDTH, top), (0, top)] for level in levels]
    return PolyCollection(boxes, facecolors=RAMP, linewidths=0, gid="colour-bar")
