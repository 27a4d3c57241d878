"""The routes under /v1/jobs."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BeforeValidator, StringConstraints

from proximap.results import Embedding
from proximap_service.errors import ServiceError
from proximap_service.http.access import Owner
from proximap_service.http.delegation import job_result
from proximap_service.http.intake import accept
from proximap_service.http.problems import problem_responses
from proximap_service.http.queries import check_query
from proximap_service.http.schemas import EMBEDDING_REQUEST, EMBEDDING_RESPONSE, format_parameter
from proximap_service.http.state import jobs_of, pool_of
from proximap_service.jobs.following import changes, wait_for_end
from proximap_service.jobs.schemas import Job, JobFilter, JobList, JobStatus
from proximap_service.jobs.service import Jobs

router = APIRouter(prefix="/v1/jobs", tags=["jobs"], responses=problem_responses(503))

LONGEST_WAIT_SECONDS = 60
WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)
LAST_EVENT = "end"
KNOWN_QUERY = [Depends(check_query)]
LOCATION = {"Location": {"description": "The job's URL.", "schema": {"type": "string"}}}


async def _service(request: Request) -> Jobs:
    return jobs_of(request)


def _moment(text: str) -> datetime:
    """Parse an ISO 8601 time, as UTC unless it has a zone.

    Left to itself, pydantic would read a bare number such as 2026 as seconds since 1970.
    """
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("Write a time such as 2026-03-01 or 2026-03-01T09:30:00Z, with + as %2B") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


Service = Annotated[Jobs, Depends(_service)]
JobId = Annotated[str, Path(alias="id", description="The job's id.")]
Name = Annotated[str, StringConstraints(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f]*$")]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Prefer = Annotated[
    str | None,
    Header(alias="Prefer", description="`wait=N` holds the reply until the job ends, for up to 60 s."),
]


@router.post(
    "",
    status_code=202,
    responses={202: {"headers": LOCATION}, **problem_responses(400, 404, 408, 409, 413, 415, 429, 507)},
    openapi_extra=EMBEDDING_REQUEST,
)
async def submit_job(
    request: Request,
    response: Response,
    owner: Owner,
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=255,
            description="The same request with the same key returns the same job, until that is deleted.",
        ),
    ] = None,
    name: Annotated[Name | None, Query(description="Your name for the job. It need not be unique.")] = None,
    callback_url: Annotated[
        str | None,
        Query(max_length=2000, description="Where to post the Job when it ends, as a Standard Webhook."),
    ] = None,
    prefer: Prefer = None,
) -> Job:
    """Take the request of `/v1/embeddings` as a job. It is checked in full, and on disk, before the reply."""
    job = await accept(request, owner, key, name, callback_url)
    response.headers["Location"] = f"{request.scope['root_path']}{router.prefix}/{job.id}"
    if seconds := _seconds_to_wait(prefer):
        with suppress(ServiceError):  # The job is accepted, whatever happens while its caller waits.
            return await wait_for_end(jobs_of(request), owner, job.id, seconds, partial(_is_wanted, request))
    return job


@router.get("", dependencies=KNOWN_QUERY)
async def list_jobs(
    jobs: Service,
    owner: Owner,
    status: Annotated[JobStatus | None, Query(description="Only jobs with this status.")] = None,
    name: Annotated[Name | None, Query(description="Only jobs with exactly this name.")] = None,
    created_after: Annotated[
        Moment | None, Query(description="Only jobs accepted after this time; UTC unless it has a zone.")
    ] = None,
    created_before: Annotated[Moment | None, Query(description="Only those accepted before it.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most jobs on a page.")] = 50,
    cursor: Annotated[
        str | None, Query(pattern="^[0-9]{1,14}$", description="The `next_cursor` of the page before.")
    ] = None,
) -> JobList:
    """The caller's jobs, newest first."""
    wanted = JobFilter(status, name, created_after, created_before)
    return await jobs.page(owner, wanted, limit, cursor)


@router.get("/{id}", dependencies=KNOWN_QUERY, responses=problem_responses(404))
async def get_job(
    request: Request,
    jobs: Service,
    owner: Owner,
    job_id: JobId,
    prefer: Prefer = None,
) -> Job:
    """A job's status and progress."""
    return await wait_for_end(jobs, owner, job_id, _seconds_to_wait(prefer), partial(_is_wanted, request))


@router.get(
    "/{id}/events",
    dependencies=KNOWN_QUERY,
    response_class=StreamingResponse,
    responses={
        200: {"content": {"text/event-stream": {}}},
        **problem_responses(404),
    },
)
async def follow_job(
    request: Request,
    jobs: Service,
    owner: Owner,
    job_id: JobId,
    # It and its 204 are not declared, since generated clients cope with only one kind of success.
    last_event: Annotated[str | None, Header(alias="Last-Event-ID", include_in_schema=False)] = None,
) -> Response:
    """Server-sent events, each a whole Job as JSON: one now, then one for every change until the job ends.

    An `EventSource` that reconnects after the last one gets a 204, and so stops.
    """
    first = await jobs.find(owner, job_id)  # Outside the stream, where a 404 is still possible.
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    if first.has_ended and last_event == LAST_EVENT:
        return Response(status_code=204, headers=headers)
    events = (_event(job) async for job in changes(jobs, owner, first, partial(_is_wanted, request)))
    return StreamingResponse(events, headers=headers, media_type="text/event-stream")


@router.get(
    "/{id}/result",
    dependencies=KNOWN_QUERY,
    responses={
        200: EMBEDDING_RESPONSE,
        304: {"description": "The result has the ETag that If-None-Match names."},
        **problem_responses(404, 406, 409, 507),
    },
    openapi_extra={"parameters": [format_parameter(Embedding)]},
)
async def get_job_result(request: Request, owner: Owner, job_id: JobId) -> Response:
    """What `/v1/embeddings` returns for the same request. 409 unless the job has succeeded."""
    return await job_result(request, owner, job_id)


@router.post("/{id}/cancel", dependencies=KNOWN_QUERY, responses=problem_responses(404, 507))
async def cancel_job(jobs: Service, owner: Owner, job_id: JobId) -> Job:
    """Stop a job. One that has ended is left as it is."""
    return (await jobs.change(owner, job_id, lambda store: store.cancel(owner, job_id))).job


@router.delete("/{id}", status_code=204, dependencies=KNOWN_QUERY, responses=problem_responses(404, 507))
async def delete_job(jobs: Service, owner: Owner, job_id: JobId) -> None:
    """Stop a job if need be, and remove its record and files."""
    await jobs.change(owner, job_id, lambda store: store.delete(owner, job_id))


def _seconds_to_wait(prefer: str | None) -> float:
    return min(float(asked[1]), LONGEST_WAIT_SECONDS) if (asked := WAIT.search(prefer or "")) else 0


def _event(job: Job | None) -> str:
    if job is None:
        return ":\n\n"
    return f"data: {job.model_dump_json()}\n" + (f"id: {LAST_EVENT}\n\n" if job.has_ended else "\n")


async def _is_wanted(request: Request) -> bool:
    return not (pool_of(request).closing.is_set() or await request.is_disconnected())
