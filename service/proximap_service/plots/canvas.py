"""The axes that a map's layers draw on, and the room that is left on them for names."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from proximap.arrays import Floats
from proximap_service.plots.fonts import width_of
from proximap_service.plots.legend import Key
from proximap_service.plots.style import MUTED

MOST_SHAPES = 2_000  # A layer with more is one bitmap, even in an SVG or a PDF.
# Beside, above and below a place, then at its corners.
DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
ALIGNMENTS = {1: "left", 0: "center", -1: "right"}
RINGS, RING_STEP = 25, 12

Direction = tuple[int, int]
Grid = NDArray[np.bool_]


@dataclass
class Canvas:
    """A map's axes, with grids that record the room left on them for names.

    A *place* is a position in points from the axes' lower left corner. The grids have a cell for each point.
    """

    axes: Axes
    corner: Floats  # The lower left corner, in the map's coordinates.
    unit: float  # The length on the map that a point stands for, along both axes.
    objects: Floats
    radius: float  # Of the objects' dots.
    facts: list[str] = field(default_factory=list)  # For the line under the title.

    @cached_property
    def area(self) -> Floats:
        return np.round(self.axes.bbox.size)

    def places(self, points: Floats) -> Floats:
        return (points - self.corner) / self.unit

    @cached_property
    def centres(self) -> Grid:
        return self._grid_of(self.places(self.objects))

    @cached_property
    def dots(self) -> Grid:
        return np.asarray(binary_dilation(self.centres, iterations=int(self.radius) + 1))

    @cached_property
    def taken(self) -> Grid:
        """The grid of the cells that no name may cover."""
        return self._grid_of(np.empty((0, 2)))

    def keep_clear(self, corners: Floats, margin: int = 1) -> None:
        """Keep names off the line through these places."""
        for start, end in pairwise(corners):
            for across, up in np.linspace(start, end, 2 + int(math.dist(start, end))).astype(int).tolist():
                self.taken[across - margin : across + margin + 1, up - margin : up + margin + 1] = True

    def add_bitmap(self, image: NDArray[Any], **style: Any) -> None:
        """Draw an image that fills the axes, with its first row at the bottom."""
        frame: dict[str, Any] = {"extent": (0, 1, 0, 1), "transform": self.axes.transAxes, "aspect": "auto"}
        self.axes.imshow(image, origin="lower", interpolation="none", **frame, **style)

    def add_name(
        self,
        text: str,
        font: FontProperties,
        place: Floats,
        gap: float,
        rings: Iterable[int] = range(RINGS),
        *,
        directions: Sequence[Direction] = DIRECTIONS,
        over_dots: bool = False,
    ) -> Text | None:
        """Write a name at the free spot nearest to `place`, and return it; None if there is no room.

        Spots are tried in rings around the place. Beyond the first ring, a line leads to the name.
        """
        size = font.get_size_in_points()
        # Wider than the text, which must not seem to belong to a dot at its far end.
        extent = np.array([width_of(text, font) + 6, 1.25 * size])
        for ring in rings:
            for direction in directions:
                anchor = place + np.multiply(direction, (gap + ring * RING_STEP) / math.hypot(*direction))
                if not self._claim(anchor + np.subtract(direction, 1) * extent / 2, extent, over_dots):
                    continue
                if ring:
                    ends = np.array([place, anchor]) / self.area
                    self.axes.plot(
                        *ends.T, color=MUTED, linewidth=0.3, zorder=0.5, transform=self.axes.transAxes
                    )
                across, up = direction
                x, y = (anchor + np.array([0, up * extent[1] / 2 - 0.33 * size])) / self.area
                return self.axes.text(
                    x, y, text, font=font, ha=ALIGNMENTS[across], transform=self.axes.transAxes
                )
        return None

    def add_callout(
        self, text: str, font: FontProperties, place: Floats, outward: Floats, colour: str
    ) -> None:
        """Write a name near `place`, preferably towards `outward`, and over the dots if there is no room."""
        directions = sorted(DIRECTIONS, key=lambda each: -np.dot(each, outward) / math.hypot(*each))
        for rings, over_dots in ((range(1), False), (range(1, 3), False), (range(RINGS), True)):
            if name := self.add_name(text, font, place, 3, rings, directions=directions, over_dots=over_dots):
                backing = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 0.6}
                name.set(color=colour, bbox=backing, zorder=5)
                return

    def _claim(self, corner: Floats, extent: Floats, over_dots: bool) -> bool:
        low = corner.round().astype(int)
        high = low + extent.astype(int)
        box = np.s_[low[0] : high[0], low[1] : high[1]]
        if low.min() < 0 or (high > self.area).any() or self.taken[box].any():
            return False
        if is_free := over_dots or not self.dots[box].any():
            self.taken[box] = True
        return is_free

    def _grid_of(self, places: Floats) -> Grid:
        grid = np.zeros(self.area.astype(np.int64).tolist(), np.bool_)
        grid[tuple(places.astype(np.int64).T)] = True
        return grid


@dataclass(frozen=True)
class Layer:
    """Something on a map. What it needs of the page is known before anything is drawn."""

    draw: Callable[[Canvas], None] | None = None
    extent: Floats | None = None  # Points on the map, beside the objects, that must be in view.
    keys: Sequence[Key] = ()  # Its parts of the legend.
    notes: Sequence[str] = ()  # Lines under the map.
    glossary: Sequence[str] = ()  # Lines under the map, without which it cannot be read.
    is_crowding: bool = False  # Whether the names of many objects would make it hard to read.
