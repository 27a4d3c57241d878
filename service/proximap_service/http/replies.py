"""Replies that cost little memory however slowly they are read."""

import asyncio
import io
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack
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
    request: Request, content: Content | list[Content], media_type: str, headers: Mapping[str, str]
) -> Response:
    """Return a reply of one content, or of several in a row."""
    if isinstance(content, bytes) and len(content) <= BLOCK_BYTES:
        return Response(content, headers=headers, media_type=media_type)
    return _BlockResponse(
        content if isinstance(content, list) else [content], pool_of(request).spool, media_type, headers
    )


class _BlockResponse(StreamingResponse):
    """A reply sent a block at a time, as the client takes it. Its files are closed however it ends."""

    def __init__(self, contents: list[Content], spool: Spool, media_type: str, headers: Mapping[str, str]):
        self._files: list[BinaryIO] = [
            io.BytesIO(each) if isinstance(each, bytes) else each for each in contents
        ]
        self._held = spool.holding(sum(len(each) for each in contents if isinstance(each, bytes)))
        length = {"Content-Length": str(sum(file.seek(0, io.SEEK_END) for file in self._files))}
        super().__init__(self._blocks(), headers={**headers, **length}, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as files, self._held:
            for file in self._files:
                files.enter_context(file)
            await super().__call__(scope, receive, send)

    async def _blocks(self) -> AsyncIterator[bytes]:
        for file in self._files:
            file.seek(0)
            while block := await asyncio.to_thread(file.read, BLOCK_BYTES):
                yield block
