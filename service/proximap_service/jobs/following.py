"""Waiting on a job, by polling its record less often as the wait grows."""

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
    """Return the job once it has ended, or as it is after `seconds`."""
    began = time.monotonic()
    while True:
        job = await jobs.find(owner, job_id)
        if job.has_ended or time.monotonic() >= began + seconds or not await _pause(began, is_wanted):
            return job


async def changes(jobs: Jobs, owner: str, job: Job, is_wanted: IsWanted) -> AsyncIterator[Job | None]:
    """Yield `job`, then each new state until it ends or is deleted. None marks a long time without one."""
    began = sent_at = time.monotonic()
    sent = None
    while True:
        if job != sent or time.monotonic() > sent_at + KEEP_ALIVE_SECONDS:
            yield None if job == sent else job
            sent, sent_at = job, time.monotonic()
        if job.has_ended or not await _pause(began, is_wanted):
            return
        try:
            with suppress(StoreUnavailableError):
                job = await jobs.find(owner, job.id)
        except NoSuchJobError:
            return


async def _pause(began: float, is_wanted: IsWanted) -> bool:
    """Wait before the next poll, and return whether the caller still wants one."""
    await asyncio.sleep(min(0.005 + (time.monotonic() - began) / 20, 0.25))
    return await is_wanted()
