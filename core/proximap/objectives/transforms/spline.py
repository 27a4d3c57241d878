"""δ̂ is a rising quadratic spline of δ that starts at 0 or more (Ramsay, 1988), as R smacof's `mspline`.

Such a spline is a constant plus four I-splines, all with coefficients of 0 or more.
"""

from functools import cached_property
from itertools import pairwise, product

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.transformed import Transformed
from proximap.results import FittedTransform

KNOT_QUANTILES = (0, 1 / 3, 2 / 3, 1)
CHORDS = 128  # A result's curve has so many straight pieces between two knots.


class Spline(Transformed):
    needs_order = False
    parameters = len(KNOT_QUANTILES) + 1

    def regress(self, distances: Floats) -> Floats:
        return self._coefficients(distances) @ self._basis

    def curve(self, disparities: Floats) -> FittedTransform:
        knots = self._knots
        values = np.unique(
            np.concatenate([knots, *(np.linspace(*ends, CHORDS + 1) for ends in pairwise(knots))])
        )
        levels = self._coefficients(disparities) @ basis_at(values, knots)
        return FittedTransform(values, np.maximum.accumulate(levels))  # Rounding must not make it fall.

    def _coefficients(self, targets: Floats) -> Floats:
        """Non-negative least squares: of the fits to each subset of the basis, the best that is allowed."""
        moments = self._basis @ self.pairs.weigh(targets)
        fits = self._inverses @ moments
        gains = np.where((fits >= 0).all(axis=1), fits @ moments, -np.inf)
        return np.asarray(fits[gains.argmax()])

    @cached_property
    def _knots(self) -> Floats:
        """Fewer than four, if the distinct values are."""
        return np.unique(np.quantile(np.unique(self.pairs.values), KNOT_QUANTILES, method="weibull"))

    @cached_property
    def _basis(self) -> Floats:
        return basis_at(self.pairs.values, self._knots)

    @cached_property
    def _inverses(self) -> Floats:
        """For each subset of the basis, the inverse of its normal equations, with zeros for the rest."""
        gram = self.pairs.weigh(self._basis) @ self._basis.T
        # Uneven weights can make some functions far smaller than others, which would then pass for zero.
        subsets = np.array(list(product((0, 1), repeat=len(gram)))) / np.sqrt(gram.diagonal().clip(1e-280))
        scales = subsets[:, :, None] * subsets[:, None]
        return np.asarray(np.linalg.pinv(gram * scales, rtol=1e-12, hermitian=True) * scales)


def basis_at(values: Floats, knots: Floats) -> Floats:
    """A row of ones, then for each knot the integral of the hat function that peaks there."""
    basis = np.zeros((len(knots) + 1, len(values)))
    basis[0] = 1
    for row, (low, high) in enumerate(pairwise(knots), 1):
        share = (high - low) / (knots[-1] - knots[0])
        covered = values.clip(low, high)  # It is changed in place, as there may be millions.
        covered -= low
        covered *= share / (high - low)
        rising = np.square(covered, out=basis[row + 1])
        rising /= 2 * share
        covered -= rising
        basis[row] += covered
    return basis


TRANSFORM = Spline
