"""The service outlives what it had in the temporary folder, and its fork server."""

import gzip
import json
import shutil
from contextlib import suppress

import psutil
import pytest

from tests.service.jobs.support import is_gone, result, submit, workers_of
from tests.service.live import Server, problem, wait_until
from tests.service.watching import MIB, SMALL, npy, pool_processes

# While a file named `full` lies beside it, this makes forks fail as they do at the limit on processes.
SITE_CUSTOMIZE = """
import errno, os, pathlib

def fork(real=os.fork):
    if pathlib.Path(__file__).with_name("full").exists():
        raise OSError(errno.EAGAIN, "No more processes.")
    return real()

os.fork = fork
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recovery")


@pytest.fixture(scope="module")
def server(folder):
    """A service with a temporary folder of its own, which looks for modules in `modules` first."""
    (folder / "tmp").mkdir()
    (folder / "modules").mkdir()
    (folder / "modules" / "sitecustomize.py").write_text(SITE_CUSTOMIZE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(folder / "tmp"))
        patch.setenv("PYTHONPATH", str(folder / "modules"))
        with Server(folder, workers=1, spool_dir=folder / "tmp" / "spool") as running:
            yield running


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: all(map(is_gone, processes)))


def solve(server, body, query=""):
    """The first reply that does not blame a process which the test has just killed."""
    response = server.client.post(f"/v1/embeddings{query}", content=body)
    if response.status_code == 503 and response.json()["type"].endswith(":process-died"):
        return solve(server, body, query)
    return response


@pytest.mark.parametrize(
    ("body", "query"),
    [
        pytest.param(json.dumps(SMALL), "", id="small"),
        pytest.param(json.dumps(SMALL).ljust(2 * MIB), "", id="large body"),
        pytest.param(gzip.compress(json.dumps(SMALL).ljust(20 * MIB).encode()), "", id="large once unpacked"),
        pytest.param(npy(30_000, 3), "?input=points&method=classical", id="large reply"),
    ],
)
def test_requests_are_solved_after_the_temporary_folder_is_removed(server, folder, body, query):
    shutil.rmtree(folder / "tmp", ignore_errors=True)
    assert not (folder / "tmp").exists()
    kill(pool_processes(server))  # So the request needs the fork server.
    assert solve(server, body, query).status_code == 200
    assert server.client.get("/readyz").status_code == 200


def test_a_new_worker_solves_jobs_after_the_temporary_folder_is_removed(server, folder):
    shutil.rmtree(folder / "tmp", ignore_errors=True)
    kill(wait_until(lambda: workers_of(server.process)))
    assert len(result(server.client, submit(server.client, SMALL))["coordinates"]) == 3


def assert_not_ready_until_removed(server, obstacle):
    try:
        assert problem(solve(server, json.dumps(SMALL)), 503)["type"].endswith(":busy")
        assert "cannot start" in problem(server.client.get("/readyz"), 503)["detail"]
        assert server.client.get("/healthz").status_code == 200
    finally:
        obstacle.unlink()
    wait_until(lambda: server.client.get("/readyz").status_code == 200)  # No solve has asked for a process.
    assert server.client.post("/v1/embeddings", json=SMALL).status_code == 200


def test_a_service_whose_forks_fail_is_not_ready_until_they_succeed(server, folder):
    processes = wait_until(lambda: pool_processes(server))
    fork_server = processes[0].parent()
    (full := folder / "modules" / "full").touch()
    kill(processes)
    assert_not_ready_until_removed(server, full)
    assert pool_processes(server)[0].parent() == fork_server


def test_a_service_without_a_fork_server_is_not_ready_until_a_new_one_starts(server, folder):
    processes = wait_until(lambda: pool_processes(server))
    (broken := folder / "modules" / "chardet.py").write_text("raise ImportError")  # A fork server imports it.
    kill([processes[0].parent(), *processes])
    wait_until(lambda: server.client.get("/readyz").status_code != 200)
    assert_not_ready_until_removed(server, broken)


def test_every_process_that_solves_is_born_with_one_thread_for_blas(server):
    result(server.client, submit(server.client, SMALL))
    solvers = psutil.Process(server.process.pid).children(recursive=True)
    assert len(solvers) >= 3  # The worker, the fork server and its copies.
    for variables in map(psutil.Process.environ, solvers):
        assert variables["OPENBLAS_NUM_THREADS"] == variables["VECLIB_MAXIMUM_THREADS"] == "1"
