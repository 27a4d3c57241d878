"""Hands a request's work to the pool."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from starlette.requests import Request
from starlette.responses import Response

from proximap.operations.declaration import Operation
from proximap.operations.embed import EMBED
from proximap.results import Embedding
from proximap_service import tasks
from proximap_service.errors import BusyError, OutOfTimeError, TooLargeError
from proximap_service.formats.writers import RESULT_FORMATS
from proximap_service.http.negotiation import chosen_format
from proximap_service.http.replies import content_response
from proximap_service.http.revalidation import is_current, validators_of
from proximap_service.http.state import jobs_of, pool_of
from proximap_service.http.uploads import Upload, receive
from proximap_service.inspection.result import Inspection
from proximap_service.jobs.contents import REPLY
from proximap_service.jobs.errors import unless_deleted
from proximap_service.plots.options import Kind, PlotOptions
from proximap_service.pool.child import Context
from proximap_service.pool.guarded import GuardedTask
from proximap_service.pool.lanes import Lane
from proximap_service.pool.messages import Content, Reply
from proximap_service.pool.spool import SMALL_BYTES

Result = TypeVar("Result")


async def run_task(
    request: Request, owner: str, lane: Lane, task: Callable[[Context], Result], upload: Upload | None = None
) -> Result:
    """Run `task` in a process of the pool, and return its value.

    It runs in `lane`, unless it has an upload and is small.
    """

    async def find(files: tasks.JobFiles) -> Path:
        return await jobs_of(request).files_of(owner, files.job_id, result=files.result)

    guarded = GuardedTask(pool_of(request), owner, lane, request.is_disconnected, find)
    if upload is None:
        return await guarded.run(task, large=True)
    return await guarded.run(task, upload.body.content, large=upload.body.size > SMALL_BYTES)


async def answer_call(request: Request, owner: str, operation: Operation[Any]) -> Response:
    return await _answer(request, owner, operation, operation.result, tasks.answer_call)


async def inspect_call(request: Request, owner: str) -> Response:
    return await _answer(request, owner, EMBED, Inspection, tasks.inspect_call)


async def _answer(
    request: Request,
    owner: str,
    operation: Operation[Any],
    result: type,
    work: Callable[[tasks.Sent, str, Context], Reply],
) -> Response:
    """Receive a request for `operation`, and have the pool turn it into a `result` in the chosen format."""
    pool = pool_of(request)
    chosen = chosen_format(request, result)
    with ExitStack() as resources:
        upload = await receive(request, operation, pool.settings.request_limits, pool.large, resources)
        reply = await run_task(request, owner, pool.large, partial(work, upload.sent, chosen), upload)
    headers = {"Vary": "Accept"} | reply.headers
    return content_response(request, reply.content, RESULT_FORMATS[chosen].media_type, headers)


async def job_result(request: Request, owner: str, job_id: str) -> Response:
    folder = await jobs_of(request).files_of(owner, job_id, result=True)
    chosen = chosen_format(request, Embedding)
    with unless_deleted():
        headers = await asyncio.to_thread(validators_of, request, job_id, folder / REPLY, chosen)
    if is_current(request, headers["ETag"]):
        return Response(status_code=304, headers=headers)
    content: Content
    if chosen == "json":
        with unless_deleted():  # Opened before the reply starts, so that a delete cannot cut it short.
            content = await asyncio.to_thread((folder / REPLY).open, "rb")
    else:
        task = partial(tasks.convert_result, chosen, folder)
        try:
            reply = await run_task(request, owner, pool_of(request).drawing, task)
        except (OutOfTimeError, TooLargeError) as error:  # The caller sent nothing that could be smaller.
            raise BusyError(
                f"The service lacks the time or memory to write this result as {chosen}. Ask for JSON."
            ) from error
        content, headers = reply.content, headers | reply.headers
    return content_response(request, content, RESULT_FORMATS[chosen].media_type, headers)


async def job_plot(request: Request, owner: str, job_id: str, kind: Kind, options: PlotOptions) -> Reply:
    return await _from_result(request, owner, job_id, partial(tasks.draw_result, kind, options))


async def job_details(request: Request, owner: str, job_id: str) -> Content:
    return await _from_result(request, owner, job_id, tasks.list_details)


async def _from_result(
    request: Request, owner: str, job_id: str, task: Callable[[Path, Context], Result]
) -> Result:
    folder = await jobs_of(request).files_of(owner, job_id, result=True)
    return await run_task(request, owner, pool_of(request).drawing, partial(task, folder))
