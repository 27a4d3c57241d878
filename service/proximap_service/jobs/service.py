"""The API's side of jobs: it opens the store when it can, keeps it tidy, and runs the workers."""

import asyncio
import contextvars
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar
from weakref import WeakValueDictionary

from proximap_service.jobs.errors import (
    JobCancelledError,
    JobFailedError,
    JobPendingError,
    StoreUnavailableError,
)
from proximap_service.jobs.folder import Folder
from proximap_service.jobs.metrics import JobCollector
from proximap_service.jobs.schemas import Job, JobFilter, JobList
from proximap_service.jobs.supervisor import Supervisor
from proximap_service.settings import Settings

if TYPE_CHECKING:
    from proximap_service.jobs.store import Store

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

StoreStatus = Literal["starting", "ok", "unavailable"]

TIDY_SECONDS = 2
PATIENCE_SECONDS = 20


class Jobs:
    def __init__(self, settings: Settings):
        self.settings = settings
        self.folder = Folder(settings.data_dir)
        self.supervisor = Supervisor(settings)
        self.collector = JobCollector(lambda: self._store if self.store_status == "ok" else None)
        self._status: StoreStatus = "starting"
        self._reason = ""
        self._checked = time.monotonic()
        self._store: Store | None = None
        self._opening = threading.Lock()
        self._stopping = threading.Event()
        # Its own threads, so that a database that hangs holds up no other route.
        self._executor = ThreadPoolExecutor(8, "store")
        self._changing: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    def start(self) -> None:
        threading.Thread(target=self._watch_and_tidy, daemon=True).start()
        self.supervisor.start()

    def stop(self) -> None:
        self._stopping.set()
        self.supervisor.stop()
        if self._store:
            self._store.database.engine.dispose()

    @property
    def store_status(self) -> StoreStatus:
        """The store's status at the last check. It is `unavailable` if a check hangs with the database."""
        is_hanging = self._status == "ok" and time.monotonic() > self._checked + PATIENCE_SECONDS
        return "unavailable" if is_hanging else self._status

    @property
    def store(self) -> "Store":
        with self._opening:
            if self._store is None:
                # DBOS takes a second to import, which readiness does not wait for.
                from proximap_service.jobs.store import Store

                self._store = Store(self.settings)
            return self._store

    async def call(self, work: Callable[["Store"], Result]) -> Result:
        """Run `work` on the store in a thread, so that the event loop does not wait for the database."""
        running = self._executor.submit(contextvars.copy_context().run, lambda: work(self.store))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(running), PATIENCE_SECONDS)
        except TimeoutError:
            raise StoreUnavailableError("no answer") from None

    async def change(self, owner: str, job_id: str, work: Callable[["Store"], Result]) -> Result:
        """Run `work` as `call` does, but one at a time for each job.

        So a job whose row is locked holds up only one thread.
        """
        lock = self._changing.setdefault((owner, job_id), asyncio.Lock())
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), lock:
                return await self.call(work)
        except TimeoutError:
            raise StoreUnavailableError("no answer") from None

    async def find(self, owner: str, job_id: str) -> Job:
        return (await self.call(lambda store: store.find(owner, job_id))).job

    async def page(self, owner: str, wanted: JobFilter, limit: int, cursor: str | None) -> JobList:
        before = None if cursor is None else int(cursor)
        found = await self.call(lambda store: store.records.page(owner, wanted, before, limit + 1))
        next_cursor = str(found[limit - 1].created) if len(found) > limit else None
        return JobList(jobs=[record.job for record in found[:limit]], next_cursor=next_cursor)

    async def files_of(self, owner: str, job_id: str, *, result: bool) -> Path:
        """Return the folder of a job's request or, with `result`, of its result.

        The request is there whatever the job's status. The result is refused unless the job has succeeded.
        """
        job = await self.find(owner, job_id)
        if not result:
            return self.folder.job(job_id)
        if job.status == "cancelled":
            raise JobCancelledError(
                "The job was cancelled. To run its data again, send its id as `from_job`."
            )
        if job.status == "failed":
            raise JobFailedError(f"The job failed. {job.error.detail if job.error else ''}")
        if job.status != "succeeded":
            raise JobPendingError(f"The job is {job.status}. Wait for it with the header `Prefer: wait=60`.")
        return self.folder.result(job_id)

    def _watch_and_tidy(self) -> None:
        while not self._stopping.is_set():
            try:
                self._check_store()
                if self._status == "ok":
                    self.store.tidy()
            except Exception:
                logger.exception("housekeeping failed")
            time.sleep(TIDY_SECONDS)

    def _check_store(self) -> None:
        try:
            self.store.records.running()
        except StoreUnavailableError as error:
            if self._status != "unavailable" or error.reason != self._reason:
                logger.error("job store unavailable", extra={"reason": error.reason})
            self._status, self._reason = "unavailable", error.reason
        else:
            if self._status == "unavailable":
                logger.info("job store is back")
            self._status, self._checked = "ok", time.monotonic()
