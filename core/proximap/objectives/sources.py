"""Individual differences: source k sees the common map X as X·W_k (Carroll and Chang, 1970).

The objective is the mean of the sources' own normalized stresses, as in de Leeuw and Mair (2009).

W_k is diagonal for `indscal`, any matrix for `idioscal`, and the identity for `none`. Each source has its own
scale and transform, so their units need not agree. Each counts equally, whatever pairs it lacks, and the
pairs' weights act only within a source.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.kernels import descent
from proximap.kernels.descent import Work
from proximap.kernels.edges import EdgeWork
from proximap.kernels.sources import SourceWork, source_pass
from proximap.kernels.transforms import RATIO
from proximap.objectives.model import Model
from proximap.objectives.transformed import Transformed
from proximap.objectives.transforms import TRANSFORMS
from proximap.objectives.weighting import weighted_apart
from proximap.options import Differences, ModelOptions
from proximap.pairs.listed import Listed
from proximap.pairs.passes import scratch_for
from proximap.pairs.sources import Sources
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run


@dataclass(frozen=True)
class ThreeWay:
    """The stress of several sources, as a function of the common map and the sources' weights.

    A solver's `points` hold the common map and then, as if they were further objects, the weights.
    """

    parts: Sequence[Listed | Transformed]  # Each source's own objective.
    labels: list[str]
    differences: Differences
    dimensions: int

    @classmethod
    def of(cls, sources: Sources, options: ModelOptions, dimensions: int) -> Self:
        members, transform = sources.members, TRANSFORMS[options.transform]
        if options.weighting:
            members = [weighted_apart(member, options.weighting) for member in members]
        parts = [transform.of(member, options) for member in members] if transform else members
        return cls(parts, sources.labels, options.differences, dimensions)

    @cached_property
    def members(self) -> list[Listed]:
        return [part if isinstance(part, Listed) else part.pairs for part in self.parts]

    @property
    def models(self) -> list[Model]:
        return [Model(part) if isinstance(part, Listed) else Model(part.pairs, part) for part in self.parts]

    @property
    def is_ratio(self) -> bool:
        return isinstance(self.parts[0], Listed)

    @cached_property
    def as_ratio(self) -> Self:
        return self if self.is_ratio else replace(self, parts=self.members)

    @property
    def objects(self) -> int:
        return self.parts[0].size

    @property
    def columns(self) -> int:
        """The number of columns of `points` that each source's weights take."""
        return {"none": 0, "indscal": 1, "idioscal": self.dimensions}[self.differences]

    @cached_property
    def factors(self) -> Floats:
        """The factors that give each source the same Σw·δ², the mean one, whatever pairs it lacks."""
        norms = np.array([member.norm for member in self.members])
        return np.asarray(norms.mean() / norms)

    @cached_property
    def stress_unit(self) -> float:
        return sum(member.norm * member.stress_unit for member in self.members) / self.norm

    def packed(self, coordinates: Floats, weights: Floats) -> Reals:
        """Pack a common map and a stack of weight matrices into a solver's `points`.

        The entries of `weights` that `differences` does not allow are dropped.
        """
        rows = weights.diagonal(axis1=1, axis2=2)[:, None] if self.columns == 1 else weights.mT
        return by_axis(np.vstack([coordinates, rows[:, : self.columns].reshape(-1, self.dimensions)]))

    def unpacked(self, points: Reals) -> tuple[Floats, Floats]:
        """Split a solver's `points` into the common map and a stack of weight matrices."""
        coordinates, rest = np.split(by_object(points, self.size), [self.objects])
        if not self.columns:
            return coordinates, self.identities
        rows = rest.reshape(len(self.parts), self.columns, self.dimensions)
        return coordinates, rows * np.eye(self.dimensions) if self.columns == 1 else rows.mT

    @property
    def identities(self) -> Floats:
        return np.tile(np.eye(self.dimensions), (len(self.parts), 1, 1))

    # As a `Descendible`:

    @property
    def size(self) -> int:
        return self.objects + self.columns * len(self.parts)

    @cached_property
    def known(self) -> int:
        return sum(part.known for part in self.parts)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    @cached_property
    def norm(self) -> float:
        return sum(part.norm for part in self.parts)

    @cached_property
    def weight_sums(self) -> Floats:
        """The curvature of stress for each column of `points`.

        An object's is its Σw. A weight's is about its axis's share of its source's Σw·d².
        """
        by_object = self.factors @ np.array([part.weight_sums for part in self.parts])
        of_weights = self.norm / len(self.parts) / self.dimensions
        return np.append(by_object, np.full(self.size - self.objects, of_weights))

    @property
    def pass_cost(self) -> float:
        return len(self.parts) * (self.parts[0].size * max(self.columns, 1) * 10.0) + 50 * self.known

    @property
    def steps_per_fit(self) -> int | None:
        return self.parts[0].steps_per_fit

    def work(self, points: Reals) -> SourceWork:
        shared, fit = self._shared_work, self._shared_work.pairs.fit
        own = fit._replace(
            distances=np.empty_like(fit.distances),
            disparities=fit.values if self.is_ratio else np.empty(self.known),
            pools=np.empty_like(fit.pools),
            spans=np.empty_like(fit.spans),
        )
        seen, seen_gradient = np.empty((2, self.dimensions, self.objects))
        pairs = shared.pairs._replace(fit=own, scratch=scratch_for(seen, 1))
        return shared._replace(pairs=pairs, seen=seen, seen_gradient=seen_gradient)

    def evaluate(self, work: Work, points: Reals, gradient: Reals) -> float:
        assert isinstance(work, SourceWork)
        if work.pairs.fit.kind == RATIO and not self.is_ratio:  # The kernels do not fit this transform.
            coordinates, weights = self.unpacked(points)
            for part, own, start in zip(self.parts, weights, work.starts[:-1, 0], strict=True):
                assert isinstance(part, Transformed)
                fitted = part.fit(by_axis(coordinates @ own)).disparities
                work.pairs.fit.disparities[start : start + part.known] = fitted
        return descent.evaluate(work, points, gradient, 0)

    def helped(self, work: Work, points: Reals, run: Run) -> AbstractContextManager[None]:
        return nullcontext()

    @cached_property
    def _shared_work(self) -> SourceWork:
        """The part of the work that all descents share. Its scratch arrays only give the sizes."""
        nothing = np.empty((0, 0))
        works: list[EdgeWork] = [part.work(nothing) for part in self.parts]
        fits, is_weighted = [work.fit for work in works], any(member.weighted for member in self.members)
        weights = [member.weigh(np.ones(member.known)) for member in self.members if is_weighted]
        roomiest = max(fits, key=lambda fit: len(fit.pools))
        joined = roomiest._replace(
            values=np.concatenate([fit.values for fit in fits]),
            weights=np.concatenate([np.empty(0), *weights]),
            distances=max((fit.distances for fit in fits), key=len),
            ties=np.concatenate([fit.ties for fit in fits]),
            basis=np.concatenate([fit.basis for fit in fits]),
            inverses=np.concatenate([fit.inverses for fit in fits]),
        )
        pairs = works[0]._replace(
            first=np.concatenate([work.first for work in works]),
            second=np.concatenate([work.second for work in works]),
            fit=joined,
        )
        starts = np.cumsum([(0, 0), *((len(fit.values), len(fit.ties)) for fit in fits)], axis=0)
        norms = np.array([work.norm for work in works])
        work = SourceWork(pairs, starts, norms, self.factors, self.objects, self.columns, nothing, nothing, 0)
        return work._replace(address=source_pass.address(None, work, nothing, nothing, 0))
