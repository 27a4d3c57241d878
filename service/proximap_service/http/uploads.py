"""A request's body, received within its limits and with gzip undone."""

import asyncio
import gzip
import io
import tempfile
import zlib
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import BinaryIO, cast

from starlette.requests import Request

from proximap.errors import quoted
from proximap_service.errors import StalledUploadError, UnreadableBodyError, UnsupportedBodyError
from proximap_service.limits import Limits
from proximap_service.pool.admission import Turn
from proximap_service.settings import MIB

SMALL_BODY = MIB
PROGRESS_BYTES = 64 * 1024
GZIP_MAGIC = b"\x1f\x8b"


async def receive_body(turn: Turn, limits: Limits) -> BinaryIO:
    """The body at offset 0: in memory if it is small, else in an unnamed file that ends with the turn."""
    headers = turn.request.headers
    encoding = headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise UnsupportedBodyError(
            f"Content-Encoding {quoted(encoding)} is not supported. Send gzip, or no compression.",
            {"Accept-Encoding": "gzip"},
        )
    announced = int(headers.get("content-length", 0))
    limits.check_bytes(announced)
    if announced > SMALL_BODY:
        turn.enlarge()
    body = await _spooled(_arriving(turn.request, turn.pool.settings.upload_timeout), turn, limits)
    if encoding != "identity":
        body = await _inflated(body, turn, limits)
    if peek(body, 2) == GZIP_MAGIC:
        body = await _inflated(body, turn, limits)
    if not peek(body, 1):
        raise UnreadableBodyError("The body is empty. Send JSON, or a file with `curl --data-binary @FILE`.")
    return body


def peek(body: BinaryIO, size: int) -> bytes:
    head = body.read(size)
    body.seek(0)
    return head


async def _arriving(request: Request, timeout: float) -> AsyncIterator[bytes]:
    """The chunks as they come. A trickle counts as a stall, or it could hold its place for ever."""
    clock = asyncio.get_running_loop().time
    chunks = request.stream()
    remaining, received = timeout, 0
    while True:
        began = clock()
        try:
            async with asyncio.timeout(remaining):
                chunk = await anext(chunks, b"")
        except TimeoutError:
            raise StalledUploadError(
                f"Less than 64 KiB of the body arrived in {timeout:g} s (PROXIMAP_UPLOAD_TIMEOUT). "
                "Check Content-Length and the connection, and send it again.",
                {"Connection": "close"},
            ) from None
        if not chunk:
            return
        remaining, received = remaining - (clock() - began), received + len(chunk)
        if received >= PROGRESS_BYTES:
            remaining, received = timeout, 0
        yield chunk


async def _spooled(chunks: AsyncIterator[bytes], turn: Turn, limits: Limits) -> BinaryIO:
    file: BinaryIO | None = None
    held: list[bytes] = []
    size = written = 0
    async for chunk in chunks:
        size += len(chunk)
        limits.check_bytes(size)
        turn.check()
        held.append(chunk)
        if size - written > SMALL_BODY:
            file = file or _spool_file(turn)
            await asyncio.to_thread(_append, file, held)
            held, written = [], size
    if file is None:
        return io.BytesIO(b"".join(held))
    await asyncio.to_thread(_append, file, held)
    file.seek(0)
    return file


async def _inflated(packed: BinaryIO, turn: Turn, limits: Limits) -> BinaryIO:
    def next_block() -> bytes:
        block = stream.read(SMALL_BODY + 1)
        limits.check_bytes(stream.tell())
        return block

    def inflate_into(file: BinaryIO) -> BinaryIO:
        _append(file, chain([first], iter(next_block, b"")))
        file.seek(0)
        return file

    try:
        with packed, gzip.GzipFile(fileobj=cast(BinaryIO, _Watched(packed, turn)), mode="rb") as stream:
            first = await turn.run(next_block)
            if len(first) <= SMALL_BODY:
                return io.BytesIO(first)
            return await turn.run(partial(inflate_into, _spool_file(turn)))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UnreadableBodyError(
            "The body is not whole gzip data. Send the file with `curl --data-binary`: `-d` damages it."
        ) from None


@dataclass(frozen=True)
class _Watched:
    """Gzip data may be long and yield nothing, so it is the reads that notice when the client has gone."""

    file: BinaryIO
    turn: Turn

    def read(self, size: int) -> bytes:
        self.turn.check()
        return self.file.read(size)


def _append(file: BinaryIO, chunks: Iterable[bytes]) -> None:
    file.writelines(chunks)
    file.flush()


def _spool_file(turn: Turn) -> BinaryIO:
    turn.enlarge()
    # Not the system's temporary folder by default, which is often held in memory.
    settings = turn.pool.settings
    return turn.resources.enter_context(tempfile.TemporaryFile(dir=settings.spool_dir or settings.data_dir))
