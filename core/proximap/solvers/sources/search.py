"""The starts of a fit to several sources."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.objectives.sources import ThreeWay
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import Listed, as_listed, in_best_form
from proximap.pairs.sources import pooled
from proximap.runtime.layout import by_object
from proximap.solvers.auto import restarts, strategy
from proximap.solvers.auto.searcher import FINE, IMPROVEMENT, MOST_STEPS, ROUGH, Searcher
from proximap.solvers.iteration import MAX_ITERATIONS
from proximap.solvers.outcome import Outcome
from proximap.solvers.sources.standard import for_average_source
from proximap.solvers.sources.weights import with_weights_fitted
from proximap.solvers.starts import given_start, jittered, random_start

BUDGET = 300_000  # The most starts times pairs.
LEAST, MOST = 16, 256  # Starts.
NOISE = 0.5  # The noise on a shaken map, as a share of its size.
AXIS_STEPS = 4  # Iterations that show along which directions the sources differ.


@dataclass(frozen=True)
class Search:
    objective: ThreeWay
    searcher: Searcher

    def best(self) -> tuple[Outcome, int]:
        """The lowest minimum that was found, and the number of starts."""
        objective, searcher = self.objective, self.searcher
        with searcher.run.stage("search", 0, 0.3):
            consensus = searcher.run.in_turn(self._consensus_map, self._pooled_models())
        most = int(np.clip(BUDGET // objective.known, 1 + len(consensus), MOST))
        with searcher.run.stage("search", 0.3, 1):
            minima, tried = searcher.repeat(
                lambda index: self._attempt(consensus, index), objective, objective.norm, LEAST, most
            )
        return minima[0], tried

    def from_given(self, initial: Floats) -> Outcome:
        start = given_start(initial / self._pooled.length, self._pooled, 1, self.searcher.run)
        coordinates = self._in_data_units(jittered(start, self._pooled, self.searcher.options.seed))
        outcome = with_weights_fitted(self.objective, coordinates, self.searcher.run, ROUGH)
        return Outcome(outcome.points)

    @cached_property
    def _pooled(self) -> PairSet:
        """Without differences, the ratio fit to the mean is that to all the sources."""
        return in_best_form(pooled(self.objective.members, 2 if self.objective.columns else 1))

    @cached_property
    def _narrow(self) -> PairSet:
        return self._pooled.narrowed(self.searcher.run)

    @cached_property
    def _inner(self) -> Searcher:
        """For the pooled pairs, whose search the result does not report."""
        given = self.searcher.options
        options = Options(
            dimensions=given.dimensions,
            seed=given.seed,
            init=given.init,
            tolerance=FINE,
            max_iterations=MAX_ITERATIONS,
        )
        return Searcher(options, self.searcher.run, counted=False)

    def _in_data_units(self, points: Floats) -> Floats:
        return by_object(points, self.objective.objects) * self._pooled.length

    def _pooled_models(self) -> list[Model]:
        """Return the pooled pairs' ratio fit and any transformed one, whose best map may be quite another."""
        plain, part = Model(self._pooled), self.objective.parts[0]
        if isinstance(part, Listed):
            return [plain]
        return [plain, replace(plain, transformed=part.of(as_listed(self._pooled), part.options))]

    def _consensus_map(self, model: Model) -> Floats:
        found = strategy.minimise(model, None, self._inner.options, self.searcher.run)
        return self._in_data_units(found.best.points)

    def _attempt(self, consensus: list[Floats], index: int) -> Outcome:
        objective = self.objective
        if index < len(consensus):
            start = self._on_axes_of_difference(consensus[index])
        else:
            start = self._perturbed(consensus[index // 4 % len(consensus)], index)
        outcome = Outcome(objective.packed(start, objective.identities))
        if not objective.is_ratio and index % 4 == 3:  # A random map says nothing of the transforms.
            self.searcher.descend(objective.as_ratio, outcome, 10 * ROUGH, "start")
        return self.searcher.descend(objective, outcome, FINE, "start", steps=MOST_STEPS)

    def _perturbed(self, consensus: Floats, index: int) -> Floats:
        """Another minimum of the pooled pairs, their best one shaken, or a random map; turned at random."""
        random, dimensions = self.searcher.random(*IMPROVEMENT, index), self.objective.dimensions
        if index % 4 == 1:
            start = self._in_data_units(
                restarts.attempt(self._narrow, self._narrow, index // 4 + 1, self._inner).points
            )
        else:
            noise = random_start(self._pooled, dimensions, random) * self._pooled.length
            start = noise if index % 4 == 3 else consensus + NOISE * noise
        return np.asarray(start @ np.linalg.qr(random.standard_normal((dimensions, dimensions)))[0])

    def _on_axes_of_difference(self, coordinates: Floats) -> Floats:
        """Under `indscal` all sources stretch the map along the same axes, which freer weights reveal."""
        if self.objective.differences != "indscal" or self.objective.dimensions == 1:
            return coordinates
        free = replace(self.objective.as_ratio, differences="idioscal")
        fitted = with_weights_fitted(free, coordinates, self.searcher.run, ROUGH, AXIS_STEPS)
        coordinates, weights = for_average_source(*free.unpacked(fitted.points))
        # A change of size says nothing of the axes.
        shapes = (
            weights
            - np.trace(weights, axis1=1, axis2=2)[:, None, None] * np.eye(free.dimensions) / free.dimensions
        )
        leading = np.linalg.svd(shapes.reshape(len(shapes), -1), full_matrices=False)[2][0]
        return np.asarray(coordinates @ np.linalg.eigh(leading.reshape(weights.shape[1:]))[1])
