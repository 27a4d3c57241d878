import errno
import fcntl
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import sqlalchemy as sa

from proximap_service.jobs.database import Database
from proximap_service.jobs.errors import StoreSetupError
from proximap_service.jobs.folder import Folder, durable
from proximap_service.jobs.store import Store
from proximap_service.settings import Settings
from tests.service.jobs.support import TRIANGLE, events, job, result, slow, solving, starts, submit
from tests.service.live import problem, wait_until

OPEN_HEARTBEATS = """SELECT count(*) FROM pg_stat_activity
    WHERE state = 'idle in transaction' AND query LIKE 'UPDATE%attributes%'"""
LOCK_JOB = "SELECT FROM dbos.workflow_status WHERE workflow_uuid = %s FOR UPDATE"
WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted"


def count(connection, query):
    return connection.execute(query).fetchone()[0]


def test_a_worker_frozen_before_its_heartbeats_commit_is_taken_over(start_server, postgres):
    url = postgres.new_url()
    server = start_server(workers=2, worker_timeout=2, database_url=url)
    job_id = submit(server.client, slow())
    frozen = starts(server, job_id, 1)
    solving(server.client, job_id)
    with psycopg.connect(url, autocommit=True) as connection:
        with (
            connection.transaction()
        ):  # The UPDATE waits for this lock, and gets it once the worker is frozen.
            connection.execute(LOCK_JOB, [job_id])
            wait_until(lambda: count(connection, WAITING))
            frozen.suspend()
        wait_until(lambda: count(connection, OPEN_HEARTBEATS))
    wait_until(lambda: events(server, "job rescued from a silent worker"), 30)
    assert starts(server, job_id, 2) != frozen
    frozen.resume()
    wait_until(lambda: events(server, "job dropped", job=job_id))
    assert server.client.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"


def test_a_locked_job_holds_up_no_other(start_server, postgres):
    url = postgres.new_url()
    client = start_server(database_url=f"{url}?options=-c%20lock_timeout%3D2s").client
    locked, other = submit(client, TRIANGLE), submit(client, TRIANGLE)
    with ThreadPoolExecutor(12) as threads, psycopg.connect(url) as connection:
        connection.execute(LOCK_JOB, [locked])
        cancels = [threads.submit(client.post, f"/v1/jobs/{locked}/cancel") for _ in range(12)]
        wait_until(lambda: count(connection, WAITING))
        assert client.post(f"/v1/jobs/{other}/cancel").json()["status"] == "cancelled"
        submit(client, TRIANGLE)
        assert job(client, locked)["status"] == "queued"
        assert count(connection, WAITING) <= 1
        problem(wait_until(lambda: [each for each in cancels if each.done()], 7)[0].result(), 503)
    assert job(client, locked)["status"] == "cancelled"


def test_every_connection_has_timeouts_unless_the_url_sets_its_own(postgres, tmp_path):
    url = f"{postgres.url('postgres')}?options=-c%20statement_timeout%3D1min"
    database = Database(Settings(database_url=url), Folder(tmp_path))
    for _ in range(2):  # Also once the connection has been back in the pool.
        names = ("idle_in_transaction_session", "lock", "statement")
        assert [database.read(sa.text(f"SHOW {name}_timeout"))[0][0] for name in names] == [
            "5s",
            "8s",
            "1min",
        ]
    database.engine.dispose()


def test_a_role_that_does_not_own_the_database_is_told_what_it_needs(start_server, postgres):
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
        admin.execute("CREATE ROLE tenant LOGIN")
        admin.execute("CREATE DATABASE rented")
        server = start_server(workers=1, database_url=postgres.url("rented", "tenant"))
        assert (
            "GRANT CREATE ON DATABASE"
            in wait_until(lambda: events(server, "job store unavailable"))[0]["reason"]
        )
        assert "set up wrongly" in problem(server.client.get("/v1/jobs"), 503)["detail"]
        admin.execute("GRANT CREATE ON DATABASE rented TO tenant")
    result(server.client, submit(server.client, TRIANGLE))


def test_an_old_or_damaged_sqlite_is_named(tmp_path, monkeypatch):
    (tmp_path / "jobs.sqlite").write_text("not a database" * 100)
    settings = Settings(data_dir=tmp_path, database_url=None)
    with pytest.raises(StoreSetupError) as damaged:
        Store(settings)
    assert "damaged" in damaged.value.reason
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreSetupError) as old:
        Store(settings)
    assert "SQLite 3.35 or later" in old.value.reason


def test_sqlite_syncs_fully(tmp_path):
    database = Database(Settings(database_url=None), Folder(tmp_path))
    assert database.read(sa.text("PRAGMA fullfsync")) == [(1,)]
    database.engine.dispose()


@pytest.mark.parametrize(
    ("fault", "expected"), [(None, [51]), (errno.ENOTSUP, [51, "fsync"]), (errno.EIO, [51, "error"])]
)
def test_files_are_synced_fully_where_the_system_can(tmp_path, monkeypatch, fault, expected):
    calls = []

    def control(_, command):
        calls.append(command)
        if fault:
            raise OSError(fault, os.strerror(fault))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    try:
        with durable(tmp_path / "file"):
            pass
    except OSError:
        calls.append("error")
    assert calls == expected
