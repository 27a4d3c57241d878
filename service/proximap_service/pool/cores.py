"""The cores that an API and its workers divide among their solves."""

import mmap
import os
import tempfile
from typing import Self

API_SLOT = 0


class Cores:
    """Each process's count of solves, in shared memory. The API's slot comes first, then the workers'."""

    def __init__(self, total: int, descriptor: int):
        self.total = total
        self.descriptor = descriptor
        self._solves = memoryview(mmap.mmap(descriptor, 0)).cast("I")

    @classmethod
    def create(cls, total: int, workers: int) -> Self:
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(bytes(4 * (1 + workers)))
            return cls(total, os.dup(file.fileno()))

    def set_solves(self, slot: int, count: int) -> None:
        self._solves[slot] = count

    def share(self) -> int:
        """Return the number of threads for a solve that starts now, and is already counted."""
        return max(1, self.total // max(1, sum(self._solves)))
