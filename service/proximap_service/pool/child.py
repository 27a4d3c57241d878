"""Inside a process of the pool: it runs one task after another, until the API closes its socket."""

import gc
import io
import os
import pickle
import socket
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from proximap_service.errors import ServiceError, reported
from proximap_service.logs import configure_logging, request_id, traceparent
from proximap_service.pool.guard import NICENESS, Deadline
from proximap_service.pool.messages import (
    LENGTH,
    Assignment,
    Content,
    CoreRequest,
    Done,
    MemoryRequest,
    Question,
    Reply,
    framed,
    receive_file,
    send_file,
)
from proximap_service.pool.spool import make_spool_folder
from proximap_service.settings import MIB, Settings

# Readers reserve memory block by block. The API hears of it in steps of this size.
RESERVE_STEP = 4 * MIB


class Link:
    """The sockets to the API."""

    def __init__(self, messages: socket.socket, files: socket.socket):
        self.files = files
        self._messages = messages
        self._incoming = messages.makefile("rb")

    def send(self, message: object) -> None:
        self._messages.sendall(framed(message))

    def receive(self) -> Any:
        if not (header := self._incoming.read(LENGTH.size)):
            os._exit(0)
        return pickle.loads(self._incoming.read(*LENGTH.unpack(header)))

    def ask(self, message: object) -> Any:
        self.send(message)
        if isinstance(answer := self.receive(), ServiceError):
            raise answer
        return answer


class Context:
    """What a task has: the request's body, and the means to claim time, memory and cores."""

    def __init__(self, link: Link, settings: Settings, body: BinaryIO, reply_bytes: int):
        self.settings = settings
        self.body = body
        self._link = link
        self._reply_bytes = reply_bytes
        self._needed = self._reported = 0

    def reserve(self, size: int) -> None:
        """Claim memory before allocating it, so that a refusal comes early. Real use is watched as well."""
        self._needed += size
        if self._needed > self._reported + RESERVE_STEP:
            self._link.ask(MemoryRequest(self._needed))
            self._reported = self._needed

    @contextmanager
    def memory_reused(self) -> Iterator[None]:
        """Count what is reserved inside as free again afterwards, for the same task's later work."""
        before = self._needed
        try:
            yield
        finally:
            self._needed = before

    def give_way(self) -> None:
        """Let any task that waits for this one's core have its turn first."""
        self._link.ask(Question(None))

    def wait_for_core(self) -> int:
        """Wait for a core among the large requests, and return the number of threads to use."""
        return int(self._link.ask(CoreRequest()))

    def limit_time(self, deadline: Deadline) -> None:
        """Replace the deadline. Time that the task spends waiting is added to it."""
        self._link.send(deadline)

    def ask(self, subject: object) -> Any:
        return self._link.ask(Question(subject))

    def reply(self, blocks: Iterable[bytes]) -> Content:
        """Collect the blocks as a task's value: joined if they are small, else in a temporary file."""
        rest, held, size = iter(blocks), [], 0
        for block in rest:
            held.append(block)
            if (size := size + len(block)) > self._reply_bytes:
                with ExitStack() as on_error:
                    file = on_error.enter_context(tempfile.TemporaryFile(dir=self.settings.spool_folder))
                    file.writelines(chain(held, rest))
                    file.flush()
                    on_error.pop_all()
                    return file
        return b"".join(held)


def serve(messages: socket.socket, files: socket.socket) -> None:
    """Take the settings from the first message, and run the task in each further one."""
    gc.freeze()  # A full collection would walk numba's many objects, and copy the pages that hold them.
    os.nice(NICENESS)
    threading.Thread(target=_exit_with_api, daemon=True).start()
    link = Link(messages, files)
    with suppress(ConnectionError):
        settings = link.receive()
        configure_logging(settings)
        while True:
            _run_task(link.receive(), link, settings)


def _run_task(assignment: Assignment, link: Link, settings: Settings) -> None:
    request_id.set(assignment.request_id)
    traceparent.set(assignment.traceparent)
    with _opened(assignment.body, link) as body:
        try:
            make_spool_folder(settings)
            outcome = assignment.task(Context(link, settings, body, assignment.reply_bytes))
        except Exception as error:
            outcome = reported(error, "task failed").with_traceback(None)
    outcome, headers = (outcome.content, outcome.headers) if isinstance(outcome, Reply) else (outcome, None)
    if isinstance(outcome, io.BufferedRandom):
        with outcome:
            send_file(link.files, outcome)
        link.send(Done(None, has_file=True, headers=headers))
    else:
        link.send(Done(outcome, headers=headers))


def _opened(body: bytes | Path | None, link: Link) -> BinaryIO:
    if isinstance(body, Path):
        return body.open("rb")
    return receive_file(link.files) if body is None else io.BytesIO(body)


def _exit_with_api() -> None:
    """End this process, even in the middle of a task, when the API's end closes its standard input."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
