"""A worker process: it solves one job at a time, delivers callbacks, and takes over from dead workers.

The supervisor speaks through standard input: one line of JSON, then a byte whenever there may be a new job.
The pipe's end means that the supervisor has stopped or been killed.
"""

import gc
import json
import logging
import os
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

from proximap import warm_up
from proximap_service.errors import ServiceError
from proximap_service.jobs.attempt import Attempt
from proximap_service.jobs.callbacks import Callbacks
from proximap_service.jobs.engine import JobTaken
from proximap_service.jobs.errors import StoreUnavailableError
from proximap_service.jobs.store import Store, adopt_log_context
from proximap_service.logs import configure_logging
from proximap_service.pool.cores import Cores
from proximap_service.pool.guard import NICENESS
from proximap_service.settings import Settings

logger = logging.getLogger("proximap_service.jobs.worker")

POLL_SECONDS = 1.0
LEAVE_SECONDS = 3.0
OUTCOME_SECONDS = 0.05  # DBOS has usually recorded a job's end this long after its attempt returns.


class Worker:
    def __init__(self, settings: Settings, name: str, cores: Cores, slot: int):
        self._settings = settings
        self._name = name
        self._cores, self._slot = cores, slot
        self._store: Store | None = None
        self._attempt: Attempt | None = None
        self._leaving = threading.Event()
        self._silences: Counter[tuple[str, str, int]] = Counter()

    def work(self) -> None:
        warm_up()
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Closing the pipe tells the supervisor.
        gc.freeze()  # A full collection would walk numba's many objects, and delay a job.
        store = self._open_store()
        callbacks = Callbacks(store)
        store.engine.launch(
            self._name, lambda job_id: self._take(store, callbacks, job_id), callbacks.attempt
        )
        threading.Thread(target=callbacks.dispatch_for_ever).start()
        self._store = store
        logger.info("worker ready", extra={"worker": self._name, "pid": os.getpid()})
        threading.Thread(target=self._look_for_next_job, args=[store]).start()
        while True:
            self._rescue(store)
            time.sleep(POLL_SECONDS)

    def wake(self) -> None:
        if self._store and not self._attempt:
            self._store.engine.wake()

    def leave(self) -> None:
        """Put the current job back in the queue, without counting this exit as a worker's death."""
        self._leaving.set()
        if self._store:
            with suppress(ServiceError):
                if attempt := self._attempt:
                    attempt.record_clean_exit()
                self._store.engine.requeue(self._name)

    def _open_store(self) -> Store:
        told = None
        while True:
            try:
                return Store(self._settings)
            except StoreUnavailableError as error:
                if error.reason != told:
                    logger.error("job store unavailable", extra={"reason": error.reason})
                told = error.reason
                time.sleep(2)

    def _take(self, store: Store, callbacks: Callbacks, job_id: str) -> bool:
        if self._leaving.is_set():
            threading.Event().wait()  # The process is about to end.
        try:
            running = store.records.running()
        except StoreUnavailableError:
            raise JobTaken(job_id) from None  # Without a heartbeat, the job is requeued.
        record = next(
            (record for record in running if (record.id, record.worker) == (job_id, self._name)), None
        )
        if record is None:
            raise JobTaken(job_id)
        adopt_log_context(record)
        self._cores.set_solves(self._slot, 1)
        self._attempt = Attempt(store, record, self._cores.share())
        try:
            with store.folder.attend(job_id):
                return self._attempt.run()
        finally:
            self._cores.set_solves(self._slot, 0)
            self._attempt = None
            if record.callback:
                threading.Timer(OUTCOME_SECONDS, callbacks.wake).start()
            threading.Thread(target=self._look_for_next_job, args=[store]).start()

    def _look_for_next_job(self, store: Store) -> None:
        """Check the queue a few times in the next half second, and wake DBOS if a job waits.

        DBOS frees this worker's place a moment after an attempt returns, and does not tell when.
        """
        with suppress(StoreUnavailableError):
            for pause in (0.005, 0.01, 0.02, 0.05, 0.1, 0.3):
                time.sleep(pause)
                if self._attempt:
                    return
                if store.records.has_queued():  # This costs far less than a poll by DBOS.
                    self.wake()

    def _rescue(self, store: Store) -> None:
        """Requeue jobs whose heartbeat has stopped.

        Silence is counted in polls of the database, so neither an outage nor a wrong clock passes for it.
        A worker that has let go of its lock is not waited for: it was killed, and is not merely slow.
        """
        try:
            beats = [(record.id, record.worker, record.touched) for record in store.records.running()]
        except StoreUnavailableError:
            beats = []
        self._silences = Counter({beat: self._silences[beat] + 1 for beat in beats})
        for beat, polls in self._silences.items():
            job_id, worker, _ = beat
            is_late = (polls - 1) * POLL_SECONDS >= self._settings.worker_timeout
            if is_late or (polls > 1 and not store.folder.is_attended(job_id)):
                logger.warning("job rescued from a silent worker", extra={"job": job_id, "worker": worker})
                store.engine.requeue(worker)
                self._silences[beat] = 0  # If its row is locked, other jobs are looked at before a new try.
                self.wake()


def main() -> None:
    startup = json.loads(sys.stdin.buffer.readline())
    settings = Settings(**startup["settings"])
    configure_logging(settings)
    os.nice(NICENESS)
    worker = Worker(settings, startup["name"], Cores(settings.threads, startup["cores"]), startup["slot"])

    def work() -> None:
        try:
            worker.work()
        except Exception:
            logger.exception("worker failed")
            os._exit(1)

    def leave(*_: object) -> None:
        leaving = threading.Thread(target=worker.leave)
        leaving.start()
        leaving.join(LEAVE_SECONDS)
        os._exit(0)  # A plain exit would wait for the solve.

    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=work).start()
    while os.read(sys.stdin.fileno(), 4096):
        worker.wake()
    leave()


if __name__ == "__main__":
    main()
