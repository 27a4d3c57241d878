"""The rows of several batches as one array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class GrowingArray:
    """It grows in place, where `np.concatenate` takes twice the memory."""

    def __init__(self) -> None:
        self._first: Any = None
        self._bytes = bytearray()
        self._rows = 0

    def __len__(self) -> int:
        return self._rows

    def append(self, rows: NDArray[Any]) -> None:
        rows = np.ascontiguousarray(rows)
        if self._first is None:
            self._first = rows  # A stored table is a single batch, and needs no copy.
        else:
            self._bytes = self._bytes or bytearray(self._first.data)
            self._bytes += rows.data
        self._rows += len(rows)

    def whole(self) -> NDArray[Any]:
        if not self._bytes:
            return np.asarray(np.require(self._first, requirements="W"))
        return np.frombuffer(self._bytes, self._first.dtype).reshape(self._rows, *self._first.shape[1:])
