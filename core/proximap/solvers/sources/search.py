"""The search for the best fit to several sources.

The pooled pairs are mapped first: the root mean square of the scaled sources, or their mean if they have no
differences. Under a transform, the pooled pairs' own map under it is a second start. L-BFGS then moves the
map and the weights together, from there and from shaken and random maps.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.objectives.sources import ThreeWay
from proximap.options import Options
from proximap.pairs.listed import Listed, as_listed, in_best_form
from proximap.pairs.sources import pooled
from proximap.runtime.layout import by_object
from proximap.runtime.run import Run
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.loop import explore
from proximap.solvers.search.recipes import recipe_for
from proximap.solvers.search.state import FINE, ROUGH, Effort, Random, Recipe, Search, Start
from proximap.solvers.sources.standard import for_average_source
from proximap.solvers.sources.weights import with_weights_fitted
from proximap.solvers.starts import given_start, jittered, random_start

NOISE = 0.5  # The noise on a shaken map, as a share of its size.
AXIS_STEPS = 4  # Iterations that show along which directions the sources differ.
POOLED_MAPS = 4  # So many minima of the pooled pairs are starts.
EFFORT = Effort((16, 256), agreeing=16, near=1e-5, budget=300_000)


def best_minima(sources: ThreeWay, initial: Floats | None, options: Options, run: Run) -> Minima:
    """Return the lowest minima of the common map and the weights together."""
    # Without differences, the ratio fit to the mean is that to all the sources.
    model = Model(in_best_form(pooled(sources.members, 2 if sources.columns else 1)))
    search = SourcesSearch(model, options, run, recipe_for, initial, sources=sources)
    if initial is not None:
        return explore(search, Recipe(starts=(SourcesSearch.given,)))
    with run.stage(None, 0, 0.3):
        first = [partial(SourcesSearch.from_pooled, maps[0]) for maps in search.pooled_maps]
    starts: tuple[Start, ...] = (
        *first,
        *(SourcesSearch.other_pooled, SourcesSearch.shaken, SourcesSearch.scattered, SourcesSearch.shaken)
        * 64,
    )
    with run.stage(None, 0.3, 1):
        return explore(
            search,
            Recipe(
                starts=starts,
                effort=EFFORT._replace(budget=max(EFFORT.budget, (1 + len(first)) * search.known)),
            ),
        )


@dataclass(frozen=True)
class SourcesSearch(Search):
    """A search over several sources.

    Its `model` has the pooled pairs, and its maps are in the unit of the scaled sources.
    """

    sources: ThreeWay = field(kw_only=True)

    @property
    def known(self) -> int:
        return self.sources.known

    @cached_property
    def norm(self) -> float:
        return self.sources.norm

    @cached_property
    def pooled_maps(self) -> list[list[Floats]]:
        """The pooled pairs' best maps under a ratio fit, and under any transform, which may differ."""
        models, part = [self.model], self.sources.parts[0]
        if not isinstance(part, Listed):
            models.append(replace(self.model, transformed=part.of(as_listed(self.model.pairs), part.options)))
        found = self.run.in_turn(lambda model: explore(self.of(model, starts=None)), models)
        return [
            [self._in_data_units(each.points) for each in minima.distinct(POOLED_MAPS)] for minima in found
        ]

    def given(self, random: Random) -> list[Outcome]:
        """Fit the weights to the caller's map."""
        assert self.initial is not None
        pairs = self.model.pairs
        start = jittered(
            given_start(self.initial / pairs.length, pairs, 1, self.run), pairs, self.options.seed
        )
        fitted = with_weights_fitted(self.sources, self._in_data_units(start), self.run, ROUGH)
        return [Outcome(fitted.points, fitted.stress if fitted.trace else self.norm)]

    @staticmethod
    def from_pooled(pooled_map: Floats, search: "SourcesSearch", random: Random) -> list[Outcome]:
        """Descend from a map of the pooled pairs, turned to the directions in which the sources differ."""
        return search._descended(search._on_axes_of_difference(pooled_map))

    def other_pooled(self, random: Random) -> list[Outcome]:
        """Descend from any of the pooled pairs' minima."""
        maps = self.pooled_maps[random.integers(len(self.pooled_maps))]
        return self._descended(self._turned(maps[random.integers(len(maps))], random))

    def shaken(self, random: Random) -> list[Outcome]:
        """Descend from the pooled pairs' best map, with noise."""
        best = self.pooled_maps[random.integers(len(self.pooled_maps))][0]
        return self._descended(self._turned(best + NOISE * self._noise(random), random))

    def scattered(self, random: Random) -> list[Outcome]:
        """Descend from a random map. That says nothing of the transforms, so a ratio fit comes first."""
        return self._descended(self._noise(random), as_ratio_first=not self.sources.is_ratio)

    def _descended(self, start: Floats, as_ratio_first: bool = False) -> list[Outcome]:
        outcome = Outcome(self.sources.packed(start, self.sources.identities))
        if as_ratio_first:
            self.descend(outcome, 10 * ROUGH, "start", objective=self.sources.as_ratio)
        return [self.descend(outcome, FINE, "start", objective=self.sources)]

    def _noise(self, random: Random) -> Floats:
        return random_start(self.model.pairs, self.options.dimensions, random) * self.model.pairs.length

    def _turned(self, coordinates: Floats, random: Random) -> Floats:
        return np.asarray(
            coordinates @ np.linalg.qr(random.standard_normal((self.options.dimensions,) * 2))[0]
        )

    def _in_data_units(self, points: Floats) -> Floats:
        return by_object(points, self.size) * self.model.pairs.length

    def _on_axes_of_difference(self, coordinates: Floats) -> Floats:
        """Rotate a map to the axes along which the sources differ, for `indscal` only.

        Under `indscal` all sources stretch the map along the same axes, which a short `idioscal` fit reveals.
        """
        if self.sources.differences != "indscal" or self.sources.dimensions == 1:
            return coordinates
        free = replace(self.sources.as_ratio, differences="idioscal")
        fitted = with_weights_fitted(free, coordinates, self.run, ROUGH, AXIS_STEPS)
        coordinates, weights = for_average_source(*free.unpacked(fitted.points))
        # A change of size says nothing of the axes.
        shapes = (
            weights
            - np.trace(weights, axis1=1, axis2=2)[:, None, None] * np.eye(free.dimensions) / free.dimensions
        )
        leading = np.linalg.svd(shapes.reshape(len(shapes), -1), full_matrices=False)[2][0]
        return np.asarray(coordinates @ np.linalg.eigh(leading.reshape(weights.shape[1:]))[1])
