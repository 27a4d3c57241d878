"""The common map as each source sees it, which is what a map of several sources is scored on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.objectives.base import Scored
from proximap.objectives.sources import ThreeWay
from proximap.objectives.stress import evaluation_of
from proximap.pairs.base import PairSample, Sums
from proximap.results import SourceFit
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run


@dataclass(frozen=True)
class Views:
    """A `Scored` for several sources, each of which sees the common map through its own `weights`."""

    objective: ThreeWay
    weights: Floats  # (sources, axes, axes)
    length = 1.0
    sampled_pairs = None

    @property
    def stress_unit(self) -> float:
        return self.objective.stress_unit

    def measure(self, points: Floats, run: Run) -> Sums:
        shares, cross = np.zeros(self.objective.objects), 0.0
        for factor, (part, seen) in zip(self.objective.factors, self._seen(points, run), strict=True):
            sums = part.measure(by_axis(seen), run)
            shares += factor * sums.shares
            cross += factor * sums.cross
        return Sums(shares, cross, self.objective.norm)

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        return self.sample_by_source(points, count, run)[1]

    def sample_by_source(self, points: Floats, count: int, run: Run) -> tuple[Integers, PairSample]:
        """Sample up to `count` pairs, in proportion from each source. Return their sources, and the pairs."""
        ends = np.cumsum([0, *(part.known for part in self.objective.parts)])
        quotas = np.diff(ends * min(count, ends[-1]) // ends[-1])
        seen = zip(self._seen(points, run), quotas, strict=True)
        samples = [part.sample(by_axis(view), quota, run) for (part, view), quota in seen if quota]
        joined = PairSample(*map(np.concatenate, zip(*samples, strict=True)))
        return np.repeat(np.arange(len(quotas)), quotas), joined

    def seen_by(self, sources: Integers | None, gaps: Floats) -> Floats:
        """Return differences between positions, each multiplied by the weights of its entry in `sources`."""
        seen = np.empty_like(gaps)
        for source, weights in enumerate(self.weights):
            own = sources == source
            seen[own] = gaps[own] @ weights
        return seen

    def stresses(self, coordinates: Floats, run: Run) -> Floats:
        """Return each source's own Stress-1."""
        seen = self._seen(by_axis(coordinates), run)
        return np.array([evaluation_of(part, view, run).stress.stress1 for part, view in seen])

    def fits(self, coordinates: Floats, run: Run) -> list[SourceFit]:
        stresses = self.stresses(coordinates, run).tolist()
        return list(map(SourceFit, self.objective.labels, np.ascontiguousarray(self.weights), stresses))

    def _seen(self, points: Floats, run: Run) -> Iterator[tuple[Scored, Floats]]:
        coordinates = by_object(points, self.objective.objects)
        for part, weights in zip(self.objective.parts, self.weights, strict=True):
            run.report()
            yield part, coordinates @ weights
