"""The stored format's second version, and the way to it from the first."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa

from proximap_service.jobs import migration
from proximap_service.jobs.folder import Folder
from proximap_service.jobs.records import Records
from proximap_service.jobs.schemas import JobFilter
from proximap_service.jobs.store import Store
from proximap_service.settings import Settings
from tests.service.jobs.support import called_back, listed, result, submit
from tests.service.jobs.test_store import add

# Never make it anew: a later format gets a folder of its own beside it.
VERSION_2 = Path(__file__).with_name("store_v2")
RECTANGLE = [[0, 3, 5, 4], [3, 0, 4, 5], [5, 4, 0, 3], [4, 5, 3, 0]]
LABELS = {"labels": ["a", "b", "c", "Köln"]}
REQUESTS = {
    "fixed": {"distances": RECTANGLE, "fixed": [[0, 0], [3, 0], [3, 4], None], **LABELS},
    "features": {
        "points": [[0, 0], [3, 0], [3, 4], [0, 4]],
        "features": ["x", "y"],
        "variables": [
            {"name": "pH", "numbers": [5, 6, None, 8]},
            {"name": "site", "categories": list("uuvv")},
        ],
        "include": ["variables", "features"],
        **LABELS,
    },
    "edges": {"edges": {"from": ["a", "b", "c"], "to": ["b", "c", "Köln"], "distance": [1, 2, 3]}},
    "sources": {
        "sources": [RECTANGLE, [[0, 5, 13, 12], [5, 0, 12, 13], [13, 12, 0, 5], [12, 13, 5, 0]]],
        "source_labels": ["wide", "tall"],
        **LABELS,
    },
    "preferences": {
        "preferences": [[1, 2, 4, 3], [2, 1, 3, 4], [4, 3, 1, 2], [3, 4, 2, 1], [1, 3, 4, 2]],
        "rater_labels": list("pqrst"),
        **LABELS,
    },
}


def test_a_store_of_version_2_opens(start_server, tmp_path):
    client = start_server(data_dir=shutil.copytree(VERSION_2, tmp_path / "data"), workers=1).client
    for name, request in REQUESTS.items():
        (found,) = listed(client, name=name)
        path = f"/v1/jobs/{found['id']}"
        stored = (VERSION_2 / "jobs" / found["id"] / "result" / "embedding.json").read_bytes()
        assert (found["objects"], client.get(f"{path}/result").content) == (4, stored)
        assert client.get(f"{path}/plots/map").status_code == 200
        data = {field: value for field, value in request.items() if field != "include"}
        again, fresh = (
            client.post("/v1/embeddings", json=each).json()["coordinates"]
            for each in ({"from_job": found["id"], "fixed": data.get("fixed")}, data)
        )
        assert again == fresh
        if not found["callback"]:
            assert submit(client, request, {"name": name}, **{"Idempotency-Key": name}) == found["id"]

    assert listed(client, name="fixed")[0]["callback"]["status"] == "delivered"
    (queued,), (cancelled,) = listed(client, name="queued"), listed(client, name="cancelled")
    assert [source["label"] for source in result(client, queued["id"])["sources"]] == ["wide", "tall"]
    assert "PROXIMAP_CALLBACK_HOSTS" in called_back(client, cancelled["id"])["error"]


@pytest.fixture
def version_1(store, tmp_path):
    """The settings of a store as version 1 left it: five queued jobs, of which one has lost its files."""
    settings = Settings(**{"data_dir": tmp_path, "database_url": None} | store())
    old = Store(settings)
    ids = [add(old, owner) for owner in "aaabb"]
    shutil.rmtree(old.folder.job(ids[0]))
    old.records.add_outcome("failed")
    tables = old.database.tables
    with old.database.locked() as connection:
        connection.execute(tables.workflows.update().values(priority=0))
        tables.callbacks.drop(connection)
        tables.jobs.drop(connection)
        if not old.database.is_sqlite:
            connection.exec_driver_sql("ALTER TABLE proximap.proximap_outcomes SET SCHEMA public")
            connection.exec_driver_sql("DROP SCHEMA proximap")
    old.database.engine.dispose()
    (tmp_path / "format.json").write_text('{"version": 1}')
    return settings


def assert_migrated(store):
    workflow = store.database.tables.workflows.c
    queue = sa.select(workflow.authenticated_user).order_by(workflow.priority, workflow.created_at)
    try:
        assert [record.job.objects for record in store.records.page("a", JobFilter(), None, 9)] == [
            3,
            3,
            None,
        ]
        assert "".join(owner for (owner,) in store.database.read(queue)) == "ababa"
        assert store.records.count_outcomes() == {"succeeded": 0, "failed": 1, "cancelled": 0}
        assert json.loads((store.folder.root / "format.json").read_text()) == {"version": 2}
    finally:
        store.database.engine.dispose()


def test_replicas_may_migrate_at_once(version_1, monkeypatch):
    monkeypatch.setattr(migration, "JOBS_AT_ONCE", 2)
    with ThreadPoolExecutor(3) as threads:
        for store in list(threads.map(Store, [version_1] * 3)):
            assert_migrated(store)


@pytest.mark.parametrize(("owner", "step", "calls"), [(Folder, "raise_format", 1), (Records, "place", 4)])
def test_a_migration_that_is_cut_short_is_finished_by_the_next(version_1, monkeypatch, owner, step, calls):
    real, made = getattr(owner, step), []

    def then_die(*arguments):
        made.append(real(*arguments))
        if len(made) == calls:
            raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(migration, "JOBS_AT_ONCE", 2)
        patch.setattr(owner, step, then_die)
        with pytest.raises(SystemExit):
            Store(version_1)
    assert_migrated(Store(version_1))
