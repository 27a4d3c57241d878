"""The route that maps many small sets of data in one request."""

import asyncio
from contextlib import ExitStack
from dataclasses import fields
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from proximap import Embedding, Options
from proximap.operations.embed import EMBED
from proximap_service.batches import MOST_REQUESTS, Share, answer_share
from proximap_service.errors import UnsupportedBodyError
from proximap_service.formats.writers.models import result_model
from proximap_service.http.access import Owner
from proximap_service.http.delegation import run_task
from proximap_service.http.examples import EXAMPLES
from proximap_service.http.problems import problem_responses
from proximap_service.http.replies import content_response
from proximap_service.http.schemas import REFERENCE, parameters_of, request_model
from proximap_service.http.state import pool_of
from proximap_service.http.uploads import Upload, receive
from proximap_service.pool.messages import Content
from proximap_service.problem_documents import ProblemDocument
from proximap_service.requests.headers import media_type_of
from proximap_service.requests.parts import MULTIPART
from proximap_service.requests.unknown import unknown_name

SHARE_BYTES = 16 * 1024  # A smaller share is done before another process has begun.

EmbeddingRequest: Any = request_model(EMBED)
EmbeddingReply: Any = result_model(Embedding)


class BatchRequest(BaseModel, extra="forbid"):
    """Requests for embeddings. Options in the query string are the defaults of all."""

    requests: list[EmbeddingRequest] = Field(
        description="Each as `/v1/embeddings` takes it.", max_length=MOST_REQUESTS
    )


class BatchResult(BaseModel):
    """The answer to one request of a batch. One of the two is null."""

    embedding: EmbeddingReply | None = Field(description="The map.")
    error: ProblemDocument | None = Field(description="Why there is none.")


class Batch(BaseModel):
    """The answers to a batch."""

    results: list[BatchResult] = Field(description="One for each request, in their order.")


BODY = {
    "schema": {"$ref": REFERENCE.format(model=BatchRequest.__name__)},
    "examples": {
        "two": {"value": {"requests": [each["value"] for each in list(EXAMPLES["embed"].values())[:2]]}}
    },
}

router = APIRouter(prefix="/v1", tags=["maps"], responses=problem_responses(400, 408, 413, 415, 503, 507))


@router.post(
    "/batches",
    response_model=Batch,
    openapi_extra={
        "parameters": parameters_of(Options),
        "requestBody": {"required": True, "content": {"application/json": BODY}},
    },
)
async def create_batch(request: Request, owner: Owner) -> Response:
    """Map up to 10,000 sets of data now, on all free cores. A request that fails does so alone."""
    names = [option.name for option in fields(Options)]
    if unknown := [name for name in request.query_params if name not in names]:
        raise unknown_name("option", unknown[0], names)
    if media_type_of(request.headers.get("content-type", "")) == MULTIPART:
        raise UnsupportedBodyError('A batch is one JSON object, {"requests": [...]}, and has no parts.')
    pool = pool_of(request)
    with ExitStack() as resources:
        upload = await receive(request, EMBED, pool.settings.request_limits, pool.large, resources)
        count = max(min(pool.settings.threads - pool.large.taken, upload.body.size // SHARE_BYTES), 1)
        contents = await _answered(request, owner, upload, count)
    return content_response(request, contents, "application/json", {})


async def _answered(request: Request, owner: str, upload: Upload, count: int) -> list[Content]:
    """Return the replies of `count` shares. If one fails as a whole, the others are stopped."""
    tasks = (partial(answer_share, upload.sent, Share(index, count)) for index in range(count))
    shares: list[asyncio.Task[Content]] = []
    try:
        async with asyncio.TaskGroup() as group:
            shares += (
                group.create_task(run_task(request, owner, pool_of(request).large, task, upload))
                for task in tasks
            )
    except BaseException as error:
        for share in shares:
            if not (share.cancelled() or share.exception() or isinstance(content := share.result(), bytes)):
                content.close()
        raise error.exceptions[0] if isinstance(error, ExceptionGroup) else error from None
    return [share.result() for share in shares]
