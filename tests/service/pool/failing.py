"""A program that gives a real pool a task that fails, under each of the given traces."""

import asyncio
import sys
from contextlib import suppress

from proximap_service.errors import ServiceError
from proximap_service.logs import traceparent
from proximap_service.pool.admission import Pool
from proximap_service.pool.cores import Cores
from proximap_service.pool.guarded import GuardedTask
from proximap_service.settings import Settings
from tests.service.pool.greedy import is_abandoned


async def main(folder, *traces):
    pool = Pool(Settings(data_dir=folder), Cores.create(1, workers=0))
    pool.warm.set()
    for trace in traces:
        traceparent.set(trace or None)
        with suppress(ServiceError):
            await GuardedTask(pool, "", pool.large, is_abandoned, answer=None).run(len, large=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
