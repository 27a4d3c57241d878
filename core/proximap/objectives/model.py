"""The stress that a problem's options define: its weighting and its transform."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from proximap.arrays import Floats, Integers
from proximap.objectives.stress import in_map_units
from proximap.objectives.transformed import Transformed
from proximap.objectives.transforms import TRANSFORMS
from proximap.objectives.weighting import weighted
from proximap.options import ModelOptions
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_listed, in_best_form
from proximap.results import FittedTransform


@dataclass(frozen=True)
class Model:
    pairs: PairSet  # With their weights. Their stress is that of a ratio fit.
    transformed: Transformed | None = None
    places: Integers | None = None  # Where objects must share a position, each one's.

    @classmethod
    def of(cls, pairs: PairSet, options: ModelOptions) -> Self:
        places, transform = None, TRANSFORMS[options.transform]
        if options.weighting:
            pairs, places = weighted(as_listed(pairs), options.weighting)
        transformed = transform.of(as_listed(pairs), options) if transform and pairs.known else None
        return cls(in_best_form(pairs), transformed, places)

    @property
    def objective(self) -> PairSet | Transformed:
        return self.transformed or self.pairs

    def curve(self, coordinates: Floats) -> FittedTransform:
        """The transform that suits `coordinates` best."""
        if not self.transformed or not self.transformed.norm:  # All objects are alike, so nothing was fitted.
            return FittedTransform(np.array([0.0, 1.0]), np.array([0.0, 1.0]))
        length = self.transformed.length
        return self.transformed.curve(
            self.transformed.fit(in_map_units(coordinates, length)).disparities * length
        )

    def merged(self) -> "Model":
        """The model with one object for each place. Its stress is lower by a constant."""
        if self.places is None:
            return self
        listed, size = as_listed(self.pairs), int(self.places.max()) + 1
        listed = listed.taking(self.places[listed.first] != self.places[listed.second])
        ends = np.sort([self.places[listed.first], self.places[listed.second]], axis=0)[::-1]
        weights = listed.weigh(np.ones(listed.known))
        # One complex matrix sums both w and w·δ over the pairs that fall together.
        sums = coo_array((weights + 1j * weights * listed.values, tuple(ends)), shape=(size, size))
        sums = sums.tocsr().tocoo()
        first, second = (side.astype(np.uint32) for side in sums.coords)
        merged = replace(listed, size=size, first=first, second=second, weights=sums.data.real.copy())
        merged = replace(merged, values=sums.data.imag / sums.data.real)
        return Model(in_best_form(merged), self.transformed and self.transformed.merged(self.places))
