"""Unfolding with a transform for each rater, under the penalty of Busing, Groenen and Heiser (2005).

Each rater adds its normalized stress, and κ / ν², where ν is its disparities' coefficient of variation.
Without that penalty, a map that puts every object equally far from a rater would fit perfectly. A rater whom
no place suits still gains from such a map, at the centre of a ring of objects or far from them all. So two
more penalties keep its distances varied, and keep it among the objects. All three fade as the fit improves.

κ is set so that the map is a stationary point of the paper's product, (mean σ²)^λ · mean(1 + REFERENCE/ν²),
where σ² is a rater's normalized stress. The Stress-1 that is reported has no penalty.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.raters import Ratings, fit_raters
from proximap.kernels.transforms import BY_TIES, INTERVAL, Fit, room_for_pools
from proximap.objectives.base import Scored
from proximap.options import ModelOptions
from proximap.pairs.base import PairSample, PairSet, Sums
from proximap.pairs.listed import in_best_form
from proximap.pairs.preferences import Preferences
from proximap.runtime.layout import apart_empty, by_object
from proximap.runtime.run import Run, blocks

PAIRS_PER_PART = 50_000
REFERENCE = 0.25  # The squared variation of ranks, against which the disparities' is measured.
BALANCE = 0.5  # The paper's λ.
EVENNESS = 5.0  # Times κ: what a rater adds whose distances are all equal.
RESTRAINT = 0.1  # A rater r times the objects' radius from their centre adds this × κ·(r² − 1)², if r > 1.


class Fitted(NamedTuple):
    """A map's score. The arrays are by rater, by point (objects first) and by pair."""

    losses: Floats  # Penalised stress, times the rater's importance.
    stresses: Floats
    variations: Floats
    gradient: Floats
    distances: Floats
    disparities: Floats  # The least-squares ones, without the penalty.


@dataclass(frozen=True)
class ByRater:
    """The stress of preferences, with a transform for each rater.

    Every rater must have given at least two different values.
    """

    preferences: Preferences
    options: ModelOptions

    @cached_property
    def importance(self) -> Floats:
        """Each rater's sum of weights, as a share of all."""
        sums = self.preferences.pairs.weight_sums[self.preferences.objects :]
        return np.asarray(sums / sums.sum())

    @cached_property
    def _ratings(self) -> Ratings:
        preferences, pairs = self.preferences, self.preferences.pairs
        ends, levels = np.cumsum(preferences.levels), preferences.levels
        runs = np.flatnonzero(preferences.is_new_value) - preferences.starts[:-1].repeat(levels)
        ties, none = np.insert(runs, ends, preferences.counts), np.empty(0)
        kind = BY_TIES[self.options.ties]
        kind = INTERVAL if self.options.transform == "interval" else kind
        weights = pairs.weigh(np.ones(pairs.known))
        fit = Fit(kind, pairs.scaled, weights, none, none, ties, none, np.empty(0, np.int64))
        return Ratings(preferences.starts, pairs.second, fit, np.append(0, np.cumsum(levels + 1)))

    def fit(self, coordinates: Floats, penalty: float, run: Run) -> Fitted:
        """Fit each rater's transform to a map, and return the losses and their gradient.

        `coordinates` have a row for each object, and then for each rater.
        """
        ratings, count, objects = self._ratings, self.preferences.raters, self.preferences.objects
        distances, disparities = np.empty((2, len(ratings.objects)))
        scores, gradient = self.importance[:, None].repeat(4, axis=1), np.zeros_like(coordinates)

        def fit_part(part: tuple[int, int]) -> Floats:
            pools, spans = room_for_pools(objects, objects)
            fit = ratings.fit._replace(distances=distances, disparities=disparities, pools=pools, spans=spans)
            own, maps = np.zeros_like(coordinates[:objects]), (coordinates[:objects], coordinates[objects:])
            room = apart_empty((objects,)), scores, own, gradient[objects:]
            fit_raters(ratings._replace(fit=fit), *part, *maps, penalty, EVENNESS * penalty, *room)
            return own

        gradient[:objects] = sum(run.map(fit_part, blocks(count, len(distances) / count, PAIRS_PER_PART)))
        importance, stresses, variations, evenness = scores.T
        losses = importance * (stresses + penalty / variations**2 + evenness)
        return Fitted(losses, stresses, variations, gradient, distances, disparities)

    @property
    def length(self) -> float:
        return self.preferences.pairs.length

    @property
    def stress_unit(self) -> float:
        return self.preferences.pairs.stress_unit

    @property
    def sampled_pairs(self) -> None:
        return None

    def size_of(self, coordinates: Floats, run: Run) -> float:
        """Return the factor that gives a map the size of the data."""
        return self._in_data_size(*self.fit(coordinates, 0.0, run)[-2:])[0]

    def _in_data_size(self, distances: Floats, fitted: Floats) -> tuple[float, Floats, Floats]:
        """Scale the disparities to Σw·δ², and the distances to suit them.

        Return the factor on the distances, the distances and the disparities.
        """
        pairs = self.preferences.pairs
        squares, total = (float(pairs.weigh(each) @ each) for each in (fitted, distances))
        if not squares:
            return 1.0, distances, pairs.scaled
        size = float(np.sqrt(pairs.norm * squares) / total)
        return size, distances * size, fitted * np.sqrt(pairs.norm / squares)

    def measure(self, points: Floats, run: Run) -> Sums:
        """Sum the errors with each rater's distances brought to one scale.

        Stress-1 is then the root mean square of the raters' own.
        On the map's own scale, remote raters would count most, and their distances say least.
        """
        preferences, pairs = self.preferences, self.preferences.pairs
        *_, distances, disparities = self.fit(by_object(points, pairs.size), 0.0, run)
        squares = preferences.by_rater(pairs.weigh(distances**2))
        scales = np.sqrt(self.importance / np.where(squares, squares, np.inf)).repeat(preferences.counts)
        return pairs.sums_of(*self._in_data_size(distances * scales, disparities * scales)[1:])

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        pairs = self.preferences.pairs
        size, _, disparities = self._in_data_size(*self.fit(by_object(points, pairs.size), 0.0, run)[-2:])
        return pairs.sample_with(disparities * (self.length / size), count)


