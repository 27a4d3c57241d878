"""The box of `box_min` and `box_max`, within which the free objects of a map with fixed points stay."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.fixed import Fixed
from proximap.options import Options

SLIGHTLY = 0.1  # A place that is outside by less than this share of the way there still counts.
FARTHEST = 1e15  # In map units. A limit that pushes objects beyond it would overflow their stress.


@dataclass(frozen=True)
class Box:
    limits: Floats  # Two rows: the lowest and the highest coordinate on each axis, infinite for none.

    @classmethod
    def of(cls, options: Options) -> Self | None:
        """Return the box in the caller's coordinates, or None if no axis has a limit."""
        sides = (options.box_min, -np.inf), (options.box_max, np.inf)
        if not (dimensions := max(len(given) for given, _ in sides)):
            return None
        limits = np.array(
            [
                [default if limit is None else limit for limit in given or [None] * dimensions]
                for given, default in sides
            ]
        )
        return cls(limits) if np.isfinite(limits).any() else None

    def scaled(self, origin: Floats | float, length: float) -> Self:
        """Return the same box in coordinates that start at `origin` and count in units of `length`."""
        with np.errstate(over="ignore"):
            low, high = (self.limits - origin) / length
        return replace(self, limits=np.array([low.clip(max=FARTHEST), high.clip(min=-FARTHEST)]))

    def clipped(self, coordinates: Floats) -> Floats:
        """Move each object to its nearest place in the box."""
        return np.asarray(coordinates.clip(*self.limits))

    def rules_out(self, images: Floats, coordinates: Floats) -> np.ndarray:
        """Say for each object whether its alternative position in `images` lies clearly outside the box."""
        outside = np.linalg.norm(images - self.clipped(images), axis=1)
        return np.asarray(outside > SLIGHTLY * np.linalg.norm(images - coordinates, axis=1))


@dataclass(frozen=True)
class Boxed(Fixed):
    """Fixed points, and a box for the other objects."""

    box: Box
    only_holds: ClassVar[bool] = False

    @property
    def limits(self) -> Floats:
        return self.box.limits

    @property
    def relaxed(self) -> Fixed:
        return Fixed(self.size, self.objects, self.positions)

    def parameters_of(self, coordinates: Floats) -> Floats:
        return self.box.clipped(coordinates[self.free])

    def images(self, coordinates: Floats) -> list[Floats]:
        """Return further starts: the map reflected in the limits that it passed, and any mirror image.

        Objects that were only pushed back onto a limit would be trapped there.
        """
        return [2 * self.nearest(coordinates) - coordinates, *super().images(coordinates)]

    def in_frame(self, origin: Floats | float, length: float) -> Self:
        return replace(super().in_frame(origin, length), box=self.box.scaled(origin, length))


def with_box(fixed: Fixed | None, options: Options) -> Fixed | None:
    """Add to the fixed points any box that the options give."""
    box = Box.of(options)
    return Boxed(fixed.size, fixed.objects, fixed.positions, box) if fixed and box else fixed
