"""Placing new objects on a map of `keep_neighbours`, where their nearest mapped objects are densest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.objectives.neighbourhoods import CANDIDATES, gaussian_shares
from proximap.pairs.nearest import Nearest
from proximap.projection.descent import DescentPlacer
from proximap.projection.placers import Placed
from proximap.solvers.neighbours import magnification_of

NEAREST = 5  # The perplexity, unless the map's is lower. A wider one would place objects between groups.
STARTS, STEPS = 4, 25


@dataclass(frozen=True)
class NeighbourPlacer(DescentPlacer):
    """A placer that minimises t-SNE's attraction Σp·log(1 + d²), starting at an object's nearest few."""

    def __call__(self, rows: Floats, weights: Floats | None, block: Integers) -> Placed:
        perplexity = min(self.frame.fixed.options.keep_neighbours or 1, NEAREST)
        partners, distances = Nearest.in_rows(rows, min(CANDIDATES * perplexity, rows.shape[1])).in_order()
        shares = gaussian_shares(distances, perplexity).astype(np.float64)
        if weights is not None:
            shares *= np.take_along_axis(weights, partners, axis=1)
        places = self.frame.coordinates[partners]
        positions = np.where(distances[:, :1] == 0, places[:, 0], self._densest(places, shares))
        positions = self._box.clipped(positions) if self._box else positions
        disparities = self._disparities(rows, weights)
        errors, radii = self._errors_at(disparities, positions), np.full(len(rows), self.frame.radius)
        never = np.zeros(len(rows), bool)
        return Placed(
            positions, disparities.sums(errors**2), disparities.low, errors, radii, never, never, never
        )

    def _densest(self, places: Floats, shares: Floats) -> Floats:
        """Return each object's best position, from its partners' places, nearest first."""
        positions = places[:, :STARTS]
        for _ in range(STEPS):
            spreads = 1 + np.square(self._magnification * (positions[:, :, None] - places[:, None])).sum(
                axis=3
            )
            pulls = shares[:, None] / spreads
            positions = pulls @ places / pulls.sum(axis=2, keepdims=True)
        best = np.vecdot(shares[:, None], np.log(spreads)).argmin(axis=1)
        return np.asarray(positions[np.arange(len(places)), best])

    @cached_property
    def _magnification(self) -> float:
        return magnification_of(self.frame.coordinates)
