"""The pool's processes as the API sees them: it starts, reuses and stops them.

The standard executors cannot stop one task, or let it ask for anything.
"""

import asyncio
import logging
import pickle
import socket
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any, Self

import psutil

from proximap_service.errors import BusyError, ProcessDiedError
from proximap_service.pool.forking import FORK_SERVER
from proximap_service.pool.guard import private_memory
from proximap_service.pool.messages import LENGTH, framed
from proximap_service.settings import MIB, Settings

logger = logging.getLogger(__name__)

# An allocator keeps some of what a task has freed, which speeds up the next. A process that is left with
# more than its share of the budget, held within these bounds, is replaced.
LEAST_RETAINED_BYTES, MOST_RETAINED_BYTES = 16 * MIB, 128 * MIB


class Process:
    def __init__(
        self,
        process: psutil.Process,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        files: socket.socket,
    ):
        self.files = files
        self._reader, self._writer = reader, writer
        self._process = process
        self._memory_at_birth = self._memory_when_idle = private_memory(process)

    @classmethod
    async def start(cls, settings: Settings, forker: ThreadPoolExecutor) -> Self:
        (messages, their_messages), (files, their_files) = socket.socketpair(), socket.socketpair()
        with their_messages, their_files, ExitStack() as on_error:
            on_error.enter_context(messages)
            on_error.enter_context(files)
            try:
                pid = await asyncio.wrap_future(forker.submit(FORK_SERVER.fork, their_messages, their_files))
                started = psutil.Process(pid)
            except (OSError, psutil.Error) as error:
                logger.exception("process could not be started")
                raise BusyError("The service could not start a process. Try again shortly.") from error
            streams = await asyncio.open_unix_connection(sock=messages)
            on_error.pop_all()
        process = cls(started, *streams, files)
        process.send(settings)
        return process

    @property
    def has_ended(self) -> bool:
        return self._reader.at_eof() or self._writer.is_closing()

    def send(self, message: object) -> None:
        self._writer.write(framed(message))

    async def receive(self) -> Any:
        try:
            header = await self._reader.readexactly(LENGTH.size)
            return pickle.loads(await self._reader.readexactly(*LENGTH.unpack(header)))
        except (asyncio.IncompleteReadError, ConnectionError):
            logger.warning("process died", extra={"pid": self._process.pid})
            raise ProcessDiedError(
                "The process that worked on this request died, most likely for lack of memory. "
                "Try again, or send less data."
            ) from None

    def task_memory(self) -> int:
        """Return the bytes that the process has taken since it was last idle."""
        return private_memory(self._process) - self._memory_when_idle

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return sum(self._process.cpu_times()[:2])
        return 0

    def become_idle(self) -> int:
        """Record the process's memory between tasks, and return the bytes it has kept from all its tasks."""
        self._memory_when_idle += self.task_memory()
        return self._memory_when_idle - self._memory_at_birth

    def kill(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()

    async def stop(self) -> None:
        """Kill the process, and wait until it can no longer write to any file."""
        self.kill()
        try:
            with suppress(ConnectionError):
                await self._reader.read()
        finally:
            self._writer.close()
            self.files.close()


class Processes:
    """The pool's processes: one for each task, and a few idle ones. The lanes bound the tasks."""

    def __init__(self, settings: Settings):
        self._settings = settings
        self._idle: list[Process] = []
        self._most_idle = settings.threads + 2
        share = settings.memory_bytes // 8 // self._most_idle
        self._retained_bytes = min(max(share, LEAST_RETAINED_BYTES), MOST_RETAINED_BYTES)
        self._forker = ThreadPoolExecutor(1, "fork")
        self._background: set[asyncio.Task[None]] = set()

    async def add(self) -> None:
        """Start a process and add it to the idle ones.

        The first call waits for the kernels to be compiled.
        """
        self._idle.append(await Process.start(self._settings, self._forker))

    @property
    def can_start(self) -> bool:
        """Whether a new process can be had at once."""
        return FORK_SERVER.is_ready

    def recover(self) -> None:
        """Try to start a process if that has become impossible, which replaces a fork server that has died.

        A service that is not ready gets no requests from its balancer, so it cannot leave this to them.
        """
        if not self.can_start and not self._background:
            self._in_background(self._add_spare())

    async def take(self) -> Process:
        while True:
            while self._idle:
                process = self._idle.pop()  # The last one used has the warmest caches.
                if not process.has_ended:
                    return process
                await process.stop()
            await asyncio.shield(self.add())

    def give_back(self, process: Process) -> None:
        if process.become_idle() <= self._retained_bytes and len(self._idle) < self._most_idle:
            self._idle.append(process)
        else:
            self._in_background(self.replace(process))

    async def replace(self, process: Process) -> None:
        await process.stop()
        if not self._idle:
            self._in_background(self._add_spare())

    async def _add_spare(self) -> None:
        with suppress(BusyError):  # The next task tries again, as does `recover`.
            await self.add()

    def _in_background(self, work: Coroutine[None, None, None]) -> None:
        self._background.add(task := asyncio.create_task(work))
        task.add_done_callback(self._background.discard)
