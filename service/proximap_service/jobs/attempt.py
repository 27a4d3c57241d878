"""One worker's try at one job: the solve runs in a thread, while the calling thread reports on it."""

import logging
import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from math import isfinite
from typing import Any

from proximap import prepare, solve
from proximap.results import Embedding, Progress
from proximap_service.errors import DiskFullError, problem_of, translated
from proximap_service.jobs.contents import read_request, read_result
from proximap_service.jobs.engine import Record
from proximap_service.jobs.errors import FilesMissingError, StoreUnavailableError, WorkerDiedError
from proximap_service.jobs.store import Store

logger = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
STOP_SECONDS = 1.0
DISK_PATIENCE_SECONDS = 30


class StoppedError(Exception):
    """Raised through the solver, to end a solve that is no longer wanted."""


class Attempt:
    def __init__(self, store: Store, record: Record, threads: int):
        self._store = store
        self._record = record
        self._threads = threads
        # An attempt counts as a death from its start, since a worker that dies records nothing.
        self._deaths: int = record.attributes.get("deaths", 0)
        self._progress = Progress(0.0, "loading", 0, None)
        self._unwanted = threading.Event()

    def run(self) -> bool:
        """Whether the job succeeded. Raises `JobTaken` if it was cancelled, deleted or given to another."""
        started = self._record.attributes.get("started_at") or time.time()
        self._beat_for_sure(started_at=started, deaths=self._deaths + 1)
        logger.info("job started", extra={"job": self._record.id, "deaths": self._deaths, "pid": os.getpid()})
        with ThreadPoolExecutor(1, "solve") as executor:
            work = executor.submit(self._work)
            self._watch(work)
        error = work.exception()
        problem = problem_of(error) if isinstance(error, Exception) else None
        self._beat_for_sure(
            finished_at=time.time(), deaths=self._deaths, error=problem and problem.model_dump()
        )
        if problem:
            logger.warning("job error", exc_info=error, extra={"job": self._record.id, "type": problem.type})
        self._store.count_outcome(self._record, "failed" if problem else "succeeded")
        return problem is None

    def excuse(self) -> None:
        """Record that the worker is leaving of its own accord."""
        self._store.engine.update(self._record.id, deaths=self._deaths)

    def _watch(self, work: Future[None]) -> None:
        try:
            while not wait([work], BEAT_SECONDS).done:
                self._beat()
        except BaseException:
            self._unwanted.set()
            logger.info("job dropped", extra={"job": self._record.id})
            if not wait([work], STOP_SECONDS).done:
                os._exit(0)  # Only this stops a long library call. The supervisor starts another worker.
            raise

    def _beat(self, **attributes: Any) -> bool:
        """Whether the store was reached. The solve goes on through an outage."""
        try:
            self._store.engine.beat(self._record, progress=asdict(self._progress), **attributes)
        except DiskFullError:
            self._store.folder.release_reserve()
            return False
        except StoreUnavailableError:
            return False
        return True

    def _beat_for_sure(self, **attributes: Any) -> None:
        while not self._beat(**attributes):
            time.sleep(BEAT_SECONDS)

    def _report(self, progress: Progress) -> None:
        if self._unwanted.is_set():
            raise StoppedError
        stress = float(progress.stress) if progress.stress is not None and isfinite(progress.stress) else None
        self._progress = Progress(float(progress.fraction), progress.phase, int(progress.iteration), stress)

    def _work(self) -> None:
        result = self._store.folder.result(self._record.id)
        if not result.exists():  # Else an earlier worker died between storing it and saying so.
            self._keep(self._solve())
        embedding = read_result(result)
        self._report(Progress(1.0, "done", embedding.iterations, embedding.stress.raw))

    def _solve(self) -> Embedding:
        if self._deaths >= self._store.settings.job_attempts:
            raise WorkerDiedError(
                f"A worker died on this job {self._deaths} times, most likely for lack of memory. "
                "Send less data, or ask the operator for more memory."
            )
        try:
            request = read_request(self._store.folder.job(self._record.id))
        except FileNotFoundError:
            raise FilesMissingError(
                "The worker did not find this job's files. The operator must give every process that uses "
                "the database the same data folder."
            ) from None
        problem = prepare(request.data, request.options, threads=self._threads, overwrite=True)
        return solve(problem, threads=self._threads, progress=self._report)

    def _keep(self, embedding: Embedding) -> None:
        """A full disk is often brief: the upload that filled it is refused and removed."""
        deadline = time.monotonic() + DISK_PATIENCE_SECONDS
        phase = "storing"
        while True:
            self._report(Progress(self._progress.fraction, phase, embedding.iterations, embedding.stress.raw))
            try:
                return self._store.keep_result(self._record.id, embedding)
            except OSError as error:
                if not isinstance(translated(error), DiskFullError) or time.monotonic() > deadline:
                    raise
            phase = "waiting for disk space"
            self._unwanted.wait(1)
