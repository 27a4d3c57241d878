"""Placing new objects where their own stress is lowest, on a map that was made by minimising stress."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.visits import Visit
from proximap.objectives.transforms import TRANSFORMS
from proximap.objectives.weighting import weights_by
from proximap.projection.lookalikes import Lookalikes
from proximap.projection.placers import SAME_OBJECT, Frame, apart
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers.placement import place

SEARCH = Visit(restarts=8, patience=3000, tolerance=1e-13)
SETTLE = SEARCH._replace(restarts=0)
TIE_ROUNDS, TIE_TOLERANCE = 200, 1e-4  # The latter is a move, over the map's radius.

TWIN = 0.05  # A mapped object is a new one's twin if their disparity is below this share of its mean one.
BESIDE = 0.02  # Of the map's radius: a place this near a twin's, beyond their own disparity, is beside it.
OTHER_MINIMUM = 2.0  # The most stress of a place beside a twin, over the lowest of all.
GENTLE = 0.25  # Of the rise in stress that a move causes where partners on all sides fit exactly.


class Wanted(NamedTuple):
    """Rows of disparities, in map units. A pair in a primary tie may have any from `low` to `high`."""

    low: Floats
    high: Floats
    weights: Floats | None
    stretch: float  # Within its range, a disparity is this times the distance.

    def taking(self, rows: Integers) -> Self:
        low = self.low[rows]
        high = low if self.high is self.low else self.high[rows]
        return self._replace(low=low, high=high, weights=None if self.weights is None else self.weights[rows])

    def nearest_to(self, distances: Floats) -> Floats:
        return self.low if self.high is self.low else np.clip(distances * self.stretch, self.low, self.high)

    def sums(self, values: NDArray[Any]) -> Floats:
        """Each row's weighted sum over its known pairs."""
        return np.asarray(np.nansum(values if self.weights is None else values * self.weights, axis=1))


