"""Finding jobs among 10,000, over HTTP, on SQLite and on PostgreSQL. The target is 20 ms."""

import tempfile
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import numpy as np
import sqlalchemy as sa

from benchmarks import timing
from proximap import Data, Options
from proximap_service.jobs.keys import new_job_id
from proximap_service.jobs.schemas import Description
from proximap_service.jobs.store import Store
from proximap_service.settings import Settings
from tests.service.jobs.postgres import Postgres
from tests.service.live import Server

STORED_JOBS = 10_000


def fill(settings: Settings) -> dict[str, str]:
    """Returns the paths to time. It copies one cancelled job's record, since solving would take minutes."""
    store, description = Store(settings), Description.of(Data(condensed=np.ones(3)), Options())
    job_id, tables = new_job_id("", None), store.database.tables
    with store.database.locked() as connection:
        first = store.engine.enqueue(connection, job_id, "", {}, replace(description, name="first"))
    store.cancel("", job_id)
    copies = {new_job_id("", None): first.created + number for number in range(1, STORED_JOBS)}
    with store.database.locked() as connection:
        workflows = sa.Table(
            tables.workflows.name, sa.MetaData(), schema=tables.workflows.schema, autoload_with=connection
        )
        row = connection.execute(workflows.select()).one()._asdict()
        connection.execute(
            workflows.insert(),
            [row | {"workflow_uuid": copy, "created_at": at} for copy, at in copies.items()],
        )
        row = {"owner": "", **vars(description), "name": "nightly"}
        connection.execute(
            tables.jobs.insert(), [row | {"id": copy, "created": at} for copy, at in copies.items()]
        )
    early = f"{datetime.fromtimestamp((first.created + 100) / 1000, UTC):%FT%T.%fZ}"
    store.database.engine.dispose()
    return {
        "the newest 50": "/v1/jobs",
        "a rare name": "/v1/jobs?name=first",
        "a name that nearly all have": "/v1/jobs?name=nightly",
        "a status that none has": "/v1/jobs?status=succeeded",
        "that name and that status": "/v1/jobs?name=nightly&status=succeeded",
        "a span of time": f"/v1/jobs?created_after=2020-01-01&created_before={early}",
        "one job by its id": f"/v1/jobs/{job_id}",
    }


def measure(**database: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, Server(folder, **database) as server:
        paths = fill(Settings(**{"database_url": None} | server.settings))

        def get(path: str) -> None:
            server.client.get(path).raise_for_status()

        return {
            name: f"{timing.seconds(partial(get, path), 51) * 1000:.1f} ms" for name, path in paths.items()
        }


def main() -> None:
    on_sqlite = measure()
    with Postgres() as postgres:
        on_postgres = measure(database_url=postgres.new_url())
    rows = [(name, on_sqlite[name], on_postgres[name]) for name in on_sqlite]
    timing.print_table((f"among {STORED_JOBS:,} jobs", "SQLite", "PostgreSQL"), rows)


if __name__ == "__main__":
    main()
