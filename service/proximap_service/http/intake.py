"""Turns a request into a queued job: reads and checks it, writes its files, and only then enqueues it."""

import asyncio
import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from starlette.requests import Request

from proximap.errors import InputError
from proximap.operations.embed import EMBED
from proximap_service.http.delegation import run_task
from proximap_service.http.queries import refuse_repeats
from proximap_service.http.replies import FORMAT
from proximap_service.http.state import jobs_of, pool_of
from proximap_service.http.uploads import receive
from proximap_service.jobs.errors import KeyReusedError
from proximap_service.jobs.keys import new_job_id
from proximap_service.jobs.schemas import Job
from proximap_service.jobs.webhooks import allowed_url
from proximap_service.tasks import fingerprint_job, stage_job

logger = logging.getLogger(__name__)

JOB_QUERY = ("name", "callback_url")


async def accept(
    request: Request, owner: str, key: str | None, name: str | None, callback_url: str | None
) -> Job:
    """Queue the request as a job, or return the earlier job that has its idempotency `key`."""
    if FORMAT in request.query_params:
        raise InputError(f"Pass `{FORMAT}` when you fetch the job's result, not now.", field=FORMAT)
    refuse_repeats(request, JOB_QUERY)
    jobs, lane = jobs_of(request), pool_of(request).intake
    if callback_url is not None:
        allowed_url(callback_url, jobs.settings)
    # A full queue or a store that is down is told before the upload, not after it.
    record = await jobs.call(lambda store: store.admit(owner, key))
    with ExitStack() as resources:
        # In the data folder, a body that is one array can be stored without a second write.
        file = None if jobs.settings.spool_dir else jobs.folder.upload
        upload = await receive(request, EMBED, jobs.settings.job_limits, lane, resources, JOB_QUERY, file)
        if key is not None:  # The key's job may have come or gone during the upload.
            record = await jobs.call(lambda store: store.admit(owner, key))
        if record:  # It is only fingerprinted, since the job that its `from_job` names may be gone.
            digest: str | None = await run_task(
                request, owner, lane, partial(fingerprint_job, upload.sent), upload
            )
        else:
            staged = await asyncio.to_thread(jobs.folder.begin, new_job_id(owner, key))
            stage = partial(stage_job, upload.sent, key is not None, staged.scratch)
            try:
                digest, description = await run_task(request, owner, lane, stage, upload)
            except BaseException:
                await asyncio.to_thread(staged.close)
                raise
            named = replace(description, name=name)
            record = await jobs.call(
                lambda store: store.submit(owner, key, digest, staged, named, callback_url)
            )
            jobs.supervisor.wake()
    stored = (
        record.attributes["fingerprint"],
        record.description.name,
        record.callback and record.callback.url,
    )
    if stored != (digest, name, callback_url):
        raise KeyReusedError(
            f"This `Idempotency-Key` belongs to job {record.id}, which has other data, options, `name` or "
            "`callback_url`. Use a new key, or delete that job."
        )
    logger.info("job accepted", extra={"job": record.id, "owner": owner})
    return record.job
