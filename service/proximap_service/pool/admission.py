"""Bounded threads and memory for the work that requests do off the event loop."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from starlette.requests import ClientDisconnect, Request

from proximap_service.errors import BusyError, NotReadyError, TooLargeError
from proximap_service.settings import MIB, Settings

Result = TypeVar("Result")

SMALL_WAITING = 128
# A request's first bytes are not counted, so that large requests cannot crowd out small ones.
FREE_BYTES = 8 * MIB


class Lane:
    """Threads, and a bounded number of places for the requests that use them or wait for them."""

    def __init__(self, name: str, threads: int, waiting: int):
        self.name = name
        self.executor = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self.places = threads + waiting
        self.taken = 0

    def __enter__(self) -> None:
        if self.taken >= self.places:
            raise BusyError("The service is full. Try again shortly.")
        self.taken += 1

    def __exit__(self, *_: object) -> None:
        self.taken -= 1


class Pool:
    """Small requests, large ones, large job submissions and plots each have a lane: none starves another."""

    def __init__(self, settings: Settings):
        self.settings = settings
        self.small = Lane("small", settings.threads, SMALL_WAITING)
        self.large = Lane("large", settings.threads, settings.max_waiting)
        self.intake = Lane("intake", settings.threads, settings.max_waiting)
        self.drawing = Lane("drawing", settings.threads, SMALL_WAITING)
        self.reserved_bytes = 0
        self.warm = asyncio.Event()
        self.closing = asyncio.Event()
        self.stop_at = math.inf
        self._lock = threading.Lock()

    def turn(self, request: Request, *, intake: bool = False) -> "Turn":
        return Turn(self, request, self.intake if intake else self.large)

    def close(self) -> None:
        """Begin to shut down: work in progress has the grace period to finish."""
        self.stop_at = time.monotonic() + self.settings.shutdown_grace if self.warm.is_set() else -math.inf
        self.closing.set()
        self.warm.set()  # Requests that wait for the kernels get their refusal.

    def take_memory(self, size: int) -> None:
        with self._lock:
            if self.reserved_bytes + size > self.settings.memory_bytes:
                raise BusyError("Other requests are using the service's memory. Try again shortly.")
            self.reserved_bytes += size

    def return_memory(self, size: int) -> None:
        with self._lock:
            self.reserved_bytes -= size


class Turn:
    """One request's share of the pool: a place, memory and open files, all given back when it ends."""

    def __init__(self, pool: Pool, request: Request, large_lane: Lane):
        self.pool = pool
        self.request = request
        self.resources = ExitStack()
        self.is_large = False
        self._large_lane = large_lane
        self._needed = 0
        self._taken = 0
        self._abandoned = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.pool.return_memory(self._taken)
        self.resources.close()

    def enlarge(self) -> None:
        """Take a place among the large requests, or refuse if there is none."""
        if not self.is_large:
            self.resources.enter_context(self._large_lane)
            self.is_large = True

    @property
    def threads(self) -> int:
        """A solve's thread budget. Its helpers spin, so they get only cores that no other request wants."""
        return max(1, self.pool.settings.threads // self._large_lane.taken) if self.is_large else 1

    def reserve(self, size: int) -> None:
        """Claim memory before allocating it."""
        self.check()
        self._needed += size
        budget = self.pool.settings.memory_bytes
        if self._needed - FREE_BYTES > budget:
            raise TooLargeError(
                f"This request needs at least {self._needed // MIB:,} MiB of memory, and the service has "
                f"{budget // MIB:,} MiB for requests (PROXIMAP_MEMORY_BYTES). Send less data."
            )
        if (more := self._needed - FREE_BYTES - self._taken) > 0:
            self.pool.take_memory(more)
            self._taken += more

    def check(self, _progress: object = None) -> None:
        """Stop work whose result nobody will get."""
        if self._abandoned:
            raise ClientDisconnect
        if time.monotonic() > self.pool.stop_at:
            raise NotReadyError("The service is shutting down. Send the request again.")

    async def run(self, work: Callable[[], Result]) -> Result:
        """Call `work` in a thread. The body must have been received, since the connection is watched."""
        # The first call of a kernel compiles it, which must not count against a time limit.
        await self.pool.warm.wait()
        self.check()
        if not self.is_large:
            with self.pool.small:
                return await asyncio.wrap_future(self.pool.small.executor.submit(work))
        queued = self._large_lane.executor.submit(work)
        result = asyncio.wrap_future(queued)
        disconnect: asyncio.Future[Any] = asyncio.ensure_future(self._disconnect())
        try:
            await asyncio.wait([result, disconnect], return_when=asyncio.FIRST_COMPLETED)
        finally:
            disconnect.cancel()
            self._abandoned = not result.done()
        if self._abandoned and queued.cancel():
            raise ClientDisconnect
        return await result  # Abandoned work keeps its place and memory until it has stopped.

    async def _disconnect(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


def pool_of(request: Request) -> Pool:
    pool: Pool = request.app.state.pool
    return pool
