"""The state of a start, and the choice among starts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from proximap.arrays import Floats, Integers, Reals
from proximap.objectives.model import Model
from proximap.objectives.robust import RobustFit
from proximap.options import Options
from proximap.results import Starts, StopReason, TraceEntry
from proximap.runtime.layout import aligned_copy, by_axis
from proximap.runtime.run import Run

MAX_TRACE = 10_000  # Entries. At this length every other one is dropped.
NEARLY_AS_LOW = 0.02  # A map whose stress exceeds the lowest by more than this share is no rival.


class Rival(NamedTuple):
    """Another map that the search found."""

    points: Reals
    excess: float  # Its stress over the best one's, less 1, when both were equally far converged.


@dataclass
class Outcome:
    """Where a start has got to, in map units."""

    points: Reals  # (axes, padded objects)
    stress: float = float("inf")
    iterations: int = 0
    stop_reason: StopReason = "time_limit"
    trace: list[TraceEntry] = field(default_factory=list)
    starts: int = 1  # How many starts led here.
    rivals: tuple[Rival, ...] = ()
    robust: RobustFit | None = None  # Under the robust loss, its scale.

    def record(self, phase: str, stress: float, run: Run) -> None:
        """Note the map's present stress, in the trace and as the run's progress."""
        self.stress = stress
        if len(self.trace) >= MAX_TRACE:
            del self.trace[1::2]
        self.trace.append(TraceEntry(self.iterations, phase, stress, run.seconds))
        run.report(None, self.iterations, stress)

    def scaled_trace(self, unit: float) -> list[TraceEntry]:
        """Return the trace with its stress in the caller's units."""
        return [TraceEntry(at.iteration, at.phase, at.stress * unit, at.seconds) for at in self.trace]

    def changed(self, **values: Any) -> Self:
        """Return a shallow copy with other values. `dataclasses.replace` takes five times as long."""
        return type(self)(**vars(self) | values)

    def copy(self) -> Self:
        return self.changed(points=aligned_copy(self.points), trace=list(self.trace))


@dataclass(frozen=True)
class Found:
    """The result of a search: its best outcome, and the count of starts."""

    best: Outcome
    starts: Starts
    searched: Integers | None = None  # If the search used only some objects, those of the rivals' maps.


# From a model and a start, if any, to the best map; in map units.
Minimiser = Callable[[Model, Floats | None, Options, Run], Found]


def as_it_is(coordinates: Floats, run: Run) -> Found:
    """Return a map as a finished search. There is nothing to solve if all objects are alike or fixed."""
    best = Outcome(by_axis(coordinates), stop_reason="exact")
    best.record("start", 0.0, run)
    return Found(best, Starts(1, 1))


def best_of(outcomes: list[Outcome], norm: float) -> Outcome:
    """Return the lowest outcome, which takes the others as its rivals."""
    best, *others = sorted(outcomes, key=lambda outcome: outcome.stress)
    rivals = list(best.rivals)
    for other in others:
        excess = (other.stress - best.stress) / (best.stress + 1e-8 * norm or 1.0)
        if excess > NEARLY_AS_LOW:
            break
        rivals += [Rival(points, excess + own) for points, own in ((other.points, 0.0), *other.rivals)]
    return best.changed(rivals=tuple(rival for rival in rivals if rival.excess <= NEARLY_AS_LOW))
