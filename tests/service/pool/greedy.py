"""A program that gives a real pool a task whose memory no estimate covers, and prints what comes of it."""

import asyncio
import json
import sys
import time
from functools import partial

from proximap_service.errors import TooLargeError
from proximap_service.pool.admission import Pool
from proximap_service.pool.cores import Cores
from proximap_service.pool.guarded import GuardedTask
from proximap_service.settings import MIB, Settings


def take(mebibytes, _context):
    held = []
    for _ in range(mebibytes):
        held.append(b"x" * MIB)
        time.sleep(0.002)
    return len(held)


async def is_abandoned():
    return False


async def main(folder):
    pool = Pool(Settings(data_dir=folder, memory_bytes="64MiB"), Cores.create(1, workers=0))
    pool.warm.set()

    def run(mebibytes):
        return GuardedTask(pool, "", pool.large, is_abandoned, answer=None).run(
            partial(take, mebibytes), large=True
        )

    try:
        refusal = str(await run(512))
    except TooLargeError as error:
        refusal = str(error)
    print(json.dumps({"refusal": refusal, "reserved_bytes": pool.memory.taken, "next": await run(16)}))


if __name__ == "__main__":
    from tests.service.pool import greedy  # The pool's processes find a task by its module's name.

    asyncio.run(greedy.main(sys.argv[1]))
