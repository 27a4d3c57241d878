"""Placing new objects where their own stress is lowest, on a map that was made by minimising stress.

A new object starts where linear lateration puts it (with gaps or a weighting, at its nearest mapped object)
and at several random places. It runs downhill by lengthened Geometric steps, and keeps the best. A value that
joins a primary tie may take any disparity in that tie's range, so disparities and position are then fitted in
turns.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers, Reals
from proximap.constraints.box import Box
from proximap.constraints.sides import RESIDUALS
from proximap.kernels.visits import Visit
from proximap.objectives.robust import FINEST, TUNING, losses
from proximap.objectives.transforms import TRANSFORMS
from proximap.objectives.weighting import weights_by
from proximap.projection.fixed_map import shrinkage
from proximap.projection.misfit import median_errors
from proximap.projection.placers import SAME_OBJECT, Frame, Placed, row_distances
from proximap.projection.rivals import DISTINCT, Leads, Partners, fit_alike, symmetric_leads
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers.lbfgs import NEGLIGIBLE_STRESS
from proximap.solvers.placement import nearest_of, place

SEARCH = Visit(restarts=8, patience=3000, tolerance=1e-13)
DESCEND = SEARCH._replace(restarts=0)
ROUGH_SEARCH = SEARCH._replace(patience=100, tolerance=1e-5)
SHORT_SEARCH = ROUGH_SEARCH._replace(restarts=2)
# The robust loss has many minima, so its scale falls in steps from this share of the map's width.
FIRST_SCALE, SCALE_STEP, FINEST_SCALE = 0.25, 3, 1e-12
TIE_ROUNDS = 200  # The most rounds of fitting tied disparities and the position in turns.
TIE_TOLERANCE = 1e-4  # The rounds end once an object moves less than this share of the map's radius.

SET_ASIDE = 3  # The robust loss has set a distance aside if its error is over so many times the scale.
# Two choices of the bad distance are as good if their losses differ by less than so many squared scales.
CONTEST = 2.0
MOST_SPARE = 5  # With more distances than this beyond the dimensions, the others outvote a bad one.
# The box is at odds with an object whose typical error is over this share of its partners' radius,
STRAINED = 0.05
RELIEF = 3  # and is so many times smaller without the box.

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
    """The new objects' disparities, a row for each, in map units.

    A pair in a primary tie may take any value from `low` to `high`.
    """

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
        """Return each row's weighted sum over its known pairs."""
        return np.asarray(np.nansum(values if self.weights is None else values * self.weights, axis=1))


