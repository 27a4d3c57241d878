"""Placing new objects on a map with constraint=sphere."""

from dataclasses import dataclass

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.sphere import polar
from proximap.kernels.visits import Visit
from proximap.objectives.robust import losses, trust_in
from proximap.projection.descent import DescentPlacer
from proximap.projection.placers import row_distances
from proximap.solvers.placement import nearest_of

MOST_STEPS, SETTLED = 500, 1e-9  # An object has settled once its step is below this share of the map's width.


@dataclass(frozen=True)
class SpherePlacer(DescentPlacer):
    """A placer that keeps new objects on the map's sphere, by projecting each Geometric step onto it.

    A Geometric step goes to the minimum of a round paraboloid that majorises an object's stress. So the
    sphere's nearest point to that minimum is the lowest on the sphere, and such steps never raise stress.
    """

    def _place(
        self, targets: Floats, weights: Floats | None, plan: Visit, starts: Floats, scale: float | None = None
    ) -> tuple[Floats, Floats]:
        scale = scale or self._loss_scale
        full = np.where(np.isnan(targets), 0, 1 if weights is None else weights)
        tried = [starts]
        if plan.restarts:  # The best free place, and that of the nearest mapped object.
            tried += [
                super()._place(targets, weights, plan, starts, scale)[0],
                self.frame.coordinates[nearest_of(targets)],
            ]
        wanted = np.nan_to_num(targets)
        places = np.array([self._settled(wanted, full, each, scale) for each in tried])
        stresses = np.array(
            [np.vecdot(full, losses(self._distances(each) - wanted, scale)) for each in places]
        )
        best = stresses.argmin(axis=0), np.arange(len(targets))
        return places[best], stresses[best]

    def _settled(self, wanted: Floats, weights: Floats, starts: Floats, scale: float) -> Floats:
        """Take Geometric steps on the sphere until each object rests."""
        mapped, positions, moving = self.frame.coordinates, self._onto(starts), np.arange(len(starts))
        for _ in range(MOST_STEPS):
            distances = self._distances(before := positions[moving])
            own = weights[moving] * trust_in(distances - wanted[moving], scale)
            reaches = own * wanted[moving] / np.where(distances, distances, np.inf)
            proposals = np.einsum("ij,jk->ik", own - reaches, mapped) + reaches.sum(axis=1)[:, None] * before
            positions[moving] = self._onto(proposals / own.sum(axis=1)[:, None].clip(1e-300))
            if not len(moving := moving[row_distances(positions[moving], before) > SETTLED]):
                break
        return positions

    def _onto(self, positions: Floats) -> Floats:
        centre = -self.frame.origin / self.frame.length
        return np.asarray(centre + polar(positions - centre)[0] * np.linalg.norm(centre))
