"""Running many starts, in memory that does not grow with their number."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from proximap.runtime.run import Run
from proximap.solvers.outcome import Outcome, distinct

HELD_VALUES = 2**20  # About how many numbers the maps and traces of one batch may hold.
FEWEST_HELD, MOST_HELD = 8, 256


class Multistart:
    """The starts so far. `values` is about how many numbers the map and the trace of one hold."""

    def __init__(self, attempt: Callable[[int], Outcome], norm: float, values: int, run: Run):
        self.tried = 0
        self._attempt, self._norm, self._run = attempt, norm, run
        self._batch = int(np.clip(HELD_VALUES // values, FEWEST_HELD, MOST_HELD))
        self._held: list[Outcome] = []

    def extend_to(self, count: int) -> list[Outcome]:
        """Run starts until there have been `count`, or time is up. Returns their minima, lowest first.

        Batches end at fixed numbers, so the answer is the same in whatever steps the count is reached.
        """
        run, first = self._run, self.tried
        while self.tried < count and not (self.tried and run.out_of_time()):
            if self.tried and not self.tried % self._batch:
                self._forget_worst()
            end = min((self.tried // self._batch + 1) * self._batch, count)
            with run.stage(None, (self.tried - first) / (count - first), (end - first) / (count - first)):
                self._run_batch(end)
        return distinct(self._held, self._norm)

    def _run_batch(self, end: int) -> None:
        found = list(filter(None, self._run.map(self._in_time, range(self.tried, end), counts=True)))
        self._held += found
        self.tried += len(found)

    def _in_time(self, index: int) -> Outcome | None:
        return None if index and self._run.out_of_time() else self._attempt(index)

    def _forget_worst(self) -> None:
        best, *others = distinct(self._held, self._norm)[: self._batch]
        rivals = sorted(best.rivals, key=lambda rival: rival.excess)
        self._held = [replace(best, rivals=tuple(rivals[:: len(rivals) // self._batch + 1])), *others]
