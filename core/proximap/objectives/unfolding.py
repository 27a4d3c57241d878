"""Unfolding with a transform for each rater, under the penalty of Busing, Groenen and Heiser (2005).

Each rater adds its normalized stress, and κ / ν², where ν is its disparities' coefficient of variation.
Without that penalty, a map that puts every object equally far from a rater would fit perfectly.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.raters import Ratings, fit_raters
from proximap.kernels.transforms import INTERVAL, PRIMARY, SECONDARY, Fit, room_for_pools
from proximap.objectives.base import Scored
from proximap.options import ModelOptions
from proximap.pairs.base import PairSample, PairSet, Sums
from proximap.pairs.listed import in_best_form
from proximap.pairs.preferences import Preferences
from proximap.runtime.layout import by_object
from proximap.runtime.run import Run, blocks

PAIRS_PER_PART = 50_000
REFERENCE = 0.25  # The squared variation of ranks, against which the disparities' is measured.
BALANCE = 0.5  # The paper's λ.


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
    """Every rater must have given at least two different values."""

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
        kind = {"primary": PRIMARY, "secondary": SECONDARY}[self.options.ties]
        kind = INTERVAL if self.options.transform == "interval" else kind
        weights = pairs.weigh(np.ones(pairs.known))
        fit = Fit(kind, pairs.scaled, weights, none, none, ties, none, np.empty(0, np.int64))
        return Ratings(preferences.starts, pairs.second, fit, np.append(0, np.cumsum(levels + 1)))

    def fit(self, coordinates: Floats, penalty: float, run: Run) -> Fitted:
        """`coordinates` have a row for each object, and then for each rater."""
        ratings, count, objects = self._ratings, self.preferences.raters, self.preferences.objects
        distances, disparities = np.empty((2, len(ratings.objects)))
        scores, gradient = self.importance[:, None].repeat(3, axis=1), np.zeros_like(coordinates)

        def fit_part(part: tuple[int, int]) -> Floats:
            pools, spans = room_for_pools(objects, objects)
            fit = ratings.fit._replace(distances=distances, disparities=disparities, pools=pools, spans=spans)
            own, maps = np.zeros_like(coordinates[:objects]), (coordinates[:objects], coordinates[objects:])
            room = np.empty(objects), scores, own, gradient[objects:]
            fit_raters(ratings._replace(fit=fit), *part, *maps, penalty, *room)
            return own

        gradient[:objects] = sum(run.map(fit_part, blocks(count, len(distances) / count, PAIRS_PER_PART)))
        importance, stresses, variations = scores.T
        losses = importance * (stresses + penalty / variations**2)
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

    def sized(self, coordinates: Floats, run: Run) -> tuple[float, Floats, Floats]:
        """The factor that gives a map the size of the data; and its own distances and disparities."""
        pairs, (*_, distances, disparities) = self.preferences.pairs, self.fit(coordinates, 0.0, run)
        squares, total = (float(pairs.weigh(each) @ each) for each in (disparities, distances))
        if not squares:
            return 1.0, distances, pairs.scaled
        return float(np.sqrt(pairs.norm * squares) / total), distances, disparities * (total / squares)

    def measure(self, points: Floats, run: Run) -> Sums:
        pairs = self.preferences.pairs
        size, distances, disparities = self.sized(by_object(points, pairs.size), run)
        return pairs.sums_of(size * distances, size * disparities)

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        pairs = self.preferences.pairs
        return pairs.sample_with(self.sized(by_object(points, pairs.size), run)[2] * self.length, count)


@dataclass(frozen=True)
class PenalisedByRater:
    """What is minimised: a weighted sum of fits, each under the same κ."""

    parts: tuple[tuple[float, ByRater], ...]
    penalty: float

    @property
    def preferences(self) -> Preferences:
        return self.parts[0][1].preferences

    def evaluate(self, coordinates: Floats, run: Run) -> tuple[Floats, Floats]:
        """Each rater's loss, and the gradient of their sum."""
        fits = [(share, part.fit(coordinates, self.penalty, run)) for share, part in self.parts]
        losses = np.sum([share * fit.losses for share, fit in fits], axis=0)
        return losses, np.sum([share * fit.gradient for share, fit in fits], axis=0)

    def balanced(self, coordinates: Floats, run: Run) -> Self:
        """With the κ under which this map has the gradient of the paper's product, stress^λ · penalty."""
        stress = flatness = 0.0
        for share, part in self.parts:
            fit = part.fit(coordinates, self.penalty, run)
            stress += share * float(part.importance @ fit.stresses)
            flatness += share * float(part.importance @ (1 + REFERENCE / fit.variations**2))
        return replace(self, penalty=max(REFERENCE * stress / (BALANCE * flatness), 1e-12))


def scored_for(preferences: Preferences, options: ModelOptions) -> PairSet | ByRater:
    return in_best_form(preferences.pairs) if options.transform == "ratio" else ByRater(preferences, options)


def rater_stresses(preferences: Preferences, scored: Scored, points: Floats, run: Run) -> Floats:
    """Each rater's own Stress-1: its error over the length of its distances."""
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
