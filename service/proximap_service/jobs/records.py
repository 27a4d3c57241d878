"""The jobs' records, and the queries that DBOS has no call for. Each fails at once during an outage.

A record joins a job's workflow, whose attributes hold its times, progress and error, to our own tables.
"""

import time
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any, get_args

import sqlalchemy as sa

from proximap.options import Options
from proximap_service.jobs.database import Database
from proximap_service.jobs.schemas import EPOCH, Description, Job, JobCallback, JobFilter, JobStatus
from proximap_service.problem_documents import problem_document

QUEUE = "jobs"  # Stored with every job. A workflow of another queue is no job.
CALLBACK_INFIX = "-callback-"
STATES: dict[JobStatus, str] = dict(
    zip(get_args(JobStatus), ("ENQUEUED", "PENDING", "SUCCESS", "ERROR", "CANCELLED"), strict=True)
)
STATUSES = {state: status for status, state in STATES.items()}
UNEXPLAINED = problem_document(Exception())
DEFAULT_OPTIONS = {declared.name: declared.default for declared in fields(Options)}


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
    description: Description
    callback: JobCallback | None

    @property
    def job(self) -> Job:
        known, options = self.attributes, self.description.options
        started = known.get("started_at", self.created / 1000 if self.status == "running" else None)
        ended = {"queued": None, "running": None, "cancelled": known.get("cancelled_at")}
        waiting = {"fraction": 0, "phase": "queued", "iteration": 0, "stress": None}
        return Job.model_validate(
            {
                "id": self.id,
                "name": self.description.name,
                "status": self.status,
                "progress": waiting if self.status == "queued" else known.get("progress", waiting),
                "error": known.get("error") or UNEXPLAINED if self.status == "failed" else None,
                "created_at": EPOCH + timedelta(milliseconds=self.created),
                "started_at": started,
                "finished_at": ended.get(self.status, known.get("finished_at", self.touched / 1000)),
                "objects": self.description.objects,
                "options": options and DEFAULT_OPTIONS | options,  # Later releases add options.
                "callback": self.callback,
            }
        )


@dataclass(frozen=True)
class DueCallback:
    """A callback's next attempt, and its workflow if it has one yet."""

    job_id: str
    url: str
    attempt: int
    state: JobStatus | None
    claims: int | None


def callback_workflow_id(job_id: str, attempt: int) -> str:
    return f"{job_id}{CALLBACK_INFIX}{attempt}"


