"""What requests share: places in lanes, a budget of memory, and the processes."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from proximap_service.pool.cores import API_SLOT, Cores
from proximap_service.pool.lanes import Lane
from proximap_service.pool.memory import Memory
from proximap_service.pool.processes import Processes
from proximap_service.pool.spool import Spool
from proximap_service.settings import Settings

SMALL_WAITING = 128


class Pool:
    """The lanes, memory, spool and processes that requests share.

    Small requests, large ones, large job submissions and plots each have a lane, so none starves another.
    """

    def __init__(self, settings: Settings, cores: Cores):
        self.settings = settings
        self.cores = cores
        self.processes = Processes(settings)
        self.spool = Spool(settings)
        self.small = Lane("small", settings.threads, SMALL_WAITING)
        self.large = Lane("large", settings.threads, settings.max_waiting)
        self.intake = Lane("intake", settings.threads, settings.max_waiting)
        self.drawing = Lane("drawing", settings.threads, SMALL_WAITING)
        self.memory = Memory(settings.memory_bytes)
        self.warm = asyncio.Event()
        self.closing = asyncio.Event()
        self.stop_at = math.inf

    def close(self) -> None:
        """Begin to shut down: work in progress has the grace period to finish."""
        self.stop_at = time.monotonic() + self.settings.shutdown_grace if self.warm.is_set() else -math.inf
        self.closing.set()

    @contextmanager
    def place_in(self, lane: Lane, owner: str) -> Iterator[None]:
        lane.enter(owner)
        self._count_solves()
        try:
            yield
        finally:
            lane.leave(owner)
            self._count_solves()

    def _count_solves(self) -> None:
        self.cores.set_solves(API_SLOT, self.large.taken + self.intake.taken + self.drawing.taken)
