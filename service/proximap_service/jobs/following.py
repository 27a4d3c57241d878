"""Waiting on a job, by looking at its record less often as the wait grows."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from proximap_service.jobs.errors import NoSuchJobError, StoreUnavailableError
from proximap_service.jobs.schemas import Job
from proximap_service.jobs.service import Jobs

KEEP_ALIVE_SECONDS = 15

IsWanted = Callable[[], Awaitable[bool]]


async def wait_for_end(jobs: Jobs, owner: str, job_id: str, seconds: float, is_wanted: IsWanted) -> Job:
    """The job once it has ended, or as it is after `seconds`."""
    began = time.monotonic()
    while True:
        job = await jobs.find(owner, job_id)
        if job.has_ended or time.monotonic() >= began + seconds or not await _pause(began, is_wanted):
            return job


async def changes(jobs: Jobs, owner: str, job: Job, is_wanted: IsWanted) -> AsyncIterator[Job | None]:
    """`job`, then each new state until it ends or is deleted. None marks a long time without one."""
    began = spoke = time.monotonic()
    told = None
    while True:
        if job != told or time.monotonic() > spoke + KEEP_ALIVE_SECONDS:
            yield None if job == told else job
            told, spoke = job, time.monotonic()
        if job.has_ended or not await _pause(began, is_wanted):
            return
        try:
            with suppress(StoreUnavailableError):
                job = await jobs.find(owner, job.id)
        except NoSuchJobError:
            return


async def _pause(began: float, is_wanted: IsWanted) -> bool:
    """Wait before the next look. False if there should be none."""
    await asyncio.sleep(min(0.005 + (time.monotonic() - began) / 20, 0.25))
    return await is_wanted()
