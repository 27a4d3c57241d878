"""Placing new objects where their own stress is lowest, on a map that was made by minimising stress."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.visits import Visit
from proximap.objectives.robust import losses
from proximap.objectives.transforms import TRANSFORMS
from proximap.objectives.weighting import weights_by
from proximap.projection.placers import SAME_OBJECT, Frame, row_distances
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers.placement import place

SEARCH = Visit(restarts=8, patience=3000, tolerance=1e-13)
DESCEND = SEARCH._replace(restarts=0)
ROUGH_SEARCH = SEARCH._replace(patience=100, tolerance=1e-5)
# The robust loss has many minima, so its scale falls in steps from this share of the map's width.
FIRST_SCALE, SCALE_STEP, FINEST_SCALE = 0.25, 3, 1e-12
TIE_ROUNDS = 200  # The most rounds of fitting tied disparities and the position in turns.
TIE_TOLERANCE = 1e-4  # The rounds end once an object moves less than this share of the map's radius.

# A new object is a copy of a mapped one if their disparity is below this share of its mean disparity.
COPY_DISPARITY = 0.05
# A copy is near its original within twice their disparity, plus this share of the map's radius.
NEAR = 0.02
# A copy stays near its original unless its stress there is over this many times its lowest.
STRESS_RATIO = 2.0
# Moving an exactly fitted object by r raises its stress by about Σw·r² / dimensions. A descent that gains
# over this share of that amount started on a steep slope.
STEEP = 0.25


class Disparities(NamedTuple):
    """A row for each new object, in map units. A pair in a primary tie may take any from `low` to `high`."""

    low: Floats
    high: Floats
    weights: Floats | None
    stretch: float  # Within its range, a disparity is this times the distance.

    @property
    def has_ties(self) -> bool:
        return self.high is not self.low

    def of_rows(self, rows: Integers) -> Self:
        low = self.low[rows]
        high = self.high[rows] if self.has_ties else low
        return self._replace(low=low, high=high, weights=None if self.weights is None else self.weights[rows])

    def nearest_to(self, distances: Floats) -> Floats:
        return np.clip(distances * self.stretch, self.low, self.high) if self.has_ties else self.low

    def sums(self, values: NDArray[Any]) -> Floats:
        """Each row's weighted sum over its known pairs."""
        return np.asarray(np.nansum(values if self.weights is None else values * self.weights, axis=1))


