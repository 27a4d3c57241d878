"""Turning one map to match another (Schönemann and Carroll, 1970), and testing the match (Jackson, 1995)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.runtime.run import Run
from proximap.statistics.permuting import Permutations, p_value
from proximap.statistics.regression import standardized


@dataclass(frozen=True)
class ProcrustesFit:
    """A similarity transform of a map X: scale · X · rotation + translation."""

    rotation: Floats
    scale: float
    translation: Floats

    @classmethod
    def onto(cls, target: Floats, source: Floats, *, scaling: bool, reflection: bool = True) -> Self:
        """Return the transform that takes `source` nearest to `target`, by least squares."""
        (moving, moving_size), (fixed, fixed_size) = _about_centre(source), _about_centre(target)
        left, agreements, right = np.linalg.svd(moving.T @ fixed)
        # Where both fit as well, do not mirror.
        if np.linalg.det(left @ right) < 0 and (not reflection or agreements[-1] <= 1e-12 * agreements[0]):
            left[:, -1], agreements[-1] = -left[:, -1], -agreements[-1]
        rotation, scale = left @ right, 1.0
        if scaling and moving.any():
            scale = max(float(agreements.sum() / np.vdot(moving, moving)), 0.0) * fixed_size / moving_size
        # A caller whose maps may differ so much in size checks `scale`.
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(rotation, scale, target.mean(axis=0) - scale * source.mean(axis=0) @ rotation)

    def __call__(self, points: Floats) -> Floats:
        return self.scale * points @ self.rotation + self.translation


def protest(
    first: Floats, second: Floats, permutations: Permutations, run: Run
) -> tuple[float | None, float | None]:
    """Return the symmetric Procrustes correlation and its p, as in vegan. A map of one dot has neither."""
    fixed, moving = standardized(first, None).T, standardized(second, None)
    if not (fixed.any() and moving.any()):
        return None, None

    def correlations(orders: Integers) -> Floats:
        products = [fixed @ moving.take(order, axis=0) for order in orders]
        return np.asarray(np.linalg.svdvals(np.array(products)).sum(axis=1))

    found = permutations.apply(correlations, run)
    return min(float(found[0]), 1.0), p_value(found)


def _about_centre(points: Floats) -> tuple[Floats, float]:
    """Return the points centred and scaled to a largest coordinate of 1, and the size that they had."""
    moved = points - points[0]
    moved -= moved.mean(axis=0)
    size = float(np.abs(moved).max()) or 1.0
    return moved / size, size
