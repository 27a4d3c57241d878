"""The interval transform: δ̂ = a + b·δ, with b ≥ 0. Its disparities can be negative."""

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.transforms import INTERVAL
from proximap.objectives.transformed import Transformed
from proximap.results import FittedTransform


class Interval(Transformed):
    needs_order = False

    @property
    def kind(self) -> int:
        return INTERVAL

    def basis_at(self, values: Floats) -> Floats:
        ones = np.ones(len(values))
        return np.array([ones, -ones, values / self.length])

    def curve(self, disparities: Floats) -> FittedTransform:
        ends = [self.pairs.values.argmin(), self.pairs.values.argmax()]
        return FittedTransform(self.pairs.values[ends], disparities[ends])

    @staticmethod
    def disparity_range(curve: FittedTransform, values: Floats) -> tuple[Floats, Floats]:
        knots, levels = curve.dissimilarity, curve.disparity
        slope = (levels[-1] - levels[0]) / ((knots[-1] - knots[0]) or float("inf"))
        line = levels[0] + slope * (values - knots[0])
        # Below the smallest known value it falls to zero, or the intercept would part a copy from its twin.
        below = values < knots[0]
        ceiling = levels[0] * (values[below] / knots[0])
        line[below] = line[below].clip(0).clip(max=ceiling)
        return line, line


TRANSFORM = Interval