@dataclass(frozen=True)
class PenalisedByRater:
    """The objective of unfolding: a weighted sum of `ByRater` fits, each under the same penalty κ."""

    parts: tuple[tuple[float, ByRater], ...]
    penalty: float

    @property
    def preferences(self) -> Preferences:
        return self.parts[0][1].preferences

    def evaluate(self, coordinates: Floats, run: Run) -> tuple[Floats, Floats]:
        """Return each rater's loss, and the gradient of their sum."""
        fits = [(share, part.fit(coordinates, self.penalty, run)) for share, part in self.parts]
        losses, gradient = self._restraint(coordinates)
        for share, fit in fits:
            losses += share * fit.losses
            gradient += share * fit.gradient
        return losses, gradient

    def _restraint(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """Return each rater's penalty for lying beyond the objects, and the gradient of their sum."""
        count, factors = self.preferences.objects, RESTRAINT * self.penalty * self.parts[0][1].importance
        gradient = coordinates - coordinates[:count].mean(axis=0)
        squares = np.einsum("ij,ij->i", gradient, gradient)
        radius_squared = squares[:count].mean() + 1e-300
        ratios = squares[count:] / radius_squared
        excess = np.maximum(ratios - 1, 0)
        slopes = 4 * factors * excess / radius_squared
        gradient[count:] *= slopes[:, None]
        gradient[:count] *= -(slopes @ ratios) / count
        gradient[:count] -= gradient[count:].sum(axis=0) / count
        return factors * excess**2, gradient

    def balanced(self, coordinates: Floats, run: Run) -> Self:
        """Return the objective whose κ gives this map the gradient of the paper's stress^λ · penalty."""
        stress = flatness = 0.0
        for share, part in self.parts:
            fit = part.fit(coordinates, self.penalty, run)
            stress += share * float(part.importance @ fit.stresses)
            flatness += share * float(part.importance @ (1 + REFERENCE / fit.variations**2))
        return replace(self, penalty=max(REFERENCE * stress / (BALANCE * flatness), 1e-12))


def scored_for(preferences: Preferences, options: ModelOptions) -> PairSet | ByRater:
    return in_best_form(preferences.pairs) if options.transform == "ratio" else ByRater(preferences, options)


def rater_stresses(preferences: Preferences, scored: Scored, points: Floats, run: Run) -> Floats:
    """Return each rater's own Stress-1: the norm of its residuals over the norm of its distances."""
    pairs, coordinates = preferences.pairs, by_object(points, preferences.pairs.size)
    if isinstance(scored, ByRater):
        *_, distances, disparities = scored.fit(coordinates, 0.0, run)
    else:
        distances = np.linalg.norm(coordinates[pairs.first] - coordinates[pairs.second], axis=1)
        disparities = pairs.scaled * (pairs.weigh(distances) @ pairs.scaled / pairs.norm)
    errors, squares = (
        preferences.by_rater(pairs.weigh(each**2)) for each in (distances - disparities, distances)
    )
    return np.sqrt(errors / np.maximum(squares, 1e-300))
