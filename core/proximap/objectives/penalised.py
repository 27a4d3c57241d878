"""Stress plus a penalty that presses some axes flat."""

from dataclasses import dataclass

from proximap.arrays import Floats, Reals
from proximap.kernels.edges import EdgeWork
from proximap.objectives.on_list import OnList


@dataclass(frozen=True)
class Penalised(OnList):
    penalties: Floats  # For each axis, the factor of Σw·(xᵢ − xⱼ)² along it.

    def work(self, points: Reals) -> EdgeWork:
        return self.pairs.work(points)._replace(penalties=self.penalties)
