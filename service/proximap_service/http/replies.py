"""Replies that cost little memory however slowly they are read."""

import asyncio
import io
from collections.abc import AsyncIterator, Mapping
from typing import BinaryIO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from proximap_service.http.state import pool_of
from proximap_service.pool.messages import Content
from proximap_service.pool.spool import Spool

FORMAT = "format"
BLOCK_BYTES = 64 * 1024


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
