"""BLAS is held to one thread while any solve runs: more would spin against ours, and reorder sums."""

import threading
from typing import Any

import numpy  # noqa: F401  # Loads its BLAS, so that it is found below.
from threadpoolctl import OpenBLASController, ThreadpoolController


class _SerialBlas:
    def __init__(self) -> None:
        self._libraries: list[Any] = []
        self._usual: list[int] = []
        self._lock = threading.Lock()
        self._users = 0
        self.find_libraries()

    def find_libraries(self) -> None:
        """Register the BLAS libraries that were loaded since the last call, even in the middle of a solve."""
        with self._lock:
            known = {library.filepath for library in self._libraries}
            loaded = ThreadpoolController().select(user_api="blas").lib_controllers
            new = [library for library in loaded if library.filepath not in known]
            self._libraries += new
            if self._users:
                self._usual += [library.num_threads for library in new]
                self._set([1] * len(self._libraries))

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._usual = [library.num_threads for library in self._libraries]
                self._set([1] * len(self._libraries))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._set(self._usual)

    def _set(self, counts: list[int]) -> None:
        for library, count, usual in zip(self._libraries, counts, self._usual, strict=True):
            if usual != 1:
                library.set_num_threads(count)
        # Otherwise threadpoolctl would ignore all other threads, and any of them may be the next to call.
        OpenBLASController.clear_controlling_thread()


SERIAL_BLAS = _SerialBlas()
