"""Running many starts, in memory that does not grow with their number."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from proximap.runtime.run import Run
from proximap.solvers.outcome import Outcome, distinct

HELD_VALUES = 2**20  # About how many numbers the maps and traces of one round may hold.
FEWEST_HELD, MOST_HELD = 8, 256


class Batches(NamedTuple):
    """Starts that run `size` at a time. The `starts` of the outcomes add up to the length of the range."""

    size: int
    attempt: Callable[[range], list[Outcome]]


Attempt = Callable[[int], Outcome] | Batches


class Multistart:
    """The starts so far. `values` is about how many numbers the map and the trace of one hold."""

    def __init__(self, attempt: Attempt, norm: float, values: int, run: Run):
        self.tried = 0
        self._batches = attempt if isinstance(attempt, Batches) else Batches(1, lambda one: [attempt(one[0])])
        self._norm, self._run = norm, run
        held = min(max(HELD_VALUES // values, FEWEST_HELD), MOST_HELD)
        self._round = held + -held % self._batches.size
        self._held: list[Outcome] = []

    def extend_to(self, count: int) -> list[Outcome]:
        """Run starts until there have been `count`, or time is up. Returns their minima, lowest first.

        Rounds end at fixed numbers, so the answer is the same in whatever steps the count is reached.
        """
        run, first = self._run, self.tried
        while self.tried < count and not (self.tried and run.out_of_time()):
            if self.tried and not self.tried % self._round:
                self._forget_worst()
            end = min((self.tried // self._round + 1) * self._round, count)
            with run.stage(None, (self.tried - first) / (count - first), (end - first) / (count - first)):
                self._run_round(end)
        return distinct(self._held, self._norm)

    def _run_round(self, end: int) -> None:
        size = self._batches.size
        batches = [range(first, min(first + size, end)) for first in range(self.tried, end, size)]
        for count, outcomes in self._run.map(self._in_time, batches, counts=True):
            self._held += outcomes
            self.tried += count

    def _in_time(self, starts: range) -> tuple[int, list[Outcome]]:
        """The very first start runs even if time is up."""
        if self._run.out_of_time():
            starts = range(0 in starts)
        return len(starts), self._batches.attempt(starts) if starts else []

    def _forget_worst(self) -> None:
        best, *others = distinct(self._held, self._norm)[: self._round]
        rivals = sorted(best.rivals, key=lambda rival: rival.excess)
        self._held = [replace(best, rivals=tuple(rivals[:: len(rivals) // self._round + 1])), *others]
