"""One solve's threads, deadline and progress."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self, TypeVar

import numpy as np

from proximap.errors import TimeLimitError
from proximap.results import Progress
from proximap.runtime.blas import SERIAL_BLAS
from proximap.runtime.machine import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")
Listener = Callable[[Progress], None]

MAX_THREADS = 8  # No pass has more parts.
PAIRS_PER_CALL = 1e8  # Visits to a matrix's pairs in one call of a kernel: about 20 ms in two dimensions.
REPORT_SECONDS, GRACE_SECONDS = 0.01, 1.0
_UNSEEN = nullcontext()


class _Abandoned(Exception):
    """Ends a helper thread's task once the solve has failed or been cancelled."""


class Run:
    """Shares out work, keeps the deadline and reports progress.

    Callers cut work into pieces by its size alone, so that no answer depends on the number of threads.
    """

    def __init__(
        self, threads: int | None, listener: Listener | None = None, time_limit: float | None = None
    ):
        self.stress_unit = 1.0  # Turns the solvers' stress into the caller's.
        self.timed_out = False
        self._helpers = max(min(threads or usable_cores(), MAX_THREADS), 1) - 1
        self._listener = listener
        self._began = time.perf_counter()
        self._time_limit = time_limit or np.inf
        self._cut_off = np.inf
        self._parent: Run | None = None
        self._pool: ThreadPoolExecutor | None = None  # Most small solves never need it.
        self._owner = threading.get_ident()
        self._sharing = self._abandoned = False
        self._span = (0.0, 1.0)
        self._fraction, self._phase, self._iteration = 0.0, "start", 0
        self._stress: float | None = None
        self._reported = -np.inf

    def __enter__(self) -> Self:
        SERIAL_BLAS.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True
        try:
            if self._pool:
                self._pool.shutdown()
        finally:
            SERIAL_BLAS.__exit__()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    @property
    def seconds_left(self) -> float:
        return self._time_limit - self.seconds

    def out_of_time(self) -> bool:
        """Say whether the time limit has passed, and remember if so.

        Ask only before work that a yes will skip: the result then says that time ran out.
        """
        self.timed_out = self.timed_out or self.seconds > self._time_limit
        return self.timed_out

    def require_time(self) -> None:
        """Raise `TimeLimitError` if the time limit and a short grace period have passed.

        This is for work before there is any map to return. Such work may overrun a little, as small data
        always does.
        """
        if self.seconds > self._time_limit + GRACE_SECONDS:
            raise TimeLimitError(
                f"`time_limit` ran out after {self._time_limit:g} s, while distances were still being "
                "computed. Raise it, send a job, or use fewer features or a cheaper `metric`.",
                field="time_limit",
            )

    @contextmanager
    def cut_off_after(self, seconds: float | None) -> Iterator[None]:
        """Make `report` raise `TimeLimitError` inside the block, once the run is `seconds` old.

        This is for work that is of no use unless it is whole.
        """
        self._cut_off = np.inf if seconds is None else seconds
        try:
            yield
        finally:
            self._cut_off = np.inf

    def child(self) -> "Run":
        """Return a run for a solve within this one, with its own state and no time limit.

        It shares the threads that are idle, and ends when this one is cancelled or cut off.
        """
        child = Run(1)
        child._parent = self
        child._helpers = 0 if self._sharing else self._helpers
        return child

    def stage(self, phase: str | None, begin: float, end: float) -> AbstractContextManager[None]:
        """Return a context that names a phase, from share `begin` to `end` of the present stage."""
        return self._stage(phase, begin, end) if self._listener and not self._sharing else _UNSEEN

    @contextmanager
    def _stage(self, phase: str | None, begin: float, end: float) -> Iterator[None]:
        low, high = outer = self._span
        self._span, self._phase = (low + begin * (high - low), low + end * (high - low)), phase or self._phase
        self.report(0.0)
        try:
            yield
            self.report(1.0)
        finally:
            self._span = outer

    def report(
        self, share: float | None = None, iteration: int | None = None, stress: float | None = None
    ) -> None:
        """Note how much of the stage is done, and give the caller a chance to cancel."""
        if self._abandoned:
            raise _Abandoned
        if self._parent:
            self._parent.report()
        if self._cut_off < np.inf and self.seconds > self._cut_off:
            raise TimeLimitError("`time_limit` ran out.", field="time_limit")
        if not self._listener:
            return
        if share is not None and not self._sharing:
            self._advance(share)
        if stress is not None:
            self._iteration, self._stress = iteration or 0, stress * self.stress_unit
        if threading.get_ident() == self._owner and self.seconds > self._reported:
            self._reported = self.seconds + REPORT_SECONDS
            self._listener(Progress(self._fraction, self._phase, self._iteration, self._stress))

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], *, counts: bool = False
    ) -> list[Result]:
        """Return `task` of each item, computed on all threads.

        With `counts`, progress through the items is that of the present stage.
        """
        if self._sharing or len(items) < 2:
            return [self._reporting(task, item) for item in items]
        results: list[Any] = [None] * len(items)
        queue = iter(range(len(items)))

        def drain() -> None:
            for index in queue:
                if counts:
                    self._advance(index / len(items))
                results[index] = self._reporting(task, items[index])

        self._sharing = True
        helpers = self._start(drain, len(items) - 1)
        try:
            drain()
            self._join(helpers)
        except BaseException:
            self._recall(helpers)
            raise
        finally:
            self._sharing = False
        return results

    def in_turn(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return `task` of each item, one at a time, so that each call may use all threads.

        Each item is an equal part of the present stage.
        """
        results = []
        for index, item in enumerate(items):
            with self.stage(None, index / len(items), (index + 1) / len(items)):
                results.append(task(item))
        return results

    @contextmanager
    def helped_by(self, task: Callable[[], object]) -> Iterator[None]:
        """Run `task` on the idle threads during the block. The block must make `task` return."""
        helpers = [] if self._sharing else self._start(task, self._helpers)
        yield
        self._join(helpers)

    def _recall(self, helpers: list[Future[None]]) -> None:
        """End the helpers' tasks at their next report, so that the run can go on after a failure."""
        self._abandoned = True
        wait([helper for helper in helpers if not helper.cancel()])
        self._abandoned = False

    def _advance(self, share: float) -> None:
        low, high = self._span
        self._fraction = max(self._fraction, low + min(share, 1.0) * (high - low))

    def _reporting(self, task: Callable[[Item], Result], item: Item) -> Result:
        self.report()
        return task(item)

    def _start(self, task: Callable[[], object], most: int) -> list[Future[Any]]:
        return [self._threads().submit(task) for _ in range(min(self._helpers, most))]

    def _threads(self) -> ThreadPoolExecutor:
        if self._parent:
            return self._parent._threads()
        self._pool = self._pool or ThreadPoolExecutor(self._helpers, "proximap")
        return self._pool

    def _join(self, helpers: Iterable[Future[None]]) -> None:
        for helper in helpers:
            if not helper.cancel():
                while wait([helper], 0.1).not_done:
                    self.report()
                helper.result()


def blocks(count: int, cost: float, per_block: float = 5e5) -> list[tuple[int, int]]:
    """Split `count` items of some `cost` each into ranges that cost about `per_block`.

    The items may be rows, for example, and the cost their pairs.
    """
    step = max(int(per_block / max(cost, 1)), 1)
    return [(first, min(first + step, count)) for first in range(0, count, step)]
