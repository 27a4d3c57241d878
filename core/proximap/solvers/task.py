"""What every solver is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from proximap.arrays import Floats, Integers
from proximap.constraints.base import Constraint
from proximap.constraints.fixed import Fixed
from proximap.objectives.base import Scored
from proximap.objectives.model import Model
from proximap.objectives.robust import RobustFit
from proximap.objectives.sources import ThreeWay
from proximap.objectives.views import Views
from proximap.options import Options
from proximap.pairs.cloud import Cloud
from proximap.pairs.preferences import Preferences
from proximap.results import Starts, StopReason, TraceEntry
from proximap.runtime.run import Run
from proximap.solvers.outcome import Rival


@dataclass(frozen=True)
class Task:
    size: int
    options: Options
    model: Model | None  # None if the cloud has too many points for a matrix.
    scored: Scored  # The model's objective, or else a sample of the cloud's pairs.
    cloud: Cloud | None
    initial: Floats | None
    constraint: Constraint | None = None  # In the input's units, like `initial`.
    preferences: Preferences | None = None  # Then the map holds the objects, and after them the raters.
    sources: ThreeWay | None = None  # What they minimise. `model` then holds their pooled pairs.

    @property
    def fixed(self) -> Fixed | None:
        return self.constraint if isinstance(self.constraint, Fixed) else None

    def after(self, solution: "Solution") -> "Task":
        """Return the task that scores `solution`. With sources, the score also depends on their weights."""
        return replace(self, scored=solution.views) if solution.views else self


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A solver's map and its history, in the input's units."""

    coordinates: Floats
    trace: list[TraceEntry]
    iterations: int = 0
    stop_reason: StopReason = "exact"
    starts: Starts | None = None
    rivals: tuple[Rival, ...] = ()
    searched: Integers | None = None  # If the search used only some objects, those of the rivals' maps.
    collapsed: bool = False  # Whether the transform went flat, so that this is the ratio map.
    robust: RobustFit | None = None
    views: Views | None = None
    # Classical scaling:
    eigenvalues: Floats | None = None
    trace_share: Floats | None = None
    additive_constant: float | None = None
    lowest_eigenvalue: float = 0.0  # An upper bound.
    explained: float | None = None  # By the terms of db-RDA, as a share of the sum of squares.


Solver = Callable[[Task, Run], Solution]
