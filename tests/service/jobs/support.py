"""Requests, and ways to watch the jobs and processes that they lead to."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import numpy as np
import psutil

from tests.service.live import COMMAND, environment, wait_until

TRIANGLE = {"distances": [[0, 3, 4], [3, 0, 5], [4, 5, 0]]}


def cloud(count, seed=0, **options):
    return {"points": np.random.default_rng(seed).normal(size=(count, 5)).tolist(), **options}


def slow(iterations=10**6, seed=0, **options):
    """A request that takes about a millisecond for each iteration."""
    return cloud(1000, seed, method="smacof", tolerance=0, max_iterations=iterations, **options)


def submit(client, request, query=None, **headers):
    response = client.post("/v1/jobs", json=request, params=query, headers=headers)
    assert response.status_code == 202, response.text
    return response.json()["id"]


def job(client, job_id):
    response = client.get(f"/v1/jobs/{job_id}")
    assert response.status_code == 200, response.text
    return response.json()


def ended(client, job_id, timeout=180):
    def look():
        found = client.get(f"/v1/jobs/{job_id}", headers={"Prefer": "wait=10"}).json()
        return found["status"] in ("succeeded", "failed", "cancelled") and found

    return wait_until(look, timeout)


def result(client, job_id):
    found = ended(client, job_id)
    assert found["status"] == "succeeded", found
    response = client.get(f"/v1/jobs/{job_id}/result")
    assert response.status_code == 200, response.text
    return response.json()


def called_back(client, job_id):
    """The job's callback, once it is delivered or given up."""
    wait_until(lambda: job(client, job_id)["callback"]["status"] != "pending", 120)
    return job(client, job_id)["callback"]


def solving(client, job_id):
    """Wait until the job's solver has made a step."""
    wait_until(lambda: job(client, job_id)["progress"]["iteration"] > 0, 120)


def timeless(embedding):
    """An embedding without the parts that differ from run to run."""
    return embedding | {"seconds": None, "trace": [entry | {"seconds": None} for entry in embedding["trace"]]}


def listed(client, **query):
    jobs, cursor = [], {}
    while cursor is not None:
        page = client.get("/v1/jobs", params=query | cursor).json()
        jobs += page["jobs"]
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    return jobs


def assert_no_stray_files(server, *clients):
    """The data folder comes to hold what the records call for, and nothing else."""
    root = server.data_dir
    jobs = [found for client in clients or [server.client] for found in listed(client)]
    expected = {root / "jobs" / found["id"] for found in jobs}
    results = {root / "jobs" / found["id"] / "result" for found in jobs if found["status"] == "succeeded"}

    def strays():
        odd = set(root.glob("jobs/*")) ^ expected | set(root.glob("jobs/*/result")) ^ results
        return odd | set(root.glob("scratch/*"))

    with suppress(AssertionError):
        wait_until(lambda: not strays(), 15)
    assert not strays()
    known = {"format.json", "reserve", "jobs", "scratch", "jobs.sqlite", "jobs.sqlite-wal", "jobs.sqlite-shm"}
    assert {path.name for path in root.iterdir()} <= known


def events(server, message=None, **fields):
    """The log's lines with this message, if given, and these fields. Every whole line must be JSON."""
    lines = [json.loads(line) for line in server.log().split("\n")[:-1]]
    wanted = fields | ({"message": message} if message else {})
    return [line for line in lines if line.items() >= wanted.items()]


def starts(server, job_id, count):
    """The process that has started the job for the `count`th time."""
    lines = wait_until(lambda: events(server, "job started", job=job_id)[count - 1 :], 120)
    return psutil.Process(lines[0]["pid"])


def workers_of(process):
    def is_worker(child):
        with suppress(psutil.NoSuchProcess):
            return "proximap_service.jobs.worker" in child.cmdline()

    return list(filter(is_worker, psutil.Process(process.pid).children()))


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def worker_command(server, **settings):
    """`proximap worker` on the server's store, writing to the server's log."""
    with server.log_path.open("ab") as log:
        process = subprocess.Popen(
            [COMMAND, "worker"],
            env=environment(**server.settings | settings),
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
