"""The regions that hold a given share of normal distributions in the plane."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from proximap.arrays import Floats
from proximap_service.plots.canvas import Canvas


@dataclass(frozen=True)
class Ellipses:
    centres: Floats
    stretches: Floats  # For each, the matrix that turns the unit circle into it.

    @classmethod
    def of(cls, centres: Floats, covariances: Floats, level: float) -> Self:
        """Build the ellipses that hold the share `level` of normal distributions with these parameters.

        The squared Mahalanobis radius is the quantile of χ² with two degrees of freedom.
        """
        variances, axes = np.linalg.eigh(covariances)
        return cls(centres, axes * np.sqrt(-2 * np.log1p(-level) * variances.clip(0))[:, None])

    @property
    def extent(self) -> Floats:
        half_widths = np.linalg.norm(self.stretches, axis=2)
        return np.concatenate([self.centres - half_widths, self.centres + half_widths])

    def outlines(self, count: int) -> Floats:
        """Return `count` points around each ellipse, the last of which is the first again."""
        angles = np.linspace(0, 2 * np.pi, count)
        return self._mapped(np.column_stack([np.cos(angles), np.sin(angles)]))

    def draw(self, canvas: Canvas, **style: Any) -> None:
        circle = Path.unit_circle()
        paths = [Path(knots, circle.codes) for knots in self._mapped(np.asarray(circle.vertices))]
        canvas.axes.add_collection(PathCollection(paths, **style), autolim=False)

    def _mapped(self, points: Floats) -> Floats:
        return self.centres[:, None] + points @ self.stretches.mT
