"""What a solver may ask of the known pairs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from proximap.arrays import Ends, Floats, Integers, Reals
from proximap.kernels import descent
from proximap.kernels.descent import Work
from proximap.kernels.matrix import OPEN, TAKEN
from proximap.kernels.visits import Neighbours
from proximap.runtime.run import MAX_THREADS, Run

EXACT = 1e-24  # A normalized stress that is only rounding.
SPARSE_SHARE, SPARSE_FROM = 0.04, 256


class Edges(NamedTuple):
    """Some pairs, as parallel arrays."""

    first: Integers
    second: Integers
    values: Floats  # As stored: times the set's `unit`, they are in map units.
    weights: Floats | None


class Sums(NamedTuple):
    """The sums that a map's stress is computed from, in map units. The residual is e = d − δ̂."""

    shares: Floats  # Each object's Σw·e².
    cross: float  # Σw·e·δ̂
    norm: float  # Σw·δ̂²


class PairSample(NamedTuple):
    """Some pairs, as parallel arrays in the input's units."""

    first: Integers | Ends
    second: Integers | Ends
    values: Floats
    disparities: Floats


def is_sparse(size: int, known: int) -> bool:
    """Return whether so few pairs are known that time and memory must follow their number, and not size²."""
    return size > SPARSE_FROM and known < SPARSE_SHARE * size * (size - 1) / 2


class PairSet(ABC):
    """The known pairs. Their stress, that of a ratio fit, is the plainest `Objective`.

    Solvers work in map units, where the largest dissimilarity and the largest weight are 1.
    """

    size: int
    known: int  # The number of known pairs.
    length: float  # The length of a map unit, in the input's units.
    weight: float  # The largest weight in the input.
    unit: float  # Turns the values, as they are held, into map units.
    # If finite, solvers minimise the robust loss with this c, in map units. `measure` does not.
    loss_scale: float

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    @property
    def missing(self) -> int:
        return self.size * (self.size - 1) // 2 - self.known

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.size, self.known)

    @property
    def is_all_zero(self) -> bool:
        """Whether all dissimilarities are zero, so that `norm` is 0.

        One row nearly always shows that they are not, without a pass over the rest.
        """
        has_positive = not self.weighted and (self.rows(np.zeros(1, np.int64)) > EXACT).any()
        return not (has_positive or self.norm)

    @property
    def has_short_paths(self) -> bool:
        """Whether each object has at least half its pairs, so that any two have a partner in common."""
        return not self.missing or bool(self.degrees.min() >= self.size / 2)

    @property
    def sampled_pairs(self) -> None:
        return None

    @property
    def steps_per_fit(self) -> None:
        return None

    @property
    @abstractmethod
    def pass_cost(self) -> float:
        """The cost of one evaluation of stress in two dimensions, counted in visits to a pair of a matrix."""

    @property
    def moves_at_once(self) -> bool:
        """Whether each object has so many partners that all may move at the same time, on several threads."""
        return False

    @property
    def stress_unit(self) -> float:
        return self.weight * self.length * self.length

    @property
    @abstractmethod
    def weighted(self) -> bool: ...

    @property
    @abstractmethod
    def norm(self) -> float:
        """The weighted sum of squared dissimilarities, Σw·δ², in map units."""

    @property
    @abstractmethod
    def degrees(self) -> Integers:
        """Each object's number of known pairs."""

    @property
    @abstractmethod
    def weight_sums(self) -> Floats:
        """Each object's sum of weights."""

    @cached_property
    def spread(self) -> float:
        """The root mean square of the dissimilarities."""
        return float(np.sqrt(self.norm / max(self.weight_sums.sum() / 2, 1e-300)))

    @cached_property
    def clustering(self) -> float:
        """The share of known pairs among an object's partners, from a sample. It is high for near pairs."""
        known = self.rows(np.arange(0, self.size, self.size // 8 + 1)) >= 0
        samples = [own[:: len(own) // 4 + 1] for own in map(np.flatnonzero, known)]
        around = known.repeat(list(map(len, samples)), axis=0)
        common = np.count_nonzero(around & (self.rows(np.concatenate(samples)) >= 0))
        return int(common) / max(int(around.sum()) - len(around), 1)

    @abstractmethod
    def edges(self) -> Iterator[Edges]:
        """Yield every known pair once, in blocks."""

    @abstractmethod
    def rows(self, objects: Integers) -> Floats:
        """Return a row of dissimilarities to all objects for each of `objects`, in map units.

        A missing pair is NaN, and so is an object with itself.
        """

    @abstractmethod
    def work(self, points: Reals) -> Work:
        """Return the data and scratch arrays that the kernels need to evaluate maps shaped like `points`."""

    def evaluate(self, work: Work, points: Reals, gradient: Reals) -> float:
        """Return the stress of `points`, and write its gradient, halved as everywhere, to `gradient`."""
        return descent.evaluate(work, points, gradient, 0)

    def narrowed(self, run: Run) -> Self:
        """Return these pairs in the form that is fastest to evaluate, at no less than float32's precision."""
        return self

    def helped(self, work: Work, points: Reals, run: Run) -> AbstractContextManager[None]:
        """Return a context in which idle threads share the evaluations of `points`, where they can."""
        return nullcontext()

    @abstractmethod
    def neighbours(self, points: Reals | None = None, work: Work | None = None) -> Neighbours:
        """Return the pairs grouped by object.

        A transform takes its disparities from `points`, or their `work`.
        """

    @abstractmethod
    def measure(self, points: Floats, run: Run) -> Sums: ...

    @abstractmethod
    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        """Return up to `count` random pairs, the same each time."""


@contextmanager
def assisted(board: Integers, work: Work, points: Reals, run: Run) -> Iterator[None]:
    """Let idle threads share the passes over `points` while the context lasts.

    `board` is the shared array through which each pass is announced and its parts are claimed.
    """
    board[OPEN], board[TAKEN] = 1, MAX_THREADS
    with run.helped_by(lambda: descent.evaluate(work, points, points, 1)):
        try:
            yield
        finally:
            board[OPEN] = 0


def relative_weights(weights: Floats, lowest: float) -> tuple[Floats | None, float]:
    """Divide the weights by their largest in place, and return them with that largest.

    Equal weights are as good as none, and give None. `lowest` is the smallest weight that counts.
    """
    largest = float(weights.max(initial=0))
    if lowest >= largest:
        return None, largest or 1.0
    weights /= largest
    return weights, largest
