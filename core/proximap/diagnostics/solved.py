"""What the checks look at."""

from dataclasses import dataclass

from proximap.arrays import Floats, Integers
from proximap.inputs.problem import Problem
from proximap.inputs.tables import name_of
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.sampled import Sampled
from proximap.results import Evaluation
from proximap.runtime.run import Run
from proximap.solvers.dispatch import Found

NAMED = 5


@dataclass(frozen=True)
class Solved:
    problem: Problem
    options: Options
    model: Model | Sampled
    found: Found
    coordinates: Floats  # In the input's units.
    evaluation: Evaluation
    run: Run

    @property
    def pairs(self) -> PairSet | Sampled:
        """With the dissimilarities themselves, whatever the transform."""
        return self.model if isinstance(self.model, Sampled) else self.model.pairs

    def names(self, objects: Integers) -> str:
        """The first few, for a message."""
        shown = ", ".join(name_of(index, self.problem.labels) for index in objects[:NAMED])
        return shown if len(objects) <= NAMED else f"{shown} and {len(objects) - NAMED:,} more"
