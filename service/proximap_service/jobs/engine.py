"""Jobs, and the attempts of their callbacks, as DBOS workflows. No other module imports DBOS.

A job is one workflow, with the job's id and owner.
"""

import logging
import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from dbos import error as dbos_errors

from proximap_service.jobs.database import Database, database_errors
from proximap_service.jobs.errors import NoSuchJobError, StoreUnavailableError
from proximap_service.jobs.records import QUEUE, Record, Records, callback_workflow_id
from proximap_service.jobs.schemas import Description, JobCallback

# These are stored with every workflow. A release that changed one would strand those of earlier releases.
APPLICATION, VERSION, WORKFLOW, STEP = "proximap", "1", "embed", "solve"
CALLBACK_QUEUE, CALLBACK_WORKFLOW, CALLBACK_STEP = "callbacks", "callback", "post"
# Only fallbacks: workers are woken when there may be work.
POLL_SECONDS, CALLBACK_POLL_SECONDS = 1.0, 30.0
CALLBACKS_AT_ONCE, CALLBACKS_TO_ONE_RECEIVER = 32, 8  # In each worker.

# The job was cancelled, deleted or given to another worker. DBOS expects it to end the workflow.
JobTaken = dbos_errors.DBOSWorkflowConflictIDError


class RecordedFailureError(Exception):
    """Ends the workflow of a job that failed. Its attributes say why."""


def _is_unexpected(line: logging.LogRecord) -> bool:
    """Tell whether a log line of DBOS reports more than a job that failed, was cancelled or was deleted.

    DBOS logs a traceback for each such job, and we log those events ourselves.
    """
    ordinary = (
        RecordedFailureError,
        dbos_errors.DBOSAwaitedWorkflowCancelledError,
        dbos_errors.DBOSNonExistentWorkflowError,
    )
    if line.getMessage().endswith("Workflow status not found"):  # It was deleted just as a worker took it.
        return False
    return not (line.exc_info and isinstance(line.exc_info[1], ordinary))


logging.getLogger("dbos").addFilter(_is_unexpected)
# DBOS adds a plain-text handler of its own to a logger that has none.
logging.getLogger("dbos").addHandler(logging.NullHandler())


class Engine:
    """Changes to the workflows. A call fails at once while the database is down."""

    @database_errors()
    def __init__(self, database: Database, records: Records):
        self._database, self._records = database, records
        try:
            DBOS.migrate(database.url)
        except dbos_errors.DBOSException as error:  # Another process is taking long over the same migration.
            raise StoreUnavailableError("migration") from error
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )

    def enqueue(
        self,
        locked: sa.Connection,
        job_id: str,
        owner: str,
        attributes: dict[str, Any],
        description: Description,
        callback_url: str | None = None,
    ) -> Record:
        records = self._records
        priority, created = records.next_priority(locked, owner), records.next_moment(locked)
        options = EnqueueOptions(
            workflow_name=WORKFLOW,
            queue_name=QUEUE,
            app_version=VERSION,
            workflow_id=job_id,
            authenticated_user=owner,
            attributes=attributes,
        )
        self._client.enqueue_in_transaction(locked, options, job_id)
        records.place(locked, job_id, priority, created)
        callback = (
            JobCallback(url=callback_url, status="pending", attempts=0, error=None) if callback_url else None
        )
        record = Record(job_id, owner, "queued", created, created, "", 0, attributes, description, callback)
        records.describe(locked, record)
        return record

    @database_errors()
    def update(self, job_id: str, **attributes: Any) -> None:
        try:
            self._client.update_workflow_attributes(job_id, attributes, merge=True)
        except dbos_errors.DBOSNonExistentWorkflowError:
            raise NoSuchJobError from None

    @database_errors()
    def cancel(self, job_id: str) -> None:
        """Cancel a job, unless it has ended. Its worker learns of that at the next heartbeat."""
        self.update(job_id, cancelled_at=time.time())
        self._client.cancel_workflow(job_id)

    @database_errors()
    def delete(self, job_id: str) -> None:
        """Delete a job's workflow and those of its callback. Its rows in our tables go with it."""
        record = self._records.get(job_id)
        attempts = range(1, record.callback.attempts + 2) if record and record.callback else ()
        self._client.delete_workflows([job_id, *(callback_workflow_id(job_id, each) for each in attempts)])

    # The rest is for workers.

    @database_errors()
    def launch(self, worker: str, attempt: Callable[[str], bool], call: Callable[[str, int], None]) -> None:
        """Start taking jobs, one at a time, and callbacks from their queues.

        `attempt` says whether the job succeeded, and `call` makes a callback's numbered attempt. Both may be
        run again.
        """
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": worker,
                "system_database_engine": self._database.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 10,
                # Its warnings quote statements, and repeat at every poll of an outage.
                "log_level": "ERROR",
            }
        )
        solve = DBOS.step(name=STEP)(attempt)

        @DBOS.step(name=CALLBACK_STEP)
        def post(job_id: str, number: int) -> None:
            call(job_id, number)

        # DBOS would count clean restarts as attempts, so the workers count for themselves.
        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
        def job(job_id: str) -> None:
            if not solve(job_id):
                raise RecordedFailureError

        @DBOS.workflow(name=CALLBACK_WORKFLOW, max_recovery_attempts=None)
        def callback(job_id: str, number: int) -> None:
            post(job_id, number)

        self._client.register_queue(QUEUE, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)
        self._client.register_queue(
            CALLBACK_QUEUE,
            worker_concurrency=CALLBACKS_AT_ONCE,
            partition_worker_concurrency=CALLBACKS_TO_ONE_RECEIVER,
            polling_interval_sec=CALLBACK_POLL_SECONDS,
        )
        DBOS.listen_queues([QUEUE, CALLBACK_QUEUE])
        DBOS.launch()

    def beat(self, claimed: Record, **attributes: Any) -> None:
        """Show that a job is being worked on, or raise `JobTaken`.

        Not `DBOS.set_event`, which sleeps through an outage and for up to a minute after it.
        """
        now = self._records.get(claimed.id)
        if now is None or now.status != "running" or now.claims != claimed.claims:
            raise JobTaken(claimed.id)
        try:
            self.update(claimed.id, **attributes)
        except NoSuchJobError:
            raise JobTaken(claimed.id) from None

    def wake(self) -> None:
        """Look for a job now, not at the next poll."""
        DBOS.wake_queue(QUEUE)

    def requeue(self, worker: str) -> None:
        """Put a worker's job and callbacks back in their queues. Waits while the database is down."""
        DBOS.recover_workflows([worker])

    @database_errors()
    def enqueue_callback(self, job_id: str, attempt: int, receiver: str) -> None:
        """Enqueue an attempt of a job's callback. If several workers do so, they make only one workflow."""
        options = EnqueueOptions(
            workflow_name=CALLBACK_WORKFLOW,
            queue_name=CALLBACK_QUEUE,
            queue_partition_key=receiver,
            app_version=VERSION,
            workflow_id=callback_workflow_id(job_id, attempt),
        )
        self._client.enqueue(options, job_id, attempt)

    @database_errors()
    def drop_callback(self, job_id: str, attempt: int) -> None:
        self._client.delete_workflow(callback_workflow_id(job_id, attempt))

    def wake_callbacks(self) -> None:
        DBOS.wake_queue(CALLBACK_QUEUE)
