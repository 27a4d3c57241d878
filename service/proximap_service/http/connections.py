"""Limits on connections, which uvicorn lacks: a cap, and an end to those that wait on their client."""

import asyncio
import resource
import time
from collections.abc import Collection
from contextlib import suppress
from operator import attrgetter
from typing import Any, cast

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from proximap_service.errors import BusyError
from proximap_service.http.problems import problem_response
from proximap_service.http.uploads import PROGRESS_BYTES
from proximap_service.settings import Settings

HEADER_SECONDS = 10
# A client that has taken longer than this over its headers is the first to lose its place at the cap.
PROMPT_HEADER_SECONDS = 1
# Open files that are left for the pool, the store and connections that were only just accepted.
OTHER_FILES = 256
# All connections together read about this much at a time, which bounds the memory that waits in buffers.
ALL_READ_BYTES = 8 * 2**20
# Each read costs a round of the event loop. Larger ones would no longer fit in the processor's cache.
LEAST_READ_BYTES, MOST_READ_BYTES = 16 * 1024, 2**20


def connection_cap(settings: Settings) -> int:
    """Return the most connections allowed, by the settings and the limit on open files.

    Each connection may need a second open file, for its body or its reply.
    """
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return settings.max_connections
    return min(settings.max_connections, max(files - OTHER_FILES, files // 4) // 2)


def keep_read_buffers() -> None:
    """Stop glibc from freeing the pages of each read's copies. New ones cost more than the read.

    It keeps twice the size of the largest block that was ever freed (mallopt(3), M_MMAP_THRESHOLD).
    """
    bytes(6 * MOST_READ_BYTES)


class _LingeringTransport:
    """A transport that delays closing while a request's body still arrives.

    Closing the socket then would reset it, and the client would lose its refusal. So the first `close` then
    only ends the output. The client's own close or a timeout does the rest.
    """

    def __init__(self, transport: asyncio.Transport, parser: h11.Connection):
        self.is_lingering = False
        self._transport, self._parser = transport, parser

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def close(self) -> None:
        if self._parser.their_state is h11.SEND_BODY and not self.is_lingering:
            self.is_lingering = True
            with suppress(OSError):  # The client has gone already.
                self._transport.write_eof()
        else:
            self._transport.close()


class Connection(H11Protocol, asyncio.BufferedProtocol):
    """uvicorn's HTTP/1.1, which also knows since when its client has made no progress."""

    settings: Settings
    _buffer = memoryview(bytearray(MOST_READ_BYTES))  # One for all: h11 copies each read at once.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._lingering = _LingeringTransport(transport, self.conn)
        super().connection_made(cast(asyncio.Transport, self._lingering))
        self._note_progress()
        if len(self.connections) > connection_cap(self.settings):  # Idle sockets must not lock everyone out.
            self._most_expendable()._turn_away()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer[: max(LEAST_READ_BYTES, ALL_READ_BYTES // max(1, len(self.connections)))]

    def buffer_updated(self, nbytes: int) -> None:
        if self._lingering.is_lingering:
            return
        self._received += nbytes
        if self._received >= PROGRESS_BYTES or self._is_kept_alive():
            self._note_progress()
        self.data_received(cast(bytes, self._buffer[:nbytes]))

    def resume_writing(self) -> None:
        self._note_progress()
        super().resume_writing()

    def on_response_complete(self) -> None:
        self._note_progress()
        super().on_response_complete()

    def end_if_stalled(self) -> bool:
        """Abort the connection if its client has stalled, and return whether it was aborted.

        The server calls this about once a second. A stalled upload is left to its route, which answers 408.
        """
        if self._is_sending():
            patience = self.settings.upload_timeout
        elif self._is_kept_alive():  # uvicorn times these too, unless a body went on after its reply.
            patience = self.settings.keep_alive
        elif self._is_between_requests():
            patience = min(self.settings.upload_timeout, HEADER_SECONDS)
        else:
            if not self._is_uploading():
                self._note_progress()
            return False
        if is_stalled := time.monotonic() > self._progressed + patience + 1:
            self.transport.abort()
        return is_stalled

    def _note_progress(self) -> None:
        self._progressed, self._received = time.monotonic(), 0

    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _is_kept_alive(self) -> bool:
        """Tell whether the connection has had a reply, and nothing of a further request has come."""
        return self.cycle is not None and self.conn.their_state is h11.IDLE and not self.conn.trailing_data[0]

    def _is_uploading(self) -> bool:
        return self.cycle.more_body and not self.cycle.response_started

    def _owes_headers(self) -> bool:
        return self._is_between_requests() and not (self._is_sending() or self._is_kept_alive())

    def _is_sending(self) -> bool:
        return bool(self.transport.get_write_buffer_size())

    def _waits_on_client(self) -> bool:
        return self._is_between_requests() or self._is_sending() or self._is_uploading()

    def _most_expendable(self) -> "Connection":
        """Return the connection that has waited longest on its client, or this new one if all are busy.

        Connections that owe their headers go first if one is late, or if they are the majority. So a burst of
        silent sockets displaces no connection that is in use.
        """
        peers = cast(Collection[Connection], self.connections)
        progressed = attrgetter("_progressed")
        silent = [peer for peer in peers if peer._owes_headers()]
        oldest = min(silent, key=progressed)
        if 2 * len(silent) > len(peers) or time.monotonic() > oldest._progressed + PROMPT_HEADER_SECONDS:
            return oldest
        return min(filter(Connection._waits_on_client, peers), key=progressed)

    def _turn_away(self) -> None:
        self.connections.discard(self)
        if self.cycle is None or not self.cycle.response_started:
            self.transport.write(REFUSAL)
        self.transport.abort()


def _refusal() -> bytes:
    response = problem_response(
        BusyError(
            "The service has too many connections (PROXIMAP_MAX_CONNECTIONS). Try again shortly.",
            {"Connection": "close"},
        )
    )
    headers = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
    return b"HTTP/1.1 503 Service Unavailable\r\n" + headers + b"\r\n" + response.body


REFUSAL = _refusal()
