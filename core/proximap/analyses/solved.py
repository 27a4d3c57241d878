"""A solved problem with its result, which the analyses and the diagnostics take."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from proximap.arrays import Integers
from proximap.inputs.problem import Problem
from proximap.inputs.tables import names_of
from proximap.inputs.tasks import pairs_of
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.results import Embedding, Notice
from proximap.runtime.run import Run
from proximap.solvers.task import Solution, Task


class Noted(NamedTuple):
    """A part of the result, with the warnings that only its own analysis can give."""

    part: object
    notices: list[Notice]


@dataclass(frozen=True)
class Solved:
    problem: Problem
    task: Task
    solution: Solution
    result: Embedding  # So far without the warnings of the checks.
    run: Run

    @property
    def options(self) -> Options:
        return self.task.options

    @cached_property
    def dissimilarities(self) -> PairSet | None:
        """The known pairs, with the caller's `weights` but no `weighting`.

        None for `preferences`, and for data that has no matrix, such as very many points.
        """
        if self.task.model is None or self.problem.panel:
            return None
        if self.problem.cloud and not self.options.weighting:
            return self.task.model.pairs
        return pairs_of(self.problem, self.run)

    def names(self, objects: Integers) -> str:
        """Name the first few of these objects for a message, and count the rest."""
        return names_of(objects, self.problem.labels)
