"""The connection to SQLite or PostgreSQL: its timeouts, its errors and its one lock."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from proximap_service.errors import DiskFullError
from proximap_service.jobs.errors import StoreSetupError, StoreUnavailableError
from proximap_service.jobs.folder import Folder
from proximap_service.jobs.tables import SCHEMA, Tables
from proximap_service.settings import Settings

# A server that has gone silent must fail a call, not hang it. The operator's URL overrides these.
CONNECTION_TIMEOUTS = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
# The server ends a frozen client's transaction, and does so before those who wait for its locks give up.
SESSION_TIMEOUTS = {
    "idle_in_transaction_session_timeout": "5s",
    "lock_timeout": "8s",
    "statement_timeout": "15s",
}
LOCK_SECONDS = 30
LOCK_NUMBER = int.from_bytes(b"proximap")
OLDEST_SQLITE = (3, 35)  # DBOS uses RETURNING.

DISK_FULL_CODES = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")
UNWRITABLE = "jobs.sqlite cannot be written. Give this user the data folder, and all files in it."
DAMAGED = "jobs.sqlite in the data folder is damaged, or is no database. Restore it from a backup."
SETUP_FAULTS = {
    "42501": (
        f"The database role lacks a privilege. It must own the schemas `dbos` and `{SCHEMA}` and their "
        "tables, or be allowed to create them: GRANT CREATE ON DATABASE name TO role."
    ),
    "25006": "The database is read-only. Point PROXIMAP_DATABASE_URL at the primary server.",
    "SQLITE_CANTOPEN": UNWRITABLE,
    "SQLITE_READONLY": UNWRITABLE,
    "SQLITE_READONLY_DIRECTORY": UNWRITABLE,
    "SQLITE_NOTADB": DAMAGED,
    "SQLITE_CORRUPT": DAMAGED,
}


@contextmanager
def database_errors() -> Iterator[None]:
    """Turn the database's failures into service errors."""
    try:
        yield
    except (sa.exc.SQLAlchemyError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
        if code in DISK_FULL_CODES:
            raise DiskFullError("The job store's disk is full. Delete jobs, or tell the operator.") from error
        if code in SETUP_FAULTS:
            raise StoreSetupError(SETUP_FAULTS[code]) from error
        # The text of a failure to connect says what to mend. That of a statement may quote it.
        is_connecting = isinstance(error, sa.exc.DBAPIError) and error.statement is None
        reason = str(cause) if is_connecting else f"{type(cause).__name__} {code or ''}".strip()
        raise StoreUnavailableError(reason) from error


class Database:
    def __init__(self, settings: Settings, folder: Folder):
        self.is_sqlite = settings.database_url is None
        if settings.database_url is None:
            _check_sqlite()
            url = sa.URL.create("sqlite", database=str(folder.database))
            arguments = {"timeout": LOCK_SECONDS, "isolation_level": "IMMEDIATE"}
            self.engine = sa.create_engine(url, connect_args=arguments)
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        else:
            url = sa.make_url(settings.database_url.get_secret_value())
            url = url.set(drivername="postgresql+psycopg", query={**CONNECTION_TIMEOUTS, **url.query})
            self.engine = sa.create_engine(url, pool_pre_ping=True, pool_timeout=5, hide_parameters=True)
            sa.event.listen(self.engine, "connect", _configure_postgres)
        self.url = url.render_as_string(hide_password=False)
        self.tables = Tables(has_schemas=not self.is_sqlite)
        self._lock = threading.Lock()

    @contextmanager
    def locked(self) -> Iterator[sa.Connection]:
        """Open a transaction that excludes all other `locked` ones, in every process.

        The block must not pause for long.
        """
        # Threads wait here, or their connections could leave none for the holder's reads.
        if not self._lock.acquire(timeout=LOCK_SECONDS):
            raise StoreUnavailableError("timed out waiting to write")
        try:
            with database_errors(), self.engine.begin() as connection:
                connection.exec_driver_sql(
                    "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({LOCK_NUMBER})"
                )
                yield connection
        finally:
            self._lock.release()

    @database_errors()
    def read(self, query: sa.Executable, **parameters: str) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query, parameters).all()

    @database_errors()
    def write(self, statement: sa.Executable) -> None:
        with self.engine.begin() as connection:
            connection.execute(statement)


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreSetupError(
            f"Jobs need SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Use a newer Python, or PostgreSQL (PROXIMAP_DATABASE_URL)."
        )


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")  # Deletes cascade.
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA fullfsync=ON")  # On macOS, a plain fsync stops at the drive's cache.
    connection.execute("PRAGMA wal_autocheckpoint=128")  # So that the log fits in the folder's reserve.


def _configure_postgres(connection: Any, _: object) -> None:
    """Set the session's timeouts, except those that the URL's `options` set.

    DBOS sets no timeout on an engine that it is given.
    """
    for name, value in SESSION_TIMEOUTS.items():
        connection.execute(
            "SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s AND source <> 'client'",
            (value, name),
        )
    connection.commit()  # The pool's rollback would undo them.
