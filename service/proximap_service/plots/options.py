"""What can be chosen about a plot."""

from dataclasses import dataclass
from typing import Literal

from proximap import InputError
from proximap.options import Declared, option

Kind = Literal["map", "shepard", "trace", "scree"]

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


@dataclass(frozen=True, kw_only=True)
class PlotOptions(Declared):
    format: Literal["svg", "png"] = option("svg", "The kind of image.")


@dataclass(frozen=True, kw_only=True)
class MapOptions(PlotOptions):
    x: int = option(1, "The dimension that runs across, counted from 1.", ge=1, le=100)
    y: int | None = option(None, "The dimension that runs up: by default the first other one.", ge=1, le=100)
    labels: bool = option(True, "Whether to name the objects, as far as there is room.")

    def axes(self, dimensions: int) -> list[int]:
        """The columns to show, counted from 0. A map of one dimension has one."""
        for name, chosen in (("x", self.x), ("y", self.y)):
            if chosen and chosen > dimensions:
                raise InputError(f"`{name}` must be at most {dimensions}, the map's dimensions.", field=name)
        if self.x == self.y:
            raise InputError("`x` and `y` must be different dimensions.", field="y")
        return [self.x - 1, self.y - 1 if self.y else int(self.x == 1)][:dimensions]
