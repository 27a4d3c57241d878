"""The parts of the service that a request uses."""

from starlette.requests import Request

from proximap_service.jobs.service import Jobs
from proximap_service.pool.admission import Pool


def pool_of(request: Request) -> Pool:
    pool: Pool = request.app.state.pool
    return pool


def jobs_of(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs
