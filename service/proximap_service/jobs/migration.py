"""Makes a store ready: creates our tables, and brings those of format version 1 up to date.

Each step is one transaction under the store's lock, and looks at what is there. So a process may be killed
at any point, and several may start at once.
"""

import logging
from dataclasses import replace

import sqlalchemy as sa

from proximap.errors import InputError
from proximap_service.jobs.contents import read_request
from proximap_service.jobs.database import Database, database_errors
from proximap_service.jobs.folder import Folder
from proximap_service.jobs.records import Record, Records
from proximap_service.jobs.schemas import Description
from proximap_service.jobs.tables import SCHEMA

logger = logging.getLogger(__name__)

JOBS_AT_ONCE = 200


@database_errors()
def migrate(database: Database, records: Records, folder: Folder) -> None:
    with database.locked() as connection:
        _create_tables(database, connection)
        # Not earlier, so that the old release still opens a store that could not be changed.
        folder.raise_format()
    if database.is_sqlite:
        database.read(sa.text("PRAGMA journal_mode=WAL"))
    old = records.undescribed()
    for start in range(0, len(old), JOBS_AT_ONCE):
        described = [_described(record, folder) for record in old[start : start + JOBS_AT_ONCE]]
        with database.locked() as connection:
            for record in described:
                _take_over(records, connection, record)
    if old:
        logger.info("jobs migrated", extra={"count": len(old)})


def _take_over(records: Records, locked: sa.Connection, record: Record) -> None:
    if records.lacks_description(locked, record.id):
        records.describe(locked, record)
        if record.status == "queued":
            records.place(locked, record.id, records.next_priority(locked, record.owner), record.created)


def _create_tables(database: Database, connection: sa.Connection) -> None:
    outcomes, catalog = database.tables.outcomes, sa.inspect(connection)
    if not database.is_sqlite and not catalog.has_table(outcomes.name, SCHEMA):
        if not catalog.has_schema(SCHEMA):  # IF NOT EXISTS would need the privilege to create it.
            connection.execute(sa.schema.CreateSchema(SCHEMA))
        # Version 1 kept it in the role's default schema.
        connection.exec_driver_sql(f"ALTER TABLE IF EXISTS {outcomes.name} SET SCHEMA {SCHEMA}")
    outcomes.metadata.create_all(connection, database.tables.ours)
    if not connection.execute(outcomes.select()).all():
        rows = [{"status": status, "jobs": 0} for status in ("succeeded", "failed", "cancelled")]
        connection.execute(outcomes.insert(), rows)


def _described(record: Record, folder: Folder) -> Record:
    try:
        request = read_request(folder.job(record.id))
        return replace(record, description=Description.of(request.data, request.options))
    except (OSError, EOFError, ValueError, InputError):  # One job's damaged files must not close the store.
        logger.warning("job files unreadable", extra={"job": record.id})
        return record
