"""The connection to SQLite or PostgreSQL, and the few statements that DBOS has no call for."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from proximap_service.errors import DiskFullError
from proximap_service.jobs.errors import StoreUnavailableError
from proximap_service.jobs.folder import Folder
from proximap_service.settings import Settings

# A server that has gone silent must fail a call, not hang it. The operator's URL overrides these.
POSTGRES_TIMEOUTS = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
DISK_FULL_CODES = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")
LOCK_NUMBER = int.from_bytes(b"proximap")

OUTCOMES = sa.Table(
    "proximap_outcomes",
    sa.MetaData(),
    sa.Column("status", sa.Text, primary_key=True),
    sa.Column("jobs", sa.BigInteger, nullable=False),
)


@contextmanager
def database_errors() -> Iterator[None]:
    """Turn the database's failures into problems."""
    try:
        yield
    except (sa.exc.SQLAlchemyError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
        if code in DISK_FULL_CODES:
            raise DiskFullError("The job store's disk is full. Delete jobs, or tell the operator.") from error
        # The text of a failure to connect says what to mend. That of a statement may quote it.
        is_connecting = isinstance(error, sa.exc.DBAPIError) and error.statement is None
        raise StoreUnavailableError(str(cause) if is_connecting else code or type(cause).__name__) from error


class Database:
    def __init__(self, settings: Settings, folder: Folder):
        self._is_sqlite = settings.database_url is None
        if settings.database_url is None:
            url = sa.URL.create("sqlite", database=str(folder.database))
            self.engine = sa.create_engine(url, connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"})
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        else:
            url = sa.make_url(settings.database_url.get_secret_value())
            url = url.set(drivername="postgresql+psycopg", query={**POSTGRES_TIMEOUTS, **url.query})
            self.engine = sa.create_engine(url, pool_pre_ping=True, pool_timeout=5, hide_parameters=True)
        self.url = url.render_as_string(hide_password=False)
        schema = None if self._is_sqlite else "dbos"
        self._workflows = sa.table(
            "workflow_status", *map(sa.column, ("workflow_uuid", "status", "created_at")), schema=schema
        )
        self._lock = threading.Lock()

    @database_errors()
    def set_up(self) -> None:
        with self.locked() as connection:
            OUTCOMES.create(connection, checkfirst=True)
            if not connection.execute(OUTCOMES.select()).all():
                rows = [{"status": status, "jobs": 0} for status in ("succeeded", "failed", "cancelled")]
                connection.execute(OUTCOMES.insert(), rows)
        if self._is_sqlite:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    @contextmanager
    def locked(self) -> Iterator[sa.Connection]:
        """A transaction that runs alone among its kind, in all processes."""
        # Threads wait here, or their connections could leave none for the holder's reads.
        with self._lock, database_errors(), self.engine.begin() as connection:
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if self._is_sqlite else f"SELECT pg_advisory_xact_lock({LOCK_NUMBER})"
            )
            yield connection

    def stamp(self, locked: sa.Connection, workflow_id: str) -> int:
        """Give a new workflow a creation time of its own, which orders both the queue and the pages.

        DBOS's own is in whole seconds on SQLite.
        """
        table = self._workflows
        own = table.c.workflow_uuid == workflow_id
        newest = sa.select(table.c.created_at).where(~own).order_by(table.c.created_at.desc()).limit(1)
        milliseconds: int = max(time.time_ns() // 10**6, (locked.scalar(newest) or 0) + 1)
        locked.execute(table.update().where(own).values(created_at=milliseconds))
        return milliseconds

    def count_workflows(self) -> dict[str, int]:
        status = self._workflows.c.status
        return self._pairs(sa.select(status, sa.func.count()).group_by(status))

    def count_outcomes(self) -> dict[str, int]:
        return self._pairs(OUTCOMES.select())

    @database_errors()
    def add_outcome(self, status: str) -> None:
        """Keep a total that deleting jobs does not lower."""
        with self.engine.begin() as connection:
            connection.execute(
                OUTCOMES.update().where(OUTCOMES.c.status == status).values(jobs=OUTCOMES.c.jobs + 1)
            )

    @database_errors()
    def _pairs(self, query: sa.Executable) -> dict[str, int]:
        with self.engine.connect() as connection:
            return {name: count for name, count in connection.execute(query)}  # noqa: C416


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")  # DBOS relies on cascading deletes.
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA wal_autocheckpoint=128")  # So that the log fits in the folder's reserve.
