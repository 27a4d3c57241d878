"""Routes for probes and monitoring."""

from typing import Literal

from fastapi import APIRouter, Depends, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field

from proximap_service.errors import NotReadyError
from proximap_service.http.access import identify
from proximap_service.http.problems import problem_responses
from proximap_service.http.queries import check_query
from proximap_service.http.state import pool_of

router = APIRouter(
    tags=["health"], dependencies=[Depends(check_query)], responses=problem_responses(403, 422)
)


class Health(BaseModel):
    """The process is alive."""

    status: Literal["ok"]


class Readiness(BaseModel):
    """The service takes requests."""

    status: Literal["ready"]
    job_store: Literal["starting", "ok", "unavailable"] = Field(
        description="Only the job routes need the store, so its outage leaves the service ready."
    )


@router.get("/healthz")
async def get_health() -> Health:
    """Whether the process is alive."""
    return Health(status="ok")


@router.get("/readyz", responses=problem_responses(503))
async def get_readiness(request: Request) -> Readiness:
    """Whether the service can solve: its kernels are loaded, processes start, and it is not stopping."""
    pool = pool_of(request)
    if pool.closing.is_set():
        raise NotReadyError("The service is shutting down.")
    if not pool.warm.is_set():
        raise NotReadyError("The service is compiling its kernels, which is slow only the first time.")
    if not pool.processes.can_start:
        raise NotReadyError("The service cannot start the processes that solve. It keeps trying.")
    return Readiness(status="ready", job_store=request.app.state.jobs.store_status)


@router.get(
    "/metrics",
    response_class=PlainTextResponse,
    dependencies=[Depends(identify)],
    responses=problem_responses(401),
)
def get_metrics(request: Request) -> PlainTextResponse:
    """Counts and timings for Prometheus."""
    return PlainTextResponse(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
