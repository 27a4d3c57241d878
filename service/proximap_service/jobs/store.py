"""Records and files together. Every change ends with the two in agreement, whatever interrupts it."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from proximap.results import Embedding
from proximap_service.errors import DiskFullError, translated
from proximap_service.jobs.contents import write_result
from proximap_service.jobs.database import Database
from proximap_service.jobs.engine import Engine
from proximap_service.jobs.errors import NoSuchJobError, QueueFullError, StoreUnavailableError
from proximap_service.jobs.folder import Change, Folder
from proximap_service.jobs.keys import key_prefix
from proximap_service.jobs.migration import migrate
from proximap_service.jobs.records import Record, Records
from proximap_service.jobs.schemas import Description, JobStatus
from proximap_service.logs import request_id, traceparent
from proximap_service.settings import Settings

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

EXPIRED_AT_ONCE = 200
LOG_CONTEXT = {"request_id": request_id, "traceparent": traceparent}  # Stored with a job, by these names.


def adopt_log_context(record: Record) -> None:
    """Mark this thread's log lines as those of the request that submitted the job."""
    for name, variable in LOG_CONTEXT.items():
        variable.set(record.attributes.get(name))


class Store:
    def __init__(self, settings: Settings):
        self.settings = settings
        self.folder = Folder(settings.data_dir)
        self.folder.open()
        self.database = Database(settings, self.folder)
        self.records = Records(self.database)
        try:
            self.engine = self._despite_full_disk(lambda: Engine(self.database, self.records))
            self._despite_full_disk(lambda: migrate(self.database, self.records, self.folder))
        except BaseException:
            self.database.engine.dispose()
            raise

    def find(self, owner: str, job_id: str) -> Record:
        record = self.records.get(job_id) if job_id.isascii() and job_id.isalnum() else None
        if record is None or record.owner != owner:
            raise NoSuchJobError
        return record

    def admit(self, owner: str, key: str | None) -> Record | None:
        """Return the job that has this idempotency key, or else None.

        Refuse a new job if the queue is full.
        """
        if key is not None and (earlier := self.records.with_prefix(owner, key_prefix(owner, key))):
            return earlier
        limit = self.settings.max_queued_jobs
        if self.records.count_unfinished(owner) >= limit:
            raise QueueFullError(
                f"You have {limit:,} unfinished jobs, the limit. Wait for one, or cancel one."
            )
        return None

    def submit(
        self,
        owner: str,
        key: str | None,
        fingerprint: str | None,
        staged: Change,
        description: Description,
        callback_url: str | None = None,
    ) -> Record:
        """Enqueue the staged files, unless an earlier job has the key: then that one is returned."""
        with self._changing(staged):
            self.folder.keep_reserve()
            staged.publish(self.folder.job(staged.job_id))
            attributes = {"fingerprint": fingerprint} | {
                name: each.get() for name, each in LOG_CONTEXT.items()
            }
            with self.database.locked() as connection:
                return self.admit(owner, key) or self.engine.enqueue(
                    connection, staged.job_id, owner, attributes, description, callback_url
                )

    def keep_result(self, job_id: str, embedding: Embedding) -> None:
        """Store a job's result unless it has one, so that a job that two workers ran has only one."""
        with self._changing(self.folder.begin(job_id)) as change:
            write_result(change.scratch, embedding)
            try:
                change.publish(self.folder.result(job_id))
            except OSError:
                if not self.folder.result(job_id).exists():
                    raise

    def cancel(self, owner: str, job_id: str) -> Record:
        record = self.find(owner, job_id)
        if not record.job.has_ended:
            self._change_record(job_id, self.engine.cancel)
            record = self.find(owner, job_id)
            if record.status == "cancelled":
                self.count_outcome(record, "cancelled")
        return record

    def delete(self, owner: str, job_id: str) -> None:
        record = self.find(owner, job_id)
        self._change_record(job_id, self.engine.delete)
        if not record.job.has_ended:
            self.count_outcome(record, "cancelled")

    def count_outcome(self, record: Record, status: JobStatus) -> None:
        logger.info(f"job {status}", extra={"job": record.id, "owner": record.owner})
        with suppress(StoreUnavailableError, DiskFullError):
            self.records.add_outcome(status)

    def tidy(self) -> None:
        """Finish the changes of processes that died, and delete the jobs that have expired."""
        for change in self.folder.abandoned():
            with self.database.locked():
                pass  # This waits out an enqueue whose commit is still on its way.
            self._settle(change.job_id)
            change.close()
        if days := self.settings.retention_days:
            for record in self.records.expired(max(0, time.time() - days * 86_400), EXPIRED_AT_ONCE):
                self._change_record(record.id, self.engine.delete)
                logger.info("job expired", extra={"job": record.id, "owner": record.owner})

    def _change_record(self, job_id: str, change: Callable[[str], None]) -> None:
        def change_and_settle() -> None:
            with self._changing(self.folder.begin(job_id)):
                change(job_id)

        self._despite_full_disk(change_and_settle)

    def _despite_full_disk(self, work: Callable[[], Result]) -> Result:
        """Run `work`; if the disk is full, release the reserved space and run it once more.

        This is for the steps that must succeed before anyone can free space.
        """
        try:
            return work()
        except (OSError, DiskFullError) as error:
            if not isinstance(translated(error), DiskFullError):
                raise
        self.folder.release_reserve()
        return work()

    @contextmanager
    def _changing(self, change: Change) -> Iterator[Change]:
        is_in_doubt = False
        try:
            yield change
        except StoreUnavailableError:
            is_in_doubt = True  # A commit may have landed although its reply was lost.
            raise
        finally:
            settled = False
            with suppress(StoreUnavailableError):
                if not is_in_doubt:
                    self._settle(change.job_id)
                    settled = True
            change.close(settled=settled)

    def _settle(self, job_id: str) -> None:
        """Remove all files of a job that has no record, or the result of a job that was cancelled."""
        record = self.records.get(job_id)
        if record is None:
            shutil.rmtree(self.folder.job(job_id), ignore_errors=True)
        elif record.status == "cancelled":
            shutil.rmtree(self.folder.result(job_id), ignore_errors=True)
