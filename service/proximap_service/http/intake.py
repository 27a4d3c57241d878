"""From a request to a queued job: read, check, write the files, and only then enqueue."""

import logging
from functools import partial

from starlette.requests import Request

from proximap.operations.embed import EMBED
from proximap_service.calls import Call
from proximap_service.http.bodies import admitted, receive_call
from proximap_service.jobs.contents import fingerprint, write_request
from proximap_service.jobs.errors import KeyReusedError
from proximap_service.jobs.folder import Change, Folder
from proximap_service.jobs.keys import new_job_id
from proximap_service.jobs.schemas import Job
from proximap_service.jobs.service import Jobs
from proximap_service.pool.admission import pool_of

logger = logging.getLogger(__name__)


async def accept(request: Request, jobs: Jobs, owner: str, key: str | None) -> Job:
    # A full queue or a store that is down is told before the upload, not after it.
    await jobs.call(lambda store: store.admit(owner, key))
    digest = record = None
    async with pool_of(request).turn(request, intake=True) as turn:
        sent = await receive_call(turn, EMBED, jobs.settings.job_limits)
        if key is not None:
            # Before `from_job` is looked up, since that job may have been deleted since the first time.
            digest = await turn.run(partial(fingerprint, sent.data, sent.options, sent.from_job))
            record = await jobs.call(lambda store: store.admit(owner, key))
        if record is None:
            staged = await turn.run(
                partial(
                    _stage,
                    jobs.folder,
                    new_job_id(owner, key),
                    await admitted(turn, sent, owner),
                    turn.threads,
                )
            )
        del sent  # The data must leave this process before a worker loads it.
    if record is None:
        record = await jobs.call(lambda store: store.submit(owner, key, digest, staged))
        jobs.supervisor.wake()
    if record.attributes["fingerprint"] != digest:
        raise KeyReusedError(
            f"This `Idempotency-Key` belongs to job {record.id}, which has other data or options. "
            "Use a new key, or delete that job."
        )
    logger.info("job accepted", extra={"job": record.id, "owner": owner})
    return record.job


def _stage(folder: Folder, job_id: str, call: Call, threads: int) -> Change:
    change = folder.begin(job_id)
    try:
        # The data is stored as it was sent. The check may then repair it in place, and needs no copy.
        write_request(change.scratch, call.data, call.options)
        call.check(threads=threads)
    except BaseException:
        change.close()
        raise
    return change