@dataclass(frozen=True)
class DescentPlacer:
    frame: Frame
    run: Run
    # Set if `frame` holds only landmarks. It gives a near mapped object for each new one, and its distance.
    near_copies: Callable[[slice], tuple[Integers, Floats]] | None = None

    def __call__(self, rows: Floats, weights: Floats | None, block: slice) -> tuple[Floats, Floats]:
        frame, disparities = self.frame, self._disparities(rows, weights)

        def misfit(row: int, candidates: Integers) -> Floats:
            repeated = disparities.of_rows(np.full_like(candidates, row))
            return self._stress_at(repeated, frame.coordinates[candidates])

        nearest = np.arange(len(rows)), frame.nearest(rows, misfit)
        anchors, identical = frame.coordinates[nearest[1]], rows[nearest] == 0
        if (curve := frame.fixed.fitted_transform) and not curve.dissimilarity[0]:
            # The transform may give distinct objects at δ = 0 a positive disparity. A copy needs zero.
            distinctness = np.minimum(rows[nearest] / (SAME_OBJECT * curve.dissimilarity[-1]), 1)
            disparities.low[nearest] *= distinctness
        positions, stresses = self._search(disparities, anchors)
        gaps = disparities.low[nearest].clip(0)
        if self.near_copies:
            found, distances = self.near_copies(block)
            nearer = distances / frame.length < gaps
            anchors[nearer], gaps[nearer] = frame.places_of(found[nearer]), distances[nearer] / frame.length
        self._keep_copies_near(disparities, anchors, gaps, positions, stresses)
        # A weighting gives a pair at zero an infinite weight.
        if frame.fixed.options.weighting and len(merged := np.flatnonzero(identical)):
            positions[merged] = anchors[merged]
            stresses[merged] = self._stress_at(disparities.of_rows(merged), anchors[merged])
        if frame.fixed.loss_scale:  # Like the map's own, the stress that is reported stays the squared one.
            stresses = disparities.sums(np.square(self._errors_at(disparities, positions)))
        return positions, stresses

    def _disparities(self, rows: Floats, weights: Floats | None) -> Disparities:
        fixed, length = self.frame.fixed, self.frame.length
        low, high = rows, rows
        if fixed.fitted_transform and (transform := TRANSFORMS[fixed.options.transform]):
            low, high = transform.disparity_range(fixed.fitted_transform, rows)
        if fixed.options.weighting:
            own = np.where(rows > 0, weights_by(fixed.options.weighting, rows / length), 0)
            weights = own if weights is None else own * weights
        scaled = low / length
        # The solver rescales the fitted disparities so that Σwδ̂² = Σwδ². At a minimum, this is the factor.
        # The stress of a robust map is mostly that of pairs which its fit set aside.
        stretch = 1.0 if fixed.loss_scale else 1 / (1 - min(fixed.normalized_stress, 0.9))
        return Disparities(scaled, scaled if high is low else high / length, weights, stretch)

    def _search(self, disparities: Disparities, anchors: Floats) -> tuple[Floats, Floats]:
        """The best of several starts. `anchors` are the positions of the nearest mapped objects."""
        targets = (
            disparities.nearest_to(self._distances(anchors)) if disparities.has_ties else disparities.low
        )
        starts = anchors if self.frame.fixed.options.weighting else self._laterate(targets, anchors)
        scale = FIRST_SCALE
        while scale > self._loss_scale:
            starts = place(
                targets, disparities.weights, self._references, ROUGH_SEARCH, self.run, starts, scale
            )[0]
            scale /= SCALE_STEP
        positions, stresses = self._place(targets, disparities.weights, SEARCH, starts)
        return self._descend(disparities, positions) if disparities.has_ties else (positions, stresses)

    def _laterate(self, targets: Floats, otherwise: Floats) -> Floats:
        """Least-squares trilateration. It finds a remote object's direction, which descent finds slowly."""
        centre, squares, inverse = self._lateration
        halves = (squares - targets**2) / 2
        offsets = np.einsum("ij,kj->ik", halves - halves.mean(axis=1, keepdims=True), inverse)
        return np.where(np.isnan(offsets), otherwise, centre + np.clip(offsets, -1e130, 1e130))

    def _descend(self, disparities: Disparities, starts: Floats) -> tuple[Floats, Floats]:
        """The local minimum from each start. Tied pairs' disparities and the position are fitted in turns."""
        if not disparities.has_ties:
            return self._place(disparities.low, disparities.weights, DESCEND, starts)
        positions, moving = starts.copy(), np.arange(len(starts))
        for _ in range(TIE_ROUNDS):
            own, before = disparities.of_rows(moving), positions[moving]
            targets = own.nearest_to(self._distances(before))
            positions[moving] = self._place(targets, own.weights, DESCEND, before)[0]
            moving = moving[row_distances(positions[moving], before) > TIE_TOLERANCE * self._radius]
            if not len(moving):
                break
        return positions, self._stress_at(disparities, positions)

    def _keep_copies_near(
        self, disparities: Disparities, anchors: Floats, gaps: Floats, positions: Floats, stresses: Floats
    ) -> None:
        """Move each copy of a mapped object back near its original, if it fits about as well there.

        On a map of many-dimensional data an object has several minima of nearly one stress, and the
        solver need not have left the original in the lowest. `gaps` are the disparities to the nearest
        mapped objects, which lie at `anchors`. `positions` and `stresses` are changed in place.
        """
        reach = 2 * gaps + NEAR * self._radius
        strays = np.flatnonzero(row_distances(positions, anchors) > reach)
        strays = strays[gaps[strays] <= COPY_DISPARITY * np.nanmean(disparities.low[strays], axis=1)]
        if not len(strays):
            return
        own, anchors, lowest = disparities.of_rows(strays), anchors[strays], stresses[strays]
        settled, stress = self._descend(own, anchors)
        # If the original is not quite at a minimum, descent leads away from it, so its own position is tried.
        drifts, at_anchor = row_distances(settled, anchors), self._stress_at(own, anchors)
        drifted, weight_sums = drifts > reach[strays], own.sums(np.isfinite(own.low))
        # A converged map has no steep slopes, so a steep one means a wrong value, not a copy.
        steep = at_anchor - stress > STEEP * weight_sums * drifts**2 / anchors.shape[1]
        settled[drifted], stress[drifted] = anchors[drifted], at_anchor[drifted]
        kept = stress <= STRESS_RATIO * lowest + weight_sums * (NEAR * self._radius) ** 2
        kept &= ~(drifted & steep & self.frame.fixed.at_minimum)
        positions[strays[kept]], stresses[strays[kept]] = settled[kept], stress[kept]

    def _place(
        self, targets: Floats, weights: Floats | None, plan: Visit, starts: Floats
    ) -> tuple[Floats, Floats]:
        return place(targets, weights, self._references, plan, self.run, starts, self._loss_scale)

    def _distances(self, positions: Floats) -> Floats:
        return np.asarray(scipy.spatial.distance.cdist(positions, self.frame.coordinates))

    def _stress_at(self, disparities: Disparities, positions: Floats) -> Floats:
        return disparities.sums(losses(self._errors_at(disparities, positions), self._loss_scale))

    def _errors_at(self, disparities: Disparities, positions: Floats) -> Floats:
        distances = self._distances(positions)
        return distances - disparities.nearest_to(distances)

    @cached_property
    def _loss_scale(self) -> float:
        """In map units. It is infinite for the squared loss, and for a scale so large as to equal that."""
        scale = (self.frame.fixed.loss_scale or np.inf) / self.frame.length
        return max(scale, FINEST_SCALE) if scale < 1 / FINEST_SCALE else np.inf

    @cached_property
    def _references(self) -> Reals:
        return by_axis(self.frame.coordinates)

    @cached_property
    def _lateration(self) -> tuple[Floats, Floats, Floats]:
        centred = self.frame.coordinates - (centre := self.frame.coordinates.mean(axis=0))
        return centre, np.square(centred).sum(axis=1), np.linalg.pinv(centred, rtol=1e-6)

    @cached_property
    def _radius(self) -> float:
        """The root mean square distance from the centroid."""
        return float(np.sqrt(self.frame.coordinates.var(axis=0).sum()))
