"""Whether a new object fits so much worse than the mapped ones that its position means little."""

from dataclasses import dataclass

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.objectives.weighting import POWERS
from proximap.projection.placers import Frame, Placed

# These are root mean square residuals, as shares of the typical distance among the mapped objects.
TOLERABLE = 0.15  # Noise, even where the mapped objects fit exactly.
POOREST = 0.65  # More than in a ratio map of any data. It is the limit where the map's own fit is not known.
IMPOSSIBLE = 2.0  # More than the triangle inequality allows, whatever the map's fit.

FAR_WORSE = 2.0  # Times the residual of the worst mapped objects.
FEW = 4  # A map of so many objects gets twice the margin: it is fitted to them, and they show few extremes.
ALIKE = 1e-6  # Dissimilarities within this share of each other differ only by rounding.


@dataclass(frozen=True)
class Standard:
    """The standard of fit that a map sets for new objects."""

    frame: Frame

    def are_far(self, placed: Placed, weights: Floats | None, known: Integers) -> np.ndarray:
        """Say for each of a block of new objects whether it fits too badly for its position to mean much.

        `known` counts each object's distances.
        """
        fixed = self.frame.fixed
        nearest, farthest = (extreme.reduce(placed.disparities, axis=1) for extreme in (np.fmin, np.fmax))
        residual = self._residuals(placed.errors, weights, known)
        spread = np.sqrt(2) * placed.radii  # The root mean square distance among its partners.
        tolerable = TOLERABLE * spread
        # Distances in too large a unit are shorter than their own errors.
        is_far = residual > farthest
        typical = fixed.fit.typical / self.frame.length if fixed.fit else spread
        if fixed.fit:
            weighted = self._weighted(placed, weights, typical) if fixed.options.weighting else residual
            # An ordinary object may fit a little worse than all mapped ones, but it is near some of them.
            expected = (
                np.where(nearest > typical, 1, FAR_WORSE)
                * fixed.fit.worst
                * (1 + FEW / len(fixed.coordinates))
            )
            is_far |= weighted > np.maximum(expected, TOLERABLE) * typical
        if fixed.options.method != "classical":  # Its distances leave out all other axes.
            is_far |= residual > (IMPOSSIBLE if fixed.fit else POOREST) * typical
        is_far &= residual > tolerable
        # One that shares nothing with any mapped object is equally far from all, which a map of poor fit or
        # of ties hides in its stress.
        if len(blank := np.flatnonzero((nearest > placed.radii) & (farthest - nearest <= ALIKE * farthest))):
            is_far[blank] |= self._unevenness(placed, blank) > tolerable[blank]
        return np.asarray(is_far & (known > 1))

    def _residuals(self, errors: Floats, weights: Floats | None, known: Integers) -> Floats:
        """Return each object's root mean square error, or under the robust loss its median absolute error."""
        if self.frame.fixed.options.loss == "robust":
            return median_errors(errors, self.frame.coordinates.shape[1])
        errors = np.where(np.isnan(errors), 0, errors) if known.min() < errors.shape[1] else errors
        if weights is None:
            return np.asarray(np.sqrt(np.einsum("ij,ij->i", errors, errors) / known))
        return np.asarray(np.sqrt(np.einsum("ij,ij,ij->i", weights, errors, errors) / weights.sum(axis=1)))

    def _weighted(self, placed: Placed, weights: Floats | None, typical: Floats | float) -> Floats:
        """Return the residuals under the map's `weighting`, as if each pair were of typical length."""
        lengths = np.where(placed.disparities > 0, placed.disparities, np.inf)
        errors = placed.errors * (typical / lengths) ** (POWERS[self.frame.fixed.options.weighting] / 2)
        return self._residuals(errors, weights, np.count_nonzero(~np.isnan(errors), axis=1))

    def _unevenness(self, placed: Placed, rows: Integers) -> Floats:
        """Return the standard deviation of the map distances of each new object in `rows`."""
        distances = scipy.spatial.distance.cdist(placed.positions[rows], self.frame.coordinates)
        return np.asarray(distances.std(axis=1, where=~np.isnan(placed.errors[rows])))


def median_errors(errors: Floats, dimensions: int) -> Floats:
    """Return each row's median absolute error, without as many of the smallest as a position fits exactly."""
    ordered, known = np.sort(np.abs(errors), axis=1), np.count_nonzero(~np.isnan(errors), axis=1)
    return np.asarray(ordered[np.arange(len(errors)), np.minimum((known + dimensions - 1) // 2, known - 1)])
