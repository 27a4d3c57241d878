"""What solvers and scores ask of a stress function. A `PairSet` is one: the stress of a ratio fit."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.kernels.descent import Work
from proximap.kernels.visits import Neighbours
from proximap.pairs.base import PairSample, Sums
from proximap.runtime.run import Run


class Scored(Protocol):
    """What a finished map is measured against."""

    @property
    def length(self) -> float:
        """The length of a map unit, in the input's units."""

    @property
    def stress_unit(self) -> float:
        """The factor that turns stress in map units into stress in the caller's units."""

    @property
    def sampled_pairs(self) -> int | None:
        """The number of pairs that `measure` visits, or None if it visits all."""

    def measure(self, points: Floats, run: Run) -> Sums: ...

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        """Return up to `count` pairs, the same each time, with their disparities on this map."""


class Descendible(Protocol):
    """What a descent minimises, in map units. Its members are as those of a `PairSet`."""

    @property
    def size(self) -> int: ...

    @property
    def known(self) -> int: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def norm(self) -> float: ...

    @property
    def weight_sums(self) -> Floats: ...

    @property
    def pass_cost(self) -> float: ...

    @property
    def steps_per_fit(self) -> int | None:
        """The number of steps after which `evaluate` must refit the disparities; None if the kernels do."""

    def work(self, points: Reals) -> Work: ...

    def evaluate(self, work: Work, points: Reals, gradient: Reals) -> float: ...

    def helped(self, work: Work, points: Reals, run: Run) -> AbstractContextManager[None]: ...


class Objective(Descendible, Protocol):
    """A `Descendible` whose objects can also be moved one at a time."""

    @property
    def moves_at_once(self) -> bool: ...

    def neighbours(self, points: Reals, work: Work | None = None) -> Neighbours: ...