class Records:
    def __init__(self, database: Database):
        self._database = database
        tables = self._tables = database.tables
        workflow = self._workflow = tables.workflows.c
        self._is_job = workflow.queue_name == QUEUE
        # Written out, since a partial index serves no query whose values are parameters.
        self._is_unfinished = workflow.status.in_(
            [sa.literal_column(f"'{state}'") for state in ("ENQUEUED", "PENDING")]
        )
        self._joined = sa.select(tables.workflows.outerjoin(tables.jobs).outerjoin(tables.callbacks))
        self._all = self._joined.where(self._is_job)
        # Every job runs these several times, and building one takes longer than running it.
        unfinished = sa.select(sa.func.count()).where(self._is_job, self._is_unfinished)
        self._by_id = self._all.where(workflow.workflow_uuid == sa.bindparam("id"))
        self._running = self._all.where(self._is_unfinished, workflow.status == STATES["running"])
        self._count_unfinished = unfinished.where(workflow.authenticated_user == sa.bindparam("owner"))
        self._count_queued = unfinished.where(workflow.status == STATES["queued"])

    def get(self, job_id: str) -> Record | None:
        return next(iter(self._list(self._by_id, id=job_id)), None)

    def with_prefix(self, owner: str, prefix: str) -> Record | None:
        query = self._all.where(self._is_of(owner), self._workflow.workflow_uuid.startswith(prefix))
        return next(iter(self._list(query)), None)

    def page(self, owner: str, wanted: JobFilter, before: int | None, limit: int) -> list[Record]:
        """Return the owner's newest jobs that match, among those whose `created` is below `before`."""
        job, job_id = self._tables.jobs.c, self._workflow.workflow_uuid
        query = sa.select(job_id).correlate(None)
        if wanted.name is None:
            query, created = query.where(self._is_job, self._is_of(owner)), self._workflow.created_at
        else:
            query = query.where(job.id == job_id, job.owner == owner, job.name == wanted.name)
            created = job.created
        if wanted.status:
            query = query.where(self._workflow.status == STATES[wanted.status])
        if wanted.created_after:
            query = query.where(created > _microseconds(wanted.created_after) // 1000)
        if wanted.created_before:
            query = query.where(created <= (_microseconds(wanted.created_before) - 1) // 1000)
        if before is not None:
            query = query.where(created < before)
        # The ids first: until PostgreSQL has statistics of the tables, it would join every job and then sort.
        is_on_page = job_id.in_(query.order_by(created.desc()).limit(limit))
        return self._list(self._joined.where(is_on_page).order_by(self._workflow.created_at.desc()))

    def running(self) -> list[Record]:
        return self._list(self._running)

    def has_queued(self) -> bool:
        return bool(self._database.read(self._count_queued)[0][0])

    def expired(self, moment: float, limit: int) -> list[Record]:
        """Return up to `limit` jobs that ended before `moment` and have no callback left to deliver."""
        has_ended = self._workflow.completed_at <= int(moment * 1000)
        return self._list(self._all.where(has_ended, self._tables.callbacks.c.due.is_(None)).limit(limit))

    def undescribed(self) -> list[Record]:
        """Return the jobs of format version 1, which have no row in our jobs table, oldest first."""
        return self._list(
            self._all.where(self._tables.jobs.c.id.is_(None)).order_by(self._workflow.created_at)
        )

    def count_unfinished(self, owner: str) -> int:
        return int(self._database.read(self._count_unfinished, owner=owner)[0][0])

    def count(self) -> dict[JobStatus, int]:
        state = self._workflow.status
        counts = dict(
            self._database.read(sa.select(state, sa.func.count()).where(self._is_job).group_by(state))
        )
        return {status: counts.get(state, 0) for status, state in STATES.items()}

    def count_outcomes(self) -> dict[str, int]:
        return dict(self._database.read(self._tables.outcomes.select()))

    def add_outcome(self, status: JobStatus) -> None:
        """Add one to the count of jobs that ended with this status.

        Deleting jobs does not lower the count.
        """
        table = self._tables.outcomes
        self._database.write(table.update().where(table.c.status == status).values(jobs=table.c.jobs + 1))

    def next_priority(self, locked: sa.Connection, owner: str) -> int:
        """Return the priority of an owner's new job, lowest first, such that owners take turns.

        A priority is a round, in which each owner has one job. The new job goes in the round after its
        owner's last. It never joins the round that is being served, which could then go on for ever.
        """
        priority, is_waiting = self._workflow.priority, self._workflow.recovery_attempts == 0
        first_waiting, last_started, own = locked.execute(
            sa.select(
                sa.func.min(priority).filter(is_waiting),
                sa.func.max(priority).filter(~is_waiting),
                sa.func.max(priority).filter(self._is_of(owner)),
            ).where(self._is_job, self._is_unfinished)
        ).one()
        first_waiting = first_waiting or 0
        served = first_waiting if last_started is None else max(last_started, first_waiting - 1)
        return int(max(served, own or 0)) + 1

    def place(self, locked: sa.Connection, job_id: str, priority: int, created: int) -> None:
        """Set a job's priority and creation time, which order the queue."""
        own = self._tables.workflows.update().where(self._workflow.workflow_uuid == job_id)
        locked.execute(own.values(priority=priority, created_at=created))

    def next_moment(self, locked: sa.Connection) -> int:
        """Return a creation time in milliseconds that is later than every job's, as paging needs.

        DBOS's own can be in whole seconds on SQLite.
        """
        created = self._workflow.created_at
        newest = locked.scalar(sa.select(sa.func.max(created)))
        return int(max(time.time_ns() // 10**6, (newest or 0) + 1))

    def lacks_description(self, locked: sa.Connection, job_id: str) -> bool:
        """Tell whether a job exists and has no row in our jobs table yet."""
        row = locked.execute(self._by_id, {"id": job_id}).first()
        return row is not None and row.id is None

    def describe(self, locked: sa.Connection, record: Record) -> None:
        """Add a job's rows to our tables."""
        row = {"id": record.id, "owner": record.owner, "created": record.created, **vars(record.description)}
        locked.execute(self._tables.jobs.insert(), row)
        if callback := record.callback:
            row = {
                "job": record.id,
                "url": callback.url,
                "delivery": callback.status,
                "attempts": 0,
                "due": 0,
            }
            locked.execute(self._tables.callbacks.insert(), row)

    def due_callbacks(self) -> list[DueCallback]:
        """Return the callbacks whose job has ended and whose next attempt is due.

        A job succeeds only after its result is stored.
        """
        callback, attempts = self._tables.callbacks.c, self._tables.workflows.alias()
        number = callback.attempts + 1
        attempt_id = callback.job + CALLBACK_INFIX + sa.cast(number, sa.Text)
        has_ended = sa.exists().where(self._workflow.workflow_uuid == callback.job, ~self._is_unfinished)
        rows = self._database.read(
            sa.select(callback.job, callback.url, number, attempts.c.status, attempts.c.recovery_attempts)
            .select_from(self._tables.callbacks.outerjoin(attempts, attempts.c.workflow_uuid == attempt_id))
            .where(callback.due <= time.time(), has_ended)
        )
        return [
            DueCallback(job, url, count, STATUSES.get(state), claims)
            for job, url, count, state, claims in rows
        ]

    def note_attempt(self, job_id: str, outcome: JobCallback, due: float | None) -> None:
        """Record a callback attempt's outcome, and when the next is due.

        Of two workers that made the same attempt, the first counts.
        """
        table = self._tables.callbacks
        self._database.write(
            table.update()
            .where(table.c.job == job_id, table.c.attempts == outcome.attempts - 1)
            .values(delivery=outcome.status, attempts=outcome.attempts, error=outcome.error, due=due)
        )

    def _is_of(self, owner: str) -> sa.ColumnElement[bool]:
        return self._workflow.authenticated_user == owner

    def _list(self, query: sa.Executable, **parameters: str) -> list[Record]:
        return list(map(_record, self._database.read(query, **parameters)))


def _record(row: Any) -> Record:
    return Record(
        id=row.workflow_uuid,
        owner=row.authenticated_user,
        status=STATUSES[row.status],
        created=row.created_at,
        touched=row.updated_at,
        worker=row.executor_id or "",
        claims=row.recovery_attempts or 0,
        attributes=row.attributes or {},
        description=Description(row.name, row.objects, row.options),
        callback=row.url
        and JobCallback(url=row.url, status=row.delivery, attempts=row.attempts, error=row.error),
    )


def _microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)