@dataclass(frozen=True)
class DescentPlacer:
    frame: Frame
    run: Run
    lookalikes: Lookalikes | None = None  # Where the frame holds only landmarks.

    def __call__(self, rows: Floats, weights: Floats | None, block: slice) -> tuple[Floats, Floats]:
        frame, wanted = self.frame, self._wanted(rows, weights)

        def misfit(row: int, candidates: Integers) -> Floats:
            repeated = wanted.taking(np.full_like(candidates, row))
            return self._stress_at(repeated, frame.coordinates[candidates])

        nearest = np.arange(len(rows)), frame.nearest(rows, misfit)
        dots, identical = frame.coordinates[nearest[1]], rows[nearest] == 0
        if (curve := frame.still.fitted_transform) and not curve.dissimilarity[0]:
            # The disparity of zero is that of distinct objects, and this may be the nearest one itself.
            distinctness = np.minimum(rows[nearest] / (SAME_OBJECT * curve.dissimilarity[-1]), 1)
            wanted.low[nearest] *= distinctness
        positions, stresses = self._search(wanted, dots)
        gaps = wanted.low[nearest].clip(0)
        if self.lookalikes:
            found, distances = self.lookalikes.of(block)
            nearer = distances / frame.length < gaps
            dots[nearer], gaps[nearer] = frame.places_of(found[nearer]), distances[nearer] / frame.length
        self._follow_twins(wanted, dots, gaps, positions, stresses)
        # A weighting gives a pair at zero an endless weight.
        if frame.still.options.weighting and len(merged := np.flatnonzero(identical)):
            positions[merged] = dots[merged]
            stresses[merged] = self._stress_at(wanted.taking(merged), dots[merged])
        return positions, stresses

    def _wanted(self, rows: Floats, weights: Floats | None) -> Wanted:
        still, length = self.frame.still, self.frame.length
        low, high = rows, rows
        if still.fitted_transform and (transform := TRANSFORMS[still.options.transform]):
            low, high = transform.disparity_range(still.fitted_transform, rows)
        if still.options.weighting:
            own = np.where(rows > 0, weights_by(still.options.weighting, rows / length), 0)
            weights = own if weights is None else own * weights
        scaled = low / length
        # The solver scales its fit of the distances up to Σwδ², which at a minimum is by this factor.
        stretch = 1 / (1 - min(still.normalized_stress, 0.9))
        return Wanted(scaled, scaled if high is low else high / length, weights, stretch)

    def _search(self, wanted: Wanted, dots: Floats) -> tuple[Floats, Floats]:
        """The best of several starts. `dots` are the places of the nearest mapped objects."""
        targets = wanted.low if wanted.high is wanted.low else wanted.nearest_to(self._distances(dots))
        starts = dots if self.frame.still.options.weighting else self._laterate(targets, dots)
        positions, stresses = place(targets, wanted.weights, self._references, SEARCH, self.run, starts)
        return (positions, stresses) if wanted.high is wanted.low else self._settle(wanted, positions)

    def _laterate(self, targets: Floats, otherwise: Floats) -> Floats:
        """Linear lateration finds a far-off object's bearing, along which descent would only creep."""
        centre, squares, inverse = self._lateration
        halves = (squares - targets**2) / 2
        offsets = np.einsum("ij,kj->ik", halves - halves.mean(axis=1, keepdims=True), inverse)
        return np.where(np.isnan(offsets), otherwise, centre + np.clip(offsets, -1e130, 1e130))

    def _settle(self, wanted: Wanted, starts: Floats) -> tuple[Floats, Floats]:
        """The minimum below each start. Tied pairs' disparities and the position are fitted in turns."""
        if wanted.high is wanted.low:
            return place(wanted.low, wanted.weights, self._references, SETTLE, self.run, starts)
        positions, moving = starts.copy(), np.arange(len(starts))
        for _ in range(TIE_ROUNDS):
            own, before = wanted.taking(moving), positions[moving]
            targets = own.nearest_to(self._distances(before))
            positions[moving] = place(targets, own.weights, self._references, SETTLE, self.run, before)[0]
            moving = moving[apart(positions[moving], before) > TIE_TOLERANCE * self._radius]
            if not len(moving):
                break
        return positions, self._stress_at(wanted, positions)

    def _follow_twins(
        self, wanted: Wanted, dots: Floats, gaps: Floats, positions: Floats, stresses: Floats
    ) -> None:
        """Bring a copy or near copy of a mapped object back beside it, in place, if that fits about as well.

        On a map of many-dimensional data an object has several minima of nearly one stress, and the
        solver need not have left its twin in the lowest.
        """
        beside = 2 * gaps + BESIDE * self._radius
        strays = np.flatnonzero(apart(positions, dots) > beside)
        strays = strays[gaps[strays] <= TWIN * np.nanmean(wanted.low[strays], axis=1)]
        if not len(strays):
            return
        own, dots, lowest = wanted.taking(strays), dots[strays], stresses[strays]
        settled, stress = self._settle(own, dots)
        # Where the twin itself lies on a slope, descent drifts away from it, so its very place is tried.
        drifts, at_dot = apart(settled, dots), self._stress_at(own, dots)
        drifted, weight_sums = drifts > beside[strays], own.sums(np.isfinite(own.low))
        # A solver leaves only gentle slopes. A steep one means no twin, but a value that is small by error.
        steep = at_dot - stress > GENTLE * weight_sums * drifts**2 / dots.shape[1]
        settled[drifted], stress[drifted] = dots[drifted], at_dot[drifted]
        kept = stress <= OTHER_MINIMUM * lowest + weight_sums * (BESIDE * self._radius) ** 2
        kept &= ~(drifted & steep & self.frame.still.settled)
        positions[strays[kept]], stresses[strays[kept]] = settled[kept], stress[kept]

    def _distances(self, positions: Floats) -> Floats:
        return np.asarray(cdist(positions, self.frame.coordinates))

    def _stress_at(self, wanted: Wanted, positions: Floats) -> Floats:
        distances = self._distances(positions)
        return wanted.sums(np.square(distances - wanted.nearest_to(distances)))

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
