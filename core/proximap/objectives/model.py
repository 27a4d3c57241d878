"""The stress that a problem's options define: its weighting and its transform."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.base import Constraint
from proximap.constraints.fixed import Fixed
from proximap.objectives.stress import in_map_units
from proximap.objectives.transformed import Transformed
from proximap.objectives.transforms import TRANSFORMS
from proximap.objectives.weighting import merged_pairs, weighted
from proximap.options import ModelOptions
from proximap.pairs.base import PairSet
from proximap.pairs.graph import groups_of
from proximap.pairs.listed import Listed, as_listed, in_best_form
from proximap.results import FittedTransform


@dataclass(frozen=True)
class Model:
    pairs: PairSet  # With their weights. Their stress is that of a ratio fit.
    transformed: Transformed | None = None
    places: Integers | None = None  # Where objects must share a position, each one's.
    constraint: Constraint | None = None  # In map units.

    @classmethod
    def of(cls, pairs: PairSet, options: ModelOptions, resizes: bool = False) -> Self:
        """Return the model that the options define.

        With `resizes`, a transform takes its unit from the map.
        """
        places, transform = None, TRANSFORMS[options.transform]
        if options.weighting:
            pairs, places = weighted(as_listed(pairs) if transform else pairs, options.weighting)
        transformed = transform.of(as_listed(pairs), options) if transform and pairs.known else None
        return cls(in_best_form(pairs), transformed and replace(transformed, resizes=resizes), places)

    @property
    def fixed(self) -> Fixed | None:
        return self.constraint if isinstance(self.constraint, Fixed) else None

    @property
    def resizes(self) -> bool:
        return bool(self.transformed and self.transformed.resizes)

    @property
    def objective(self) -> PairSet | Transformed:
        return self.transformed or self.pairs

    @cached_property
    def listed(self) -> Listed:
        """The pairs as a list, in the transform's order."""
        return self.transformed.pairs if self.transformed else as_listed(self.pairs)

    @cached_property
    def groups(self) -> Integers:
        """Each object's connected group."""
        return groups_of(self.pairs)

    def aligned(self, coordinates: Floats) -> Floats:
        """Shift and turn a free map onto the constraint, if there is one."""
        return (
            self.constraint.aligned(coordinates, self.groups, self.resizes)
            if self.constraint
            else coordinates
        )

    def with_pairs(self, pairs: PairSet) -> Self:
        """Return the model for other pairs of these objects, already weighted and in these map units."""
        if transformed := self.transformed:
            transformed = replace(transformed.of(as_listed(pairs), transformed.options), resizes=self.resizes)
        return replace(self, pairs=in_best_form(pairs), transformed=transformed)

    def curve(self, coordinates: Floats) -> FittedTransform:
        """Return the transform that suits `coordinates` best."""
        if not self.transformed or not self.transformed.norm:  # All objects are alike, so nothing was fitted.
            return FittedTransform(np.array([0.0, 1.0]), np.array([0.0, 1.0]))
        length = self.transformed.length
        return self.transformed.curve(
            self.transformed.fit(in_map_units(coordinates, length)).disparities * length
        )

    def merged(self) -> "Model":
        """Return the model in which objects that share a position are one.

        Its stress is lower by a constant.
        """
        if self.places is None:
            return self
        constraint = self.constraint and self.constraint.merged(self.places)
        transformed = self.transformed and self.transformed.merged(self.places)
        return Model(merged_pairs(self.pairs, self.places), transformed, constraint=constraint)
