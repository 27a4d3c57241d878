"""A map in the making."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from proximap.arrays import Reals
from proximap.layout import aligned_copy, by_axis
from proximap.results import Starts, StopReason, TraceEntry
from proximap.run import Run

SAME_MINIMUM = 1e-6  # In normalized stress.


@dataclass
class Outcome:
    """Where a start has got to, in map units."""

    points: Reals  # (axes, padded objects)
    stress: float = float("inf")
    iterations: int = 0
    stop_reason: StopReason = "time_limit"
    trace: list[TraceEntry] = field(default_factory=list)
    starts: int = 1  # How many starts led here.

    def record(self, phase: str, stress: float, run: Run) -> None:
        self.stress = stress
        self.trace.append(TraceEntry(self.iterations, phase, stress, run.seconds))
        run.report(None, self.iterations, stress)

    def copy(self) -> Self:
        return replace(self, points=aligned_copy(self.points), trace=list(self.trace))


@dataclass(frozen=True)
class Solution:
    best: Outcome
    starts: Starts


def one_dot(size: int, dimensions: int, run: Run) -> Solution:
    """The map of objects that are all alike."""
    best = Outcome(by_axis(np.zeros((size, dimensions))), stop_reason="exact")
    best.record("start", 0.0, run)
    return Solution(best, Starts(1, 1))


def distinct(outcomes: list[Outcome], norm: float) -> list[Outcome]:
    """One outcome for each minimum that was found, lowest first. It counts the starts of its equals."""
    kept: list[Outcome] = []
    for outcome in sorted(outcomes, key=lambda outcome: outcome.stress):
        if kept and outcome.stress - kept[-1].stress <= SAME_MINIMUM * norm:
            kept[-1] = replace(kept[-1], starts=kept[-1].starts + outcome.starts)
        else:
            kept.append(outcome)
    return kept