@dataclass(frozen=True)
class DescentPlacer:
    frame: Frame
    run: Run
    # Set if `frame` holds only landmarks. It gives a near mapped object for each new one, and its distance.
    near_copies: Callable[[Integers], tuple[Integers, Floats]] | None = None

    def __call__(self, rows: Floats, weights: Floats | None, block: Integers) -> Placed:
        fixed = self.frame.fixed
        if fixed.options.loss == "squared" or fixed.loss_scale:
            return self._placed(rows, weights, block)
        # A kernel call takes one scale, so the objects that share one are placed together.
        scales, parts = self._estimated_scales(self._disparities(rows, weights), nearest_of(rows)), []
        for scale in np.unique(scales):
            own = scales == scale
            frame = replace(self.frame, fixed=replace(fixed, loss_scale=scale * self.frame.length))
            parts.append(
                replace(self, frame=frame)(rows[own], None if weights is None else weights[own], block[own])
            )
        order = np.argsort(scales, kind="stable").argsort()
        return Placed(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))

    def _placed(self, rows: Floats, weights: Floats | None, block: Integers) -> Placed:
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
        planes = self._partners.planes(~np.isnan(rows))
        leads = self._leads_without_each(disparities, positions, planes.radii)
        is_contested = self._try_rivals(disparities, leads, positions, stresses, CONTEST)
        leads = symmetric_leads(planes, positions)
        is_mirrored = self._try_rivals(disparities, leads, positions, stresses, RESIDUALS)
        gaps = disparities.low[nearest].clip(0)
        if self.near_copies:
            found, distances = self.near_copies(block)
            nearer = distances / frame.length < gaps
            anchors[nearer], gaps[nearer] = frame.places_of(found[nearer]), distances[nearer] / frame.length
        anchors = self._box.clipped(anchors) if self._box else anchors
        self._keep_copies_near(disparities, anchors, gaps, positions, stresses)
        # A weighting gives a pair at zero an infinite weight.
        if frame.fixed.options.weighting and len(merged := np.flatnonzero(identical)):
            positions[merged] = anchors[merged]
            stresses[merged] = self._stress_at(disparities.of_rows(merged), anchors[merged])
        errors = self._errors_at(disparities, positions)
        if frame.fixed.loss_scale:  # Like the map's own, the stress that is reported stays the squared one.
            stresses = disparities.sums(np.square(errors))
        is_shut_out = self._are_shut_out(disparities, anchors, errors, planes.radii)
        doubts = is_mirrored & ~identical, is_contested & ~identical, is_shut_out
        return Placed(positions, stresses, disparities.low, errors, planes.radii, *doubts)

    def _estimated_scales(self, disparities: Disparities, nearest: Integers) -> Floats:
        """Estimate each object's scale c of the robust loss from its residuals, in map units.

        Each estimate is rounded to a step of the falling scale.

        Bad distances bend a fit at a large scale, so each goes on until its scale is below its estimate.
        """
        positions, dimensions = self.frame.coordinates[nearest], self.frame.coordinates.shape[1]
        wanted, moving, scale = np.full(len(nearest), np.inf), np.arange(len(nearest)), FIRST_SCALE
        while len(moving):
            own = disparities.of_rows(moving)
            targets = own.nearest_to(self._distances(positions[moving]))
            positions[moving] = self._place(targets, own.weights, ROUGH_SEARCH, positions[moving], scale)[0]
            middle = median_errors(self._errors_at(own, positions[moving]), dimensions)
            wanted[moving] = np.minimum(wanted[moving], np.maximum(TUNING * middle, FINEST))
            moving, scale = moving[wanted[moving] < SCALE_STEP * scale], scale / SCALE_STEP
        steps = np.round(np.log(wanted / FIRST_SCALE) / np.log(SCALE_STEP))
        return np.asarray(FIRST_SCALE * float(SCALE_STEP) ** steps)

    def _leads_without_each(self, disparities: Disparities, positions: Floats, radii: Floats) -> Leads:
        """Find the minima at which an object's worst distance fits, by leaving out each distance in turn.

        Only objects that have set one of few distances aside have any.
        """
        known, least_aside = np.isfinite(disparities.low), SET_ASIDE * self._loss_scale
        spare = known.sum(axis=1) - positions.shape[1]
        few = np.flatnonzero((spare > 0) & (spare <= MOST_SPARE) & np.isfinite(least_aside))
        errors = np.nan_to_num(np.abs(self._errors_at(disparities.of_rows(few), positions[few])))
        rows, columns = np.nonzero(known[few] & (errors > least_aside).any(axis=1, keepdims=True))
        objects, each, worst = few[rows], np.arange(len(rows)), errors.argmax(axis=1)[rows]
        own, places = disparities.of_rows(objects), positions[objects]
        if len(objects):
            targets = own.nearest_to(self._distances(places)).copy()
            targets[each, columns] = np.nan
            places = self._descend(own, self._place(targets, own.weights, SHORT_SEARCH, places, np.inf)[0])[0]
        fits = np.abs(self._errors_at(own, places)[each, worst]) <= least_aside
        return Leads(objects, places, np.maximum(DISTINCT * radii[objects], least_aside)).taking(fits)

    def _try_rivals(
        self, disparities: Disparities, leads: Leads, positions: Floats, stresses: Floats, margin: float
    ) -> np.ndarray:
        """Tell for each object whether a clearly different place in the box fits about as well.

        The rivals are the leads, and the minima that they descend to. An object moves to one that fits
        better: `positions` and `stresses` are changed in place. Under the robust loss, the two losses may
        differ by `margin` times the squared scale.
        """
        (objects, starts, least), has_rival = leads, np.zeros(len(positions), bool)
        if not len(objects):
            return has_rival
        own, here, stress = disparities.of_rows(objects), positions[objects], stresses[objects]
        there, other = self._descend(own, starts)
        better = np.flatnonzero((row_distances(here, there) > least) & (other < stress * (1 - 1e-9)))
        better = better[np.argsort(other[better], kind="stable")]
        best = better[np.unique(objects[better], return_index=True)[1]]
        positions[objects[best]], stresses[objects[best]] = there[best], other[best]
        chosen, lowest = positions[objects], stresses[objects]
        rounding = NEGLIGIBLE_STRESS * own.sums(np.square(own.low))
        spare = np.isfinite(own.low).sum(axis=1) - positions.shape[1]
        # A lead counts itself too, since a shallow slope may take the descent back from a place that fits.
        for places, fits in ((here, stress), (there, other), (starts, self._stress_at(own, starts))):
            is_rival = (row_distances(places, chosen) > least) & fit_alike(
                lowest + rounding, fits + rounding, spare
            )
            # The robust loss flattens the ratio of a good and a bad fit, but its scale bounds the noise.
            is_rival &= np.abs(fits - lowest) <= margin * self._loss_scale**2
            if self._box:
                is_rival &= ~self._box.rules_out(places, chosen)
            has_rival[objects[is_rival]] = True
        return has_rival

    def _are_shut_out(
        self, disparities: Disparities, anchors: Floats, errors: Floats, radii: Floats
    ) -> np.ndarray:
        """Tell for each object whether it fits badly in the box, and far better outside it."""
        is_shut_out, fixed = np.zeros(len(errors), bool), self.frame.fixed
        if not self._box:
            return is_shut_out
        inside = median_errors(errors, anchors.shape[1])
        if len(strained := np.flatnonzero(inside > STRAINED * radii)):
            unbounded = replace(fixed, options=replace(fixed.options, box_min=(), box_max=()))
            placer, own = (
                replace(self, frame=replace(self.frame, fixed=unbounded)),
                disparities.of_rows(strained),
            )
            places = placer._search(own, anchors[strained])[0]
            outside = median_errors(self._errors_at(own, places), anchors.shape[1])
            is_shut_out[strained] = inside[strained] > RELIEF * outside
        return is_shut_out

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
        stretch = 1.0 if fixed.loss_scale else 1 / shrinkage(fixed.normalized_stress)
        return Disparities(scaled, scaled if high is low else high / length, weights, stretch)

    def _search(self, disparities: Disparities, anchors: Floats) -> tuple[Floats, Floats]:
        """Return each object's best position from several starts, and its stress.

        `anchors` are the positions of the nearest mapped objects.
        """
        targets = (
            disparities.nearest_to(self._distances(anchors)) if disparities.has_ties else disparities.low
        )
        starts = anchors if self.frame.fixed.options.weighting else self._laterate(targets, anchors)
        scale = FIRST_SCALE
        while scale > self._loss_scale:
            starts = self._place(targets, disparities.weights, ROUGH_SEARCH, starts, scale)[0]
            scale /= SCALE_STEP
        positions, stresses = self._place(targets, disparities.weights, SEARCH, starts)
        return self._descend(disparities, positions) if disparities.has_ties else (positions, stresses)

    def _laterate(self, targets: Floats, otherwise: Floats) -> Floats:
        """Return starts by least-squares trilateration, or the row of `otherwise` for a row with gaps.

        Trilateration finds a remote object's direction, which descent finds slowly.
        """
        centre, squares, inverse = self._lateration
        halves = (squares - targets**2) / 2
        offsets = np.einsum("ij,kj->ik", halves - halves.mean(axis=1, keepdims=True), inverse)
        return np.where(np.isnan(offsets), otherwise, centre + np.clip(offsets, -1e130, 1e130))

    def _descend(self, disparities: Disparities, starts: Floats) -> tuple[Floats, Floats]:
        """Return the local minimum from each start, and its stress.

        Tied pairs' disparities and the position are fitted in turns.
        """
        if not disparities.has_ties:
            return self._place(disparities.low, disparities.weights, DESCEND, starts)
        positions, moving = starts.copy(), np.arange(len(starts))
        for _ in range(TIE_ROUNDS):
            own, before = disparities.of_rows(moving), positions[moving]
            targets = own.nearest_to(self._distances(before))
            positions[moving] = self._place(targets, own.weights, DESCEND, before)[0]
            moving = moving[row_distances(positions[moving], before) > TIE_TOLERANCE * self.frame.radius]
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
        reach = 2 * gaps + NEAR * self.frame.radius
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
        kept = stress <= STRESS_RATIO * lowest + weight_sums * (NEAR * self.frame.radius) ** 2
        kept &= ~(drifted & steep & self.frame.fixed.at_minimum)
        positions[strays[kept]], stresses[strays[kept]] = settled[kept], stress[kept]

    def _place(
        self, targets: Floats, weights: Floats | None, plan: Visit, starts: Floats, scale: float | None = None
    ) -> tuple[Floats, Floats]:
        """Return positions and stresses for `targets`, under the map's loss unless `scale` is given."""
        limits = self._box.limits if self._box else None
        return place(
            targets, weights, self._references, plan, self.run, starts, scale or self._loss_scale, limits
        )

    def _distances(self, positions: Floats) -> Floats:
        return np.asarray(scipy.spatial.distance.cdist(positions, self.frame.coordinates))

    def _stress_at(self, disparities: Disparities, positions: Floats) -> Floats:
        return disparities.sums(losses(self._errors_at(disparities, positions), self._loss_scale))

    def _errors_at(self, disparities: Disparities, positions: Floats) -> Floats:
        distances = self._distances(positions)
        return distances - disparities.nearest_to(distances)

    @cached_property
    def _loss_scale(self) -> float:
        """The scale c of the robust loss, in map units.

        It is infinite for the squared loss, and for a scale so large as to equal that.
        """
        scale = (self.frame.fixed.loss_scale or np.inf) / self.frame.length
        return max(scale, FINEST_SCALE) if scale < 1 / FINEST_SCALE else np.inf

    @cached_property
    def _box(self) -> Box | None:
        box = Box.of(self.frame.fixed.options)
        return box and box.scaled(self.frame.origin, self.frame.length)

    @cached_property
    def _partners(self) -> Partners:
        return Partners(self.frame.coordinates)

    @cached_property
    def _references(self) -> Reals:
        return by_axis(self.frame.coordinates)

    @cached_property
    def _lateration(self) -> tuple[Floats, Floats, Floats]:
        centred = self.frame.coordinates - (centre := self.frame.coordinates.mean(axis=0))
        return centre, np.square(centred).sum(axis=1), np.linalg.pinv(centred, rtol=1e-6)
