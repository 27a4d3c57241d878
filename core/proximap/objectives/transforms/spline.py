"""δ̂ is a rising quadratic spline of δ that starts at 0 or more (Ramsay, 1988), as R smacof's `mspline`.

Such a spline is a constant plus four I-splines, all with coefficients of 0 or more.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.kernels.edges import EdgeWork
from proximap.kernels.splines import FUNCTIONS, find_coefficients
from proximap.kernels.transforms import SPLINE
from proximap.objectives.curves import subset_inverses
from proximap.objectives.transformed import Transformed
from proximap.results import FittedTransform
from proximap.runtime.run import blocks

CHORDS = 128  # A result's curve has so many straight pieces between two knots.


class Spline(Transformed):
    needs_order = False
    parameters = FUNCTIONS

    @property
    def kind(self) -> int:
        return SPLINE

    def work(self, points: Reals) -> EdgeWork:
        work, room = super().work(points), np.empty((3, FUNCTIONS))
        return work._replace(fit=work.fit._replace(pools=room, basis=self._basis, inverses=self._inverses))

    def basis_at(self, values: Floats) -> Floats:
        return basis_at(values, self._knots)

    def curve(self, disparities: Floats) -> FittedTransform:
        knots = self._knots
        values = np.unique(
            np.concatenate([knots, *(np.linspace(*ends, CHORDS + 1) for ends in pairwise(knots))])
        )
        trial, coefficients = np.zeros((2, FUNCTIONS))
        find_coefficients(self._inverses, self.pairs.weigh(disparities) @ self._basis, trial, coefficients)
        levels = coefficients @ basis_at(values, knots)
        return FittedTransform(values, np.maximum.accumulate(levels))  # Rounding must not make it fall.

    @cached_property
    def _knots(self) -> Floats:
        """The knots: evenly spaced quantiles of the distinct values. Knots that coincide count once."""
        shares = np.linspace(0, 1, FUNCTIONS - 1)
        return np.unique(np.quantile(np.unique(self.pairs.values), shares, method="weibull"))

    @cached_property
    def _basis(self) -> Floats:
        """The values of the basis functions, with a row for each pair."""
        basis = np.empty((self.known, FUNCTIONS))
        for some in (slice(*block) for block in blocks(self.known, FUNCTIONS, 1e5)):
            basis[some] = basis_at(self.pairs.values[some], self._knots).T
        return basis

    @cached_property
    def _inverses(self) -> Floats:
        return subset_inverses(self.pairs.weigh(self._basis.T) @ self._basis)


def basis_at(values: Floats, knots: Floats) -> Floats:
    """Return a row of ones, then for each knot the integral of the hat function that peaks there."""
    basis = np.zeros((FUNCTIONS, len(values)))
    basis[0] = 1
    for row, (low, high) in enumerate(pairwise(knots), 1):
        share = (high - low) / (knots[-1] - knots[0])
        covered = (values.clip(low, high) - low) * (share / (high - low))
        basis[row + 1] = np.square(covered) / (2 * share)
        basis[row] += covered - basis[row + 1]
    return basis


TRANSFORM = Spline
