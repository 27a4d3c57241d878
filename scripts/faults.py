"""The job faults at their full count: `python -m scripts.faults`. Needs the test extra and PostgreSQL."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial

from proximap.runtime.machine import usable_cores
from proximap_service.pool.guard import NICENESS
from tests.service.jobs import faults
from tests.service.jobs.postgres import Postgres
from tests.service.jobs.receiver import Receiver
from tests.service.live import Server

KILLS = "kill -9"
# It ends with this script, however that ends.
SPIN = f"import os, sys\nos.nice({NICENESS + 4})\nwhile os.getppid() == int(sys.argv[1]): sum(range(10**6))"


@contextmanager
def full_cpu() -> Iterator[None]:
    command = [sys.executable, "-c", SPIN, str(os.getpid())]
    with ExitStack() as stack:
        for _ in range(usable_cores()):
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        yield


def run(name: str, fault: Callable[..., object], **settings: object) -> None:
    folder, began = tempfile.mkdtemp(prefix="proximap-faults-"), time.monotonic()
    print(f"{name} (log in {folder}, kept if it fails)", flush=True)
    workers = 0 if fault is faults.lose_worker else 2
    with Receiver() as receiver, Server(folder, workers=workers, **receiver.settings, **settings) as server:
        tally = fault(server, receiver) if name.endswith(KILLS) else fault(server)
    print(f"  passed in {time.monotonic() - began:.0f} s", tally or "", flush=True)
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=["sqlite", "postgres"], action="append", help="default: both")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kills-only", action="store_true", help="leave out the other faults")
    parser.add_argument("--idle", action="store_true", help="do not keep every core busy meanwhile")
    given = parser.parse_args()
    counts = {"rounds": given.rounds, "seed": given.seed}
    scenarios: dict[str, Callable[..., object]] = {
        KILLS: partial(faults.kill_at_random, **counts),
        "races with the finish": lambda server: faults.race_with_the_finish(server, server.client, **counts),
        "ten clean restarts": partial(faults.restart_cleanly, times=10),
        "a worker dies for good": faults.lose_worker,
    }
    stores = given.store or ["sqlite", "postgres"]
    if given.kills_only:
        scenarios = {KILLS: scenarios[KILLS]}
    with nullcontext() if given.idle else full_cpu():
        if "sqlite" in stores:
            for name, fault in scenarios.items():
                run(f"SQLite: {name}", fault)
        if "postgres" in stores:
            with Postgres() as postgres:
                if not given.kills_only:
                    scenarios["down for 30 s"] = partial(faults.lose_database, postgres=postgres, seconds=30)
                for name, fault in scenarios.items():
                    run(f"PostgreSQL: {name}", fault, database_url=postgres.new_url())


if __name__ == "__main__":
    main()
