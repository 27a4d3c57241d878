"""Numbers that follow one another with no regard to lines, as in formats that declare their shape."""

from array import array
from bisect import bisect_right

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import place
from proximap_service.formats.sources.numbers import Numbers

BATCH_CELLS = 20_000


class NumberRun:
    """Collects cells line by line, and remembers where each stood."""

    def __init__(self, budget: Budget, mark: str | None = "."):
        self._budget, self._numbers = budget, Numbers(",", mark)
        self._values, self._waiting = bytearray(), list[str]()
        self.lines, self.starts, self._columns = array("q"), array("q"), array("q")
        self.count = 0

    def add(self, line: int, cells: list[str], first_column: int = 0) -> None:
        if cells:
            self.lines.append(line)
            self.starts.append(self.count)
            self._columns.append(first_column)
            self.count += len(cells)
            self._waiting += cells
            if len(self._waiting) >= BATCH_CELLS:
                self._convert()

    def values(self, expected: int, promise: str) -> Floats:
        """Return all values. `promise` says what makes their count `expected`, such as "6 taxa"."""
        self._convert()
        self._numbers.finish()
        if self.count > expected:
            raise InputError(
                f"There is a value too many at {self.place(expected)}: {promise} need {expected:,}."
            )
        if self.count < expected:
            end = f", the last on line {self.lines[-1]}" if self.lines else ""
            raise InputError(f"The file has {self.count:,} values{end}, but {promise} need {expected:,}.")
        return np.frombuffer(self._values)

    def place(self, index: int) -> str:
        if not 0 <= index < self.count:
            raise IndexError(index)
        at = bisect_right(self.starts, index) - 1
        return place(self.lines[at], self._columns[at] + index - self.starts[at])

    def _convert(self) -> None:
        cells, done = self._waiting, self.count - len(self._waiting)
        if cells:
            self._budget.take(8 * len(cells) + 24 * (len(self.lines) - bisect_right(self.starts, done - 1)))
            self._values += self._numbers.of_cells(cells, lambda index: self.place(done + index)).data
            self._waiting = []
