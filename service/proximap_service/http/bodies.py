"""From a request to its call, within a turn of the pool."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from proximap.operations.declaration import Operation, StoredRequest
from proximap.results import Embedding
from proximap_service.calls import Call, read_call
from proximap_service.formats.request import check_headers
from proximap_service.formats.streams import GZIP_MAGIC, peek
from proximap_service.http.uploads import receive_body
from proximap_service.jobs.service import Jobs
from proximap_service.limits import Limits
from proximap_service.pool.admission import Turn

# Work, in visits to a pair on an axis, that still counts as small: 256 objects with default options.
SMALL_WORK = 256**2 * 640


@dataclass(frozen=True)
class OwnJob:
    jobs: Jobs
    owner: str
    job_id: str

    def request(self) -> StoredRequest:
        return self.jobs.source(self.owner, self.job_id)

    def result(self) -> Embedding:
        return self.jobs.result(self.owner, self.job_id)


async def receive_call(turn: Turn, operation: Operation[Any], limits: Limits) -> Call:
    request, settings = turn.request, turn.pool.settings
    content_type, query = request.headers.get("content-type", ""), request.query_params.multi_items()
    check_headers(operation, content_type, query)
    file, gzipped = await receive_body(turn, limits)
    if peek(file, 2) in (b"PK", GZIP_MAGIC):
        turn.enlarge()  # A small archive may unpack to anything.
    read = partial(read_call, operation, file, content_type, query, limits)
    spool_dir = settings.spool_dir or settings.data_dir
    with file:
        return await turn.run(lambda: read(reserve=turn.reserve, gzipped=gzipped, spool_dir=spool_dir))


async def admitted(turn: Turn, sent: Call, owner: str) -> Call:
    """With the data of `from_job` filled in, the limits checked, the memory claimed and the lane chosen."""
    if (job_id := sent.from_job) is None:
        call = sent.resolved()
    else:
        jobs: Jobs = turn.request.app.state.jobs
        call = await jobs.call(lambda _: sent.resolved(OwnJob(jobs, owner, job_id)))
    cost = await turn.run(call.cost) if turn.is_large or job_id else call.cost()
    if cost.work > SMALL_WORK:
        turn.enlarge()
    turn.reserve(cost.memory)
    return call
