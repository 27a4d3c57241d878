import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

import proximap
from proximap_service.jobs.contents import read_result, write_request
from proximap_service.jobs.keys import new_job_id
from proximap_service.jobs.schemas import Description, JobFilter
from proximap_service.jobs.store import Store
from proximap_service.settings import Settings

DATA = proximap.Data(condensed=np.array([3.0, 4.0, 5.0]))


@pytest.fixture
def open_store(store, tmp_path):
    def opened(**settings):
        found = Store(Settings(**{"data_dir": tmp_path, "database_url": None} | store() | settings))
        stack.callback(found.database.engine.dispose)
        return found

    with ExitStack() as stack:
        yield opened


def staged(store):
    change = store.folder.begin(new_job_id("", None))
    write_request(change.scratch, DATA, proximap.Options())
    return change


def add(store, owner="", callback_url=None):
    return store.submit(owner, None, None, staged(store), Description(), callback_url).id


def files(store):
    return {path.name for path in store.folder.root.glob("*/*")}


def test_retention_removes_only_jobs_that_ended_long_enough_ago(open_store):
    store = open_store(retention_days=2 / 86_400)
    old, recent, unfinished = add(store), add(store), add(store)
    store.cancel("", old)
    time.sleep(2.1)
    store.cancel("", recent)
    store.tidy()
    assert (
        files(store)
        == {record.id for record in store.records.page("", JobFilter(), None, 9)}
        == {recent, unfinished}
    )


def test_a_job_is_kept_while_its_callback_is_owed_and_a_delete_leaves_no_row(open_store):
    store = open_store(retention_days=1e-9)
    job_id = add(store, callback_url="http://localhost")
    assert store.records.due_callbacks() == []
    store.cancel("", job_id)
    for _ in range(2):
        store.engine.enqueue_callback(job_id, 1, "localhost")
    time.sleep(0.01)
    store.tidy()
    assert [(due.job_id, due.state) for due in store.records.due_callbacks()] == [(job_id, "queued")]
    assert sum(store.records.count().values()) == 1
    store.delete("", job_id)
    tables = store.database.tables
    assert not any(
        store.database.read(table.select()) for table in (tables.workflows, tables.jobs, tables.callbacks)
    )


def test_an_owner_who_waits_is_passed_over_at_most_twice_by_any_other(open_store):
    store, random = open_store(), np.random.default_rng(0)
    workflow = store.database.tables.workflows.c
    queue = sa.select(workflow.workflow_uuid, workflow.authenticated_user).where(
        workflow.status == "ENQUEUED"
    )
    passed_over = Counter()
    for step in range(200):
        if random.random() < (0.7 if step < 100 else 0.3):
            add(store, str(random.choice(["a", "b", "c"], p=[0.7, 0.2, 0.1])))
        elif waiting := store.database.read(queue.order_by(workflow.priority, workflow.created_at)):
            job_id, served = waiting[0]
            store.delete(served, job_id)
            for other in {owner for _, owner in waiting} - {served}:
                passed_over[other, served] += 1
                passed_over[served, other] = 0
            assert max(passed_over.values(), default=0) <= 2


def test_a_sweep_finishes_what_a_dead_process_began(open_store):
    store = open_store()
    never_enqueued, enqueued, half_deleted = staged(store), add(store), add(store)
    never_enqueued.publish(store.folder.job(never_enqueued.job_id))
    store.engine.delete(half_deleted)
    for change in (never_enqueued, store.folder.begin(enqueued), store.folder.begin(half_deleted)):
        change.close(settled=False)
    store.tidy()
    assert files(store) == {enqueued}


def test_a_sweep_spares_the_jobs_of_another_database(open_store):
    first = open_store()
    job_id = add(first)
    first.database.engine.dispose()
    first.folder.database.unlink(missing_ok=True)
    second = open_store()
    second.tidy()
    assert second.records.get(job_id) is None
    assert files(second) == {job_id}


def test_the_first_result_stands_and_a_cancelled_job_keeps_none(open_store):
    store = open_store()
    embedding = proximap.embed(condensed=DATA.condensed, method="classical")
    twice, cancelled = add(store), add(store)
    for seconds in (1.0, 2.0):
        store.keep_result(twice, replace(embedding, seconds=seconds))
    assert read_result(store.folder.result(twice)).seconds == 1

    store.cancel("", cancelled)
    store.keep_result(cancelled, embedding)
    assert not store.folder.result(cancelled).exists()
    assert files(store) == {twice, cancelled}


def test_jobs_made_in_one_instant_are_paged_in_order(open_store):
    store = open_store()
    ids = [new_job_id("", None) for _ in range(50)]
    with store.database.locked() as connection:
        for job_id in ids:
            store.engine.enqueue(connection, job_id, "", {}, Description())
    seen = store.records.page("", JobFilter(), None, 1)
    while page := store.records.page("", JobFilter(), seen[-1].created, 1):
        seen += page
    assert [record.id for record in seen] == ids[::-1]
