"""A request's body, received within its limits."""

import asyncio
import io
import tempfile
from collections.abc import AsyncIterator, Iterable
from typing import BinaryIO

from starlette.requests import Request

from proximap.errors import quoted
from proximap_service.errors import StalledUploadError, UnsupportedBodyError
from proximap_service.limits import Limits
from proximap_service.pool.admission import Turn
from proximap_service.settings import MIB

SMALL_BODY = MIB
PROGRESS_BYTES = 64 * 1024


async def receive_body(turn: Turn, limits: Limits) -> tuple[BinaryIO, bool]:
    """The body, in memory or in an unnamed file that ends with the turn, and whether it is gzipped."""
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
    return body, encoding != "identity"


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


def _append(file: BinaryIO, chunks: Iterable[bytes]) -> None:
    file.writelines(chunks)
    file.flush()


def _spool_file(turn: Turn) -> BinaryIO:
    turn.enlarge()
    # Not the system's temporary folder by default, which is often held in memory.
    settings = turn.pool.settings
    return turn.resources.enter_context(tempfile.TemporaryFile(dir=settings.spool_dir or settings.data_dir))
