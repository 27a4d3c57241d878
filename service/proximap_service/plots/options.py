"""What can be chosen about a plot."""

from dataclasses import dataclass
from typing import Literal

from proximap import InputError
from proximap.declaring import Declared, option

Kind = Literal["map", "shepard", "trace", "scree", "sources"]
Ellipse = Literal["groups", "means", "stability", "none"]

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
MOST_ARROWS = 30  # Of each kind.
NONE = "none"  # In place of a variable's name, unless one has that name.


@dataclass(frozen=True, kw_only=True)
class PlotOptions(Declared):
    format: Literal["svg", "png", "pdf"] = option("svg", "The kind of image.")


@dataclass(frozen=True, kw_only=True)
class MapOptions(PlotOptions):
    x: int = option(1, "The dimension that runs across, counted from 1.", ge=1, le=100)
    y: int | None = option(None, "The dimension that runs up: by default the first other one.", ge=1, le=100)
    labels: bool | None = option(
        None,
        "Whether to name the objects, as far as there is room. By default they are named, unless there are "
        "over 20 and the map has colours, arrows, ellipses or lines. With `true`, objects without labels are "
        "numbered from 1.",
    )
    colour: str | None = option(None, "The variable to colour by, or `none`. By default `groups`.")
    colour_as: Literal["categories", "numbers"] | None = option(
        None,
        "How a variable of numbers is coloured. By default with a colour bar, unless it is the "
        "`group_column` and has up to 8 different values.",
    )
    shape: str | None = option(None, "The variable whose categories give the dots their shapes.")
    ellipses: tuple[Ellipse, ...] = option(
        (),
        "`groups` for the spread of each category, `means` for the uncertainty of its centroid, `stability` "
        "for that of each object, or `none`. By default `groups` if the job included `variables`, and "
        "`stability` if it included that.",
    )
    hulls: bool = option(False, "Outline each category by its convex hull, in place of the usual ellipses.")
    join: str | None = option(None, "The variable, such as the subject, whose objects are joined by a line.")
    order: str | None = option(
        None,
        "With `join`: the variable, such as the day, that the lines follow. By default the data's order.",
    )
    level: float = option(0.95, "The probability that an ellipse covers.", ge=0.1, le=0.999)
    arrows: tuple[str, ...] = option(
        (),
        "The variables of numbers to draw as arrows, or `none`. By default up to 8 that "
        "include=variables gave a p of 0.05 or less, or the numeric `terms` of a `constraint`.",
    )
    features: int | None = option(
        None,
        "How many of the best-fitting features to draw. By default 6, if the job included them.",
        ge=0,
        le=MOST_ARROWS,
    )
    features_as: Literal["arrows", "points"] = option(
        "arrows", "`points` draws each feature at the objects' mean, weighted by it, as species are drawn."
    )
    mark: int | None = option(None, "An object to ring and name, counted from 0.", ge=0)
    title: str | None = option(None, "The title. By default it names the variable that gives the colours.")
    caption: bool = option(True, "Whether to print the title above the map and the notes below it.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if NONE in self.ellipses and len(self.ellipses) > 1:
            raise InputError("`ellipses` is either `none` or a list of kinds.", field="ellipses")
        if self.order and not self.join:
            raise InputError("`order` applies only with `join`.", field="order")
        if len(self.arrows) > MOST_ARROWS:
            raise InputError(f"`arrows` takes at most {MOST_ARROWS} variables.", field="arrows")

    def axes(self, dimensions: int) -> list[int]:
        """The columns to show, counted from 0. A map of one dimension has one."""
        for name, chosen in (("x", self.x), ("y", self.y)):
            if chosen and chosen > dimensions:
                raise InputError(f"`{name}` must be at most {dimensions}, the map's dimensions.", field=name)
        if self.x == self.y:
            raise InputError("`x` and `y` must be different dimensions.", field="y")
        return [self.x - 1, self.y - 1 if self.y else int(self.x == 1)][:dimensions]
