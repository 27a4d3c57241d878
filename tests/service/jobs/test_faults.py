import io
import resource
import socket
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.service import live
from tests.service.jobs import faults
from tests.service.jobs.postgres import PASSWORD
from tests.service.jobs.support import (
    TRIANGLE,
    assert_no_stray_files,
    cloud,
    ended,
    events,
    job,
    listed,
    result,
    slow,
    solving,
    starts,
    submit,
)
from tests.service.live import problem, wait_until


def npy_points(count):
    file = io.BytesIO()
    np.save(file, np.random.default_rng(0).normal(size=(count, 10)))
    return {"content": file.getvalue(), "params": {"input": "points"}}


def freeze(server, worker):
    """Suspend a worker between two writes, since SQLite would wait for one that it had begun."""
    if "database_url" in server.settings:
        return worker.suspend()
    with closing(sqlite3.connect(server.data_dir / "jobs.sqlite", timeout=30)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        return worker.suspend()


def test_every_accepted_job_survives_kill_9(start, receiver):
    faults.kill_at_random(start(workers=1, **receiver.settings), receiver, rounds=4, seed=1)


def test_clean_restarts_do_not_count_against_a_job(start):
    faults.restart_cleanly(start(workers=1, job_attempts=1), times=2)


def test_jobs_survive_an_outage_longer_than_the_worker_timeout(start_server, postgres):
    server = start_server(workers=2, worker_timeout=3, database_url=postgres.new_url())
    faults.lose_database(server, postgres, seconds=5)
    assert PASSWORD not in server.log()


def test_the_service_starts_while_the_database_is_down(start_server, postgres):
    postgres.crash()
    try:
        server = start_server(workers=1, database_url=postgres.new_url())
        problem(server.client.post("/v1/jobs", json=TRIANGLE), 503)
        assert "refused" in wait_until(lambda: events(server, "job store unavailable"))[0]["reason"]
    finally:
        postgres.start()
    result(server.client, submit(server.client, TRIANGLE))
    assert PASSWORD not in server.log()


def test_cancel_and_delete_race_with_the_finish_and_with_from_job(service, caller):
    faults.race_with_the_finish(service, caller, rounds=20, seed=0)


def test_a_peer_takes_over_from_a_worker_that_is_dead_for_good(start):
    faults.lose_worker(start(worker_timeout=600))


def test_a_worker_that_wakes_after_a_takeover_changes_nothing(start):
    server = start(workers=2, worker_timeout=2)
    job_id = submit(server.client, slow(time_limit=1.5))
    frozen = starts(server, job_id, 1)
    solving(server.client, job_id)
    freeze(server, frozen)
    first = result(server.client, job_id), job(server.client, job_id)
    frozen.resume()
    wait_until(lambda: frozen.cpu_percent(0.5) < 10)
    assert (result(server.client, job_id), job(server.client, job_id)) == first
    assert_no_stray_files(server)


def test_a_job_that_kills_its_worker_fails_and_the_others_go_on(start):
    server = start(workers=1, job_attempts=2)
    client = server.client
    poison, innocent = submit(client, slow()), submit(client, TRIANGLE)
    for count in (1, 2):
        starts(server, poison, count).kill()
    failed = ended(client, poison)
    assert (failed["status"], failed["error"]["type"]) == ("failed", "urn:proximap:problem:worker-died")
    assert "2 times" in failed["error"]["detail"]
    assert problem(client.get(f"/v1/jobs/{poison}/result"), 409)["type"].endswith(":job-failed")
    assert client.post(f"/v1/jobs/{poison}/cancel").json() == failed
    assert listed(client, status="failed") == [failed]
    result(client, innocent)


def test_an_upload_that_is_cut_short_leaves_nothing(service, caller):
    body = npy_points(400_000)["content"]
    head = f"POST /v1/jobs?input=points HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(
            f"{head}Authorization: {caller.headers['authorization']}\r\n\r\n".encode() + body[:-9]
        )
    wait_until(lambda: events(service, "request", status=499))
    assert listed(caller) == []
    assert_no_stray_files(service, caller)


def test_a_write_that_is_refused_leaves_nothing(service, caller):
    earlier = submit(caller, cloud(50))
    before = result(caller, earlier)
    api = psutil.Process(service.process.pid)
    if not hasattr(api, "rlimit"):
        pytest.skip("Only Linux can limit another process.")
    unlimited = api.rlimit(resource.RLIMIT_FSIZE)
    api.rlimit(resource.RLIMIT_FSIZE, (2**24, unlimited[1]))
    try:
        problem(caller.post("/v1/jobs", **npy_points(250_000)), 507)
    finally:
        api.rlimit(resource.RLIMIT_FSIZE, unlimited)
    assert result(caller, earlier) == before
    assert_no_stray_files(service, caller)


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    """Gives the next server a file system of 12 MiB that only it can see, and that ends with it."""
    disk = tmp_path / "disk"
    disk.mkdir()
    private = (
        f"unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=12m none {disk} && exec \"$@\"' sh"
    )
    if subprocess.run(f"{private} true", shell=True, capture_output=True).returncode:
        pytest.skip("This system does not let a process mount a file system of its own.")
    command = tmp_path / "serve"
    command.write_text(f'#!/bin/sh\nexec {private} {live.COMMAND} "$@"\n')
    command.chmod(0o700)
    monkeypatch.setattr(live, "COMMAND", str(command))
    return disk


def test_a_full_disk_loses_nothing_and_a_delete_still_frees_it(small_disk, start):
    server = start(workers=1, data_dir=small_disk)
    client = server.client
    server.data_dir = Path(f"/proc/{server.process.pid}/root{small_disk}")
    earlier, spare = submit(client, cloud(50)), submit(client, cloud(50))
    before = result(client, earlier)
    problem(client.post("/v1/jobs", **npy_points(200_000)), 507)
    running = submit(client, slow(time_limit=2))
    solving(client, running)

    filler = server.data_dir / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(12 * 2**20))
    problem(client.post("/v1/jobs", json=cloud(5000)), 507)
    assert result(client, earlier) == before
    assert client.delete(f"/v1/jobs/{spare}").status_code == 204
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(12 * 2**20))
    time.sleep(2.5)
    assert job(client, running)["status"] in ("running", "succeeded")

    filler.unlink()
    result(client, running)
    result(client, submit(client, TRIANGLE))
    assert len(listed(client)) == 3
    assert_no_stray_files(server)
