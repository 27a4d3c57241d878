"""One worker's try at one job: the solve runs in a thread, while the calling thread guards and reports it."""

import logging
import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict, replace
from math import isfinite
from typing import Any

import psutil

from proximap import memory_needed, prepare, solve
from proximap.results import Embedding, Progress
from proximap_service.errors import (
    DiskFullError,
    OutOfTimeError,
    ServiceError,
    TooLargeError,
    translated,
)
from proximap_service.jobs.contents import read_request, view_result
from proximap_service.jobs.errors import FilesMissingError, StoreUnavailableError, WorkerDiedError
from proximap_service.jobs.records import Record
from proximap_service.jobs.store import Store
from proximap_service.pool.guard import CHECK_SECONDS, Deadline, private_memory
from proximap_service.problem_documents import ProblemDocument, problem_document
from proximap_service.settings import MIB

logger = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
STOP_SECONDS = 1.0
OVERRUN_STOP_SECONDS = 0.1
DISK_PATIENCE_SECONDS = 30
# After `time_limit`, a large job still has to place and score its objects. It gets 1 s for so many bytes.
BYTES_PER_EXTRA_SECOND = 100 * MIB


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
        self._deadline: Deadline | None = None
        self._process = psutil.Process()
        self._memory_before = private_memory(self._process)

    def run(self) -> bool:
        """Solve the job, record the outcome, and return whether it succeeded.

        Raises `JobTaken` if the job was cancelled, deleted or given to another worker.
        """
        if recorded := self._record.attributes.get("error"):  # By a worker that then had to end itself.
            self._finish(ProblemDocument(**recorded))
            return False
        started = self._record.attributes.get("started_at") or time.time()
        self._beat_until_stored(started_at=started, deaths=self._deaths + 1)
        logger.info("job started", extra={"job": self._record.id, "deaths": self._deaths, "pid": os.getpid()})
        with ThreadPoolExecutor(1, "solve") as executor:
            work = executor.submit(self._work)
            error = self._watch(work) or work.exception()
        problem = problem_document(error) if isinstance(error, Exception) else None
        self._finish(problem, error)
        return problem is None

    def record_clean_exit(self) -> None:
        """Record that the worker is leaving of its own accord."""
        self._store.engine.update(self._record.id, deaths=self._deaths)

    def _finish(self, problem: ProblemDocument | None, error: BaseException | None = None) -> None:
        self._beat_until_stored(
            finished_at=time.time(), deaths=self._deaths, error=problem and problem.model_dump()
        )
        if problem:
            logger.warning("job error", exc_info=error, extra={"job": self._record.id, "type": problem.type})
        self._store.count_outcome(self._record, "failed" if problem else "succeeded")

    def _watch(self, work: Future[None]) -> ServiceError | None:
        """Wait for the work to end, sending heartbeats. If a limit stops it, return that limit's error."""
        next_beat = time.monotonic() + BEAT_SECONDS
        try:
            while not wait([work], CHECK_SECONDS).done:
                self._check_limits()
                if time.monotonic() > next_beat:
                    self._beat()
                    next_beat = time.monotonic() + BEAT_SECONDS
        except (OutOfTimeError, TooLargeError) as error:
            self._unwanted.set()
            try:
                self._beat(error=problem_document(error).model_dump())
            finally:
                _end_unless_done(work, OVERRUN_STOP_SECONDS)
            return error
        except BaseException:
            self._unwanted.set()
            logger.info("job dropped", extra={"job": self._record.id})
            _end_unless_done(work, STOP_SECONDS)
            raise
        return None

    def _check_limits(self) -> None:
        if deadline := self._deadline:
            deadline.check()
        size = private_memory(self._process) - self._memory_before
        if size > (most := self._store.settings.job_memory_bytes):
            raise TooLargeError(
                f"This job needs at least {size // MIB:,} MiB of memory, and a job may take {most // MIB:,} "
                "MiB (PROXIMAP_JOB_MEMORY_BYTES). Send less data."
            )

    def _beat(self, **attributes: Any) -> bool:
        """Store a heartbeat with the progress and `attributes`, and return whether that worked.

        The solve goes on through an outage of the store.
        """
        try:
            self._store.engine.beat(self._record, progress=asdict(self._progress), **attributes)
        except DiskFullError:
            self._store.folder.release_reserve()
            return False
        except StoreUnavailableError:
            return False
        return True

    def _beat_until_stored(self, **attributes: Any) -> None:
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
            self._store_result(self._solve())
        embedding = view_result(result)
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
        cap, asked = self._store.settings.job_max_time_limit, request.options.time_limit
        self._deadline = Deadline.of_job_cap(self._store.settings)
        options = request.options
        if options.applies("time_limit"):
            options = replace(options, time_limit=min(asked or cap, cap))
        extra_seconds = memory_needed(request.data, options) / BYTES_PER_EXTRA_SECOND
        problem = prepare(request.data, options, threads=self._threads, overwrite=True)
        del request  # If `prepare` made a copy, as of float32, the original makes room for the solve.
        if options.time_limit:
            self._deadline = Deadline.of_solve(options.time_limit, extra_seconds)
        embedding = solve(problem, threads=self._threads, progress=self._report)
        if asked is None and embedding.stop_reason != "time_limit":
            # The cap played no part, and these options must repeat the run on a service with another.
            return replace(embedding, options=replace(embedding.options, time_limit=None))
        return embedding

    def _store_result(self, embedding: Embedding) -> None:
        """Store the result, and retry for a while if the disk is full.

        A full disk is often brief: the upload that filled it is refused and removed.
        """
        self._deadline = None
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


def _end_unless_done(work: Future[None], seconds: float) -> None:
    if not wait([work], seconds).done:
        os._exit(0)  # Only this stops a long library call. The supervisor starts another worker.
