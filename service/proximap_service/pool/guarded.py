"""Runs one task in the pool, and stops its process when it takes too much time or memory."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from proximap_service.errors import ClientGoneError, NotReadyError, ServiceError, TooLargeError
from proximap_service.logs import request_id, traceparent
from proximap_service.pool.admission import Pool
from proximap_service.pool.child import Context
from proximap_service.pool.guard import CHECK_SECONDS, Deadline
from proximap_service.pool.lanes import Lane
from proximap_service.pool.messages import (
    Assignment,
    Content,
    CoreRequest,
    Done,
    MemoryRequest,
    Question,
    Reply,
    receive_file,
    send_file,
)
from proximap_service.pool.processes import Process
from proximap_service.settings import MIB

Result = TypeVar("Result")

# A request's first bytes are not counted, so that large requests cannot crowd out small ones.
FREE_BYTES = 8 * MIB
# Processor time, not time on the clock: a busy machine must not make a small request large.
SMALL_CPU_SECONDS = 0.25
WAITING_CHECK_SECONDS = 0.2


class GuardedTask:
    """One task in the pool. It holds a place in a lane, a core, memory and a process until it ends.

    `large_lane` is where the task goes if it is not small. `is_abandoned` tells whether its client has gone,
    and `answer` replies to its questions.
    """

    def __init__(
        self,
        pool: Pool,
        owner: str,
        large_lane: Lane,
        is_abandoned: Callable[[], Awaitable[bool]],
        answer: Callable[[Any], Awaitable[object]],
    ):
        self._pool, self._owner = pool, owner
        self._lane, self._large_lane = pool.small, large_lane
        self._is_abandoned = is_abandoned
        self._answer = answer
        self._place, self._core = ExitStack(), ExitStack()
        self._memory = 0
        self._process: Process | None = None
        self._started: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._deadline: Deadline | None = None  # None while the task waits.
        self._first_cpu_seconds: float | None = None

    async def run(
        self, task: Callable[[Context], Result], body: Content | Path = b"", *, large: bool
    ) -> Result:
        """Run `task` in a process of the pool, and return its value. Both must pickle."""
        self._move_to(self._large_lane if large else self._pool.small)
        work = asyncio.create_task(self._work(task, body))
        try:
            await asyncio.wait([work], timeout=CHECK_SECONDS)
            while not work.done():
                await self._check()
                if self._started.done():
                    await asyncio.wait([work], timeout=CHECK_SECONDS)
                else:  # Hundreds may be waiting, so they are checked less often.
                    await asyncio.wait(
                        [work, self._started],
                        timeout=WAITING_CHECK_SECONDS,
                        return_when=asyncio.FIRST_COMPLETED,
                    )
            outcome: Result | ServiceError = work.result()
        finally:
            await self._end(work)
        if isinstance(outcome, ServiceError):
            raise outcome
        return outcome

    async def _work(self, task: Callable[[Context], object], body: Content | Path) -> Any:
        await self._pool.warm.wait()
        await self._take_core()
        self._process = process = await self._pool.processes.take()
        self._started.set_result(None)
        self._deadline = Deadline.of_cap(self._pool.settings)
        self._assign(process, task, body)
        while not isinstance(message := await process.receive(), Done):
            if isinstance(message, Deadline):
                self._deadline = message
            else:
                process.send(await self._grant(message))
        outcome: Any = receive_file(process.files) if message.has_file else message.outcome
        self._process = None
        self._pool.processes.give_back(process)
        return outcome if message.headers is None else Reply(outcome, message.headers)

    def _assign(self, process: Process, task: Callable[[Context], object], body: Content | Path) -> None:
        inline = None
        if isinstance(body, bytes | Path):
            inline = body
        else:
            with suppress(ConnectionError):  # The next read reports a process that has just died.
                send_file(process.files, body)
        reply_bytes = self._pool.spool.memory_limit
        process.send(Assignment(task, inline, reply_bytes, request_id.get(), traceparent.get()))

    async def _grant(self, request: MemoryRequest | CoreRequest | Question) -> object:
        """Return the answer to a task's request for memory, a core or information.

        A refusal is returned too, to be raised in the task, which spares its process.
        """
        try:
            match request:
                case MemoryRequest():
                    await self._reserve(request.size)
                    return None
                case CoreRequest():
                    if self._lane is not self._large_lane:
                        self._move_to(self._large_lane)
                        with self._clock_stopped():
                            await self._take_core()
                    return self._pool.cores.share()
                case Question():
                    self._core.close()  # A store that hangs must not hold up requests that do not need it.
                    with self._clock_stopped():
                        answer = None if request.subject is None else await self._answer(request.subject)
                        await self._take_core()
                    return answer
        except ServiceError as refusal:
            return refusal

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        deadline, self._deadline, began = self._deadline, None, time.monotonic()
        try:
            yield
        finally:
            self._deadline = deadline and replace(deadline, moment=deadline.moment + time.monotonic() - began)

    async def _check(self) -> None:
        if await self._is_abandoned():
            raise ClientGoneError("The client closed the connection.")
        if time.monotonic() > self._pool.stop_at:
            raise NotReadyError("The service is shutting down. Send the request again.")
        if self._process and self._deadline:
            self._deadline.check()
            self._claim(self._process.task_memory())
            if self._lane is self._pool.small and self._cpu_seconds(self._process) > SMALL_CPU_SECONDS:
                # It cannot be made to wait, since its clock runs. The lane's places bound such tasks.
                self._move_to(self._large_lane)

    def _cpu_seconds(self, process: Process) -> float:
        """Return the task's processor time since its first check, so that a quick task is never measured."""
        used = process.cpu_seconds()
        if self._first_cpu_seconds is None:
            self._first_cpu_seconds = used
        return used - self._first_cpu_seconds

    def _move_to(self, lane: Lane) -> None:
        place = ExitStack()
        place.enter_context(self._pool.place_in(lane, self._owner))
        self._core.close()
        self._place.close()
        self._lane, self._place = lane, place

    async def _take_core(self) -> None:
        await self._lane.take_core(self._owner)
        self._core.callback(self._lane.return_core, self._owner)

    async def _reserve(self, size: int) -> None:
        memory, more = self._pool.memory, self._shortfall(size)
        if not more or memory.has_room(more, is_new=not self._memory):
            self._claim(size)
            return
        memory.check_share(self._owner, more)
        self._core.close()  # Those who hold the memory may be waiting for a core.
        with self._clock_stopped():
            await memory.wait_for_room(self._owner, more)
            self._claim(size)
            await self._take_core()

    def _claim(self, size: int) -> None:
        """Raise the memory held for the task to `size`, so it holds the most that was estimated or seen."""
        if more := self._shortfall(size):
            self._pool.memory.take(self._owner, more)
            self._memory += more

    def _shortfall(self, size: int) -> int:
        budget = self._pool.memory.budget
        if size - FREE_BYTES > budget:
            raise TooLargeError(
                f"This request needs at least {size // MIB:,} MiB of memory, and the service has "
                f"{budget // MIB:,} MiB for requests (PROXIMAP_MEMORY_BYTES). Send less data."
            )
        return max(0, size - FREE_BYTES - self._memory)

    async def _end(self, work: asyncio.Task[Any]) -> None:
        work.cancel()
        try:
            if self._process:
                self._process.kill()
                await asyncio.wait([work])
                await self._pool.processes.replace(self._process)
        finally:
            self._pool.memory.give_back(self._owner, self._memory)
            self._core.close()
            self._place.close()
