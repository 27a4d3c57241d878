"""The format that a client asks for, and replies that cost little memory however slowly they are read."""

import asyncio
import io
from collections.abc import AsyncIterator, Mapping
from typing import BinaryIO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from proximap.errors import InputError, quoted
from proximap_service.formats.writers import formats_of
from proximap_service.http.state import pool_of
from proximap_service.pool.messages import Content
from proximap_service.pool.spool import Spool

FORMAT = "format"
BLOCK_BYTES = 64 * 1024


def chosen_format(request: Request, result: type) -> str:
    """The one that `format` names, or else the one that `Accept` prefers."""
    named, formats = request.query_params.getlist(FORMAT), formats_of(result)
    if len(named) > 1:
        raise InputError(f"`{FORMAT}` is given twice. Keep one.", field=FORMAT)
    if named and named[0] not in formats:
        choices = ", ".join(formats)
        raise InputError(
            f"`{FORMAT}` cannot be {quoted(named[0])} here. Use one of: {choices}.", field=FORMAT
        )
    return named[0] if named else _preferred_format(request, result)


def _preferred_format(request: Request, result: type) -> str:
    """The format that `Accept` ranks highest. A tie, as generated clients send, goes to the default."""
    qualities = {}
    for entry in request.headers.get("accept", "").lower().replace(" ", "").split(","):
        media_type, *parameters = entry.split(";")
        try:
            qualities[media_type] = next((float(each[2:]) for each in parameters if each[:2] == "q="), 1.0)
        except ValueError:
            continue
    ranks = {name: qualities.get(each.media_type, 0) for name, each in formats_of(result).items()}
    best = max(ranks, key=ranks.__getitem__)
    return best if ranks[best] >= qualities.get("*/*", 0) else next(iter(ranks))


def content_response(
    request: Request, content: Content, media_type: str, headers: Mapping[str, str]
) -> Response:
    if isinstance(content, bytes) and len(content) <= BLOCK_BYTES:
        return Response(content, headers=headers, media_type=media_type)
    return _BlockResponse(content, pool_of(request).spool, media_type, headers)


class _BlockResponse(StreamingResponse):
    """Sent a block at a time, as the client takes it. The file is closed however the reply ends."""

    def __init__(self, content: Content, spool: Spool, media_type: str, headers: Mapping[str, str]):
        self._file: BinaryIO = io.BytesIO(content) if isinstance(content, bytes) else content
        self._held = spool.holding(len(content) if isinstance(content, bytes) else 0)
        length = {"Content-Length": str(self._file.seek(0, io.SEEK_END))}
        super().__init__(self._blocks(), headers={**headers, **length}, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file, self._held:
            await super().__call__(scope, receive, send)

    async def _blocks(self) -> AsyncIterator[bytes]:
        self._file.seek(0)
        while block := await asyncio.to_thread(self._file.read, BLOCK_BYTES):
            yield block
