"""Jobs as DBOS workflows. No other module imports DBOS.

A job is one workflow, with the job's id and owner. Its times, progress and error are the workflow's
attributes, so that a page of jobs is one query.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from dbos import error as dbos_errors

from proximap_service.errors import problem_of
from proximap_service.jobs.database import Database, database_errors
from proximap_service.jobs.errors import NoSuchJobError, StoreUnavailableError
from proximap_service.jobs.schemas import Job, JobStatus

# These are stored with every job. A release that changed one would strand the jobs of earlier releases.
APPLICATION, VERSION, QUEUE, WORKFLOW, STEP = "proximap", "1", "jobs", "embed", "solve"
POLL_SECONDS = 1.0  # Only a fallback: workers are woken when there may be work.
STATES: dict[JobStatus, str] = dict(
    zip(get_args(JobStatus), ("ENQUEUED", "PENDING", "SUCCESS", "ERROR", "CANCELLED"), strict=True)
)
STATUSES = {state: status for status, state in STATES.items()}
UNEXPLAINED = problem_of(Exception())

# The job was cancelled, deleted or given to another worker. DBOS expects it to end the workflow.
JobTaken = dbos_errors.DBOSWorkflowConflictIDError

# DBOS adds a plain-text handler of its own to a logger that has none.
logging.getLogger("dbos").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Record:
    id: str
    owner: str
    status: JobStatus
    created: int  # Milliseconds, and unique.
    touched: int  # Changes with every heartbeat.
    worker: str
    claims: int  # How often a worker has taken it.
    attributes: dict[str, Any]

    @property
    def job(self) -> Job:
        known = self.attributes
        started = known.get("started_at", self.created / 1000 if self.status == "running" else None)
        ended = {"queued": None, "running": None, "cancelled": known.get("cancelled_at")}
        waiting = {"fraction": 0, "phase": "queued", "iteration": 0, "stress": None}
        return Job.model_validate(
            {
                "id": self.id,
                "status": self.status,
                "progress": waiting if self.status == "queued" else known.get("progress", waiting),
                "error": known.get("error") or UNEXPLAINED if self.status == "failed" else None,
                "created_at": self.created / 1000,
                "started_at": started,
                "finished_at": ended.get(self.status, known.get("finished_at", self.touched / 1000)),
            }
        )


class Engine:
    """The jobs' records. A call fails at once while the database is down."""

    @database_errors()
    def __init__(self, database: Database):
        self.database = database
        try:
            DBOS.migrate(database.url)
        except dbos_errors.DBOSException as error:  # Another process is taking long over the same migration.
            raise StoreUnavailableError("migration") from error
        database.set_up()
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )

    def enqueue(self, locked: sa.Connection, job_id: str, owner: str, attributes: dict[str, Any]) -> Record:
        options = EnqueueOptions(
            workflow_name=WORKFLOW,
            queue_name=QUEUE,
            app_version=VERSION,
            workflow_id=job_id,
            authenticated_user=owner,
            attributes=attributes,
        )
        self._client.enqueue_in_transaction(locked, options, job_id)
        created = self.database.stamp(locked, job_id)
        return Record(job_id, owner, "queued", created, created, "", 0, attributes)

    def get(self, job_id: str) -> Record | None:
        return next(iter(self._list(workflow_ids=[job_id])), None)

    def with_prefix(self, owner: str, prefix: str) -> Record | None:
        return next(iter(self._list(user=[owner], workflow_id_prefix=prefix)), None)

    def page(self, owner: str, status: JobStatus | None, before: int | None, limit: int) -> list[Record]:
        # The bound is inclusive, and DBOS rounds it down to a millisecond.
        end = None if before is None else _iso((before - 0.5) / 1000)
        state = status and STATES[status]
        return self._list(user=[owner], status=state, end_time=end, limit=limit, sort_desc=True)

    def unfinished(self, owner: str, limit: int) -> list[Record]:
        return self._list(user=[owner], status=[STATES["queued"], STATES["running"]], limit=limit)

    def running(self) -> list[Record]:
        return self._list(status=STATES["running"])

    def ended_before(self, moment: float, limit: int) -> list[Record]:
        return self._list(completed_before=_iso(moment), limit=limit)

    def count(self) -> dict[JobStatus, int]:
        counts = self.database.count_workflows()
        return {status: counts.get(state, 0) for status, state in STATES.items()}

    @database_errors()
    def update(self, job_id: str, **attributes: Any) -> None:
        try:
            self._client.update_workflow_attributes(job_id, attributes, merge=True)
        except dbos_errors.DBOSNonExistentWorkflowError:
            raise NoSuchJobError from None

    @database_errors()
    def cancel(self, job_id: str) -> None:
        """Does nothing to a job that has ended. Its worker learns of it at the next heartbeat."""
        self.update(job_id, cancelled_at=time.time())
        self._client.cancel_workflow(job_id)

    @database_errors()
    def delete(self, job_id: str) -> None:
        self._client.delete_workflow(job_id)

    @database_errors()
    def _list(self, **filters: Any) -> list[Record]:
        return [
            _record(row)
            for row in self._client.list_workflows(load_input=False, load_output=False, **filters)
        ]

    # The rest is for workers.

    @database_errors()
    def launch(self, worker: str, attempt: Callable[[str], bool]) -> None:
        """Take jobs, one at a time. `attempt` says whether the job succeeded, and may be run again."""
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": worker,
                "system_database_engine": self.database.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 10,
                # Its warnings quote statements, and repeat at every poll of an outage.
                "log_level": "ERROR",
            }
        )
        step = DBOS.step(name=STEP)(attempt)

        # DBOS would count clean restarts as attempts, so the workers count for themselves.
        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
        def workflow(job_id: str) -> None:
            if not step(job_id):
                raise RuntimeError("The job failed; its attributes say why.")

        self._client.register_queue(QUEUE, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)
        DBOS.listen_queues([QUEUE])
        DBOS.launch()

    def beat(self, claimed: Record, **attributes: Any) -> None:
        """Show that a job is being worked on, or raise `JobTaken`.

        Not `DBOS.set_event`, which sleeps through an outage and for up to a minute after it.
        """
        now = self.get(claimed.id)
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
        """Put a worker's job back in the queue. Waits while the database is down."""
        DBOS.recover_workflows([worker])


def _record(row: WorkflowStatus) -> Record:
    return Record(
        id=row.workflow_id,
        owner=row.authenticated_user or "",
        status=STATUSES[row.status],
        created=row.created_at or 0,
        touched=row.updated_at or 0,
        worker=row.executor_id or "",
        claims=row.recovery_attempts or 0,
        attributes=row.attributes or {},
    )


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()
