"""A request's body, received within its limits. It waits in the spool, and takes no place in the pool."""

import asyncio
from collections.abc import Collection
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from starlette.requests import ClientDisconnect, Request

from proximap.errors import quoted
from proximap.operations.declaration import Operation
from proximap_service.errors import StalledUploadError, UnsupportedBodyError
from proximap_service.http.replies import FORMAT
from proximap_service.http.state import pool_of
from proximap_service.limits import Limits
from proximap_service.pool.lanes import Lane
from proximap_service.pool.spool import SMALL_BYTES, OpenFile, SpooledBody
from proximap_service.requests.headers import check_headers
from proximap_service.tasks import Sent

PROGRESS_BYTES = 64 * 1024


@dataclass(frozen=True)
class Upload:
    sent: Sent
    body: SpooledBody


async def receive(
    request: Request,
    operation: Operation[Any],
    limits: Limits,
    large_lane: Lane,
    resources: ExitStack,
    own_query: Collection[str] = (),
    named_file: OpenFile | None = None,
) -> Upload:
    """Receive a request's body into the spool, where it stays until `resources` is closed.

    What the headers rule out is refused before the body is read. `own_query` names the parameters that the
    route reads itself. `named_file` is passed to `SpooledBody`.
    """
    pool = pool_of(request)
    headers = request.headers
    query = [
        (name, value)
        for name, value in request.query_params.multi_items()
        if name not in (FORMAT, *own_query)
    ]
    content_type = headers.get("content-type", "")
    check_headers(operation, content_type, query)
    encoding = headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise UnsupportedBodyError(
            f"Content-Encoding {quoted(encoding)} is not supported. Send gzip, or no compression.",
            {"Accept-Encoding": "gzip"},
        )
    announced = int(headers.get("content-length", 0))
    limits.check_bytes(announced)
    if announced > SMALL_BYTES:
        large_lane.check_room(getattr(request.state, "owner", ""))
    body = resources.enter_context(closing(SpooledBody(pool.spool, named_file)))
    await _fill(body, request, limits, pool.settings.upload_timeout)
    sent = Sent(operation.name, content_type, query, encoding != "identity", limits)
    return Upload(sent, body)


async def _fill(body: SpooledBody, request: Request, limits: Limits, timeout: float) -> None:
    """Stream the request's body into `body`, and refuse one that is too large or stalls.

    A trickle counts as a stall, or it could keep its connection for ever.
    """
    clock = asyncio.get_running_loop().time
    remaining, counted, has_more = timeout, 0, True
    while has_more:
        began = clock()
        try:
            async with asyncio.timeout(remaining):
                message = await request.receive()
        except TimeoutError:
            raise StalledUploadError(
                f"Less than 64 KiB of the body arrived in {timeout:g} s (PROXIMAP_UPLOAD_TIMEOUT). "
                "Check Content-Length and the connection, and send it again.",
                {"Connection": "close"},
            ) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        remaining, has_more = remaining - (clock() - began), message["more_body"]
        limits.check_bytes(body.size + len(message["body"]))
        # Not `request.stream()`, which keeps each chunk in memory until the next has come.
        await body.append(message.pop("body"))
        if body.size - counted >= PROGRESS_BYTES:
            remaining, counted = timeout, body.size
