"""A process is stopped at its deadline, past its memory, or when nobody waits for it."""

import io
import json
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from tests.conftest import ROOT
from tests.service.jobs.support import (
    TRIANGLE,
    ended,
    events,
    is_gone,
    result,
    submit,
)
from tests.service.live import COMMAND, environment, problem, wait_until
from tests.service.tools import run
from tests.service.watching import (
    ENDLESS,
    SMALL,
    begin,
    gauge,
    memory_growth,
    npy,
    places,
    pool_processes,
    reply,
    solving_process,
    wait_for_large,
)

# Far above what is promised, so that a busy machine passes, and far below what the work would take.
STOP_SECONDS = 10
WIDE = "?input=points&metric=minkowski&p=1.5"


def npz(**arrays):
    """As a file, which httpx sends in pieces. It copies bytes so often that the upload could seem stalled."""
    np.savez(file := io.BytesIO(), **arrays)
    file.seek(0)
    return file


def assert_still_serves(server):
    assert server.client.post("/v1/embeddings", json=SMALL).status_code == 200
    assert places(server, "large") == places(server, "small") == 0
    assert gauge(server, "proximap_pool_reserved_bytes") == 0


def test_slow_distances_end_soon_after_the_time_limit(hasty):
    response = hasty.client.post(
        f"/v1/embeddings{WIDE}&time_limit=1", content=io.BytesIO(npy(5000, 2000)), timeout=STOP_SECONDS
    )
    assert "time_limit" in response.text
    assert response.status_code == 200 or problem(response, 413)["type"].endswith("out-of-time")
    assert_still_serves(hasty)


def test_an_evaluation_is_capped(hasty):
    points = np.random.default_rng(0).random((5000, 2000))
    body = npz(points=points, coordinates=points[:, :2])
    response = hasty.client.post("/v1/evaluations?metric=minkowski&p=1.5", content=body, timeout=STOP_SECONDS)
    refusal = problem(response, 413)
    assert refusal["type"].endswith(":out-of-time")
    assert "PROXIMAP_MAX_TIME_LIMIT" in refusal["detail"]
    assert_still_serves(hasty)


def test_a_projection_is_capped(hasty):
    rng = np.random.default_rng(0)
    body = npz(coordinates=rng.random((4000, 100)), distances=rng.random((4000, 4000)))
    response = hasty.client.post("/v1/projections", content=body, timeout=STOP_SECONDS)
    assert problem(response, 413)["type"].endswith(":out-of-time")


def test_a_process_that_hangs_is_stopped_at_its_deadline(hasty):
    with begin(hasty, ENDLESS) as connection:
        process = solving_process(hasty)
        process.suspend()
        assert "`time_limit` of 1 s" in problem(reply(connection.sock), 413)["detail"]
    wait_until(lambda: is_gone(process), STOP_SECONDS)
    assert_still_serves(hasty)


def test_waiting_for_a_core_does_not_count_against_the_time_limit(narrow):
    with begin(narrow, ENDLESS | {"time_limit": 2.5}):
        wait_for_large(narrow, 1)
        response = narrow.client.post("/v1/embeddings", json=ENDLESS | {"time_limit": 0.1})
    assert response.json()["stop_reason"] == "time_limit"


def test_tiny_requests_with_many_starts_stop_when_their_clients_leave(narrow):
    request = {"condensed": list(range(1, 191)), "starts": 10_000, "method": "smacof", "tolerance": 0}
    with begin(narrow, request), begin(narrow, request):
        wait_for_large(narrow, 2)
        process = solving_process(narrow)
        assert narrow.client.post("/v1/embeddings", json=SMALL, timeout=STOP_SECONDS).status_code == 200
        assert narrow.client.post("/v1/jobs", json=SMALL, timeout=STOP_SECONDS).status_code == 202
    wait_until(lambda: is_gone(process) and places(narrow, "large") == 0, STOP_SECONDS)
    assert_still_serves(narrow)


def test_many_starts_stay_within_the_budget(narrow):
    query = "?input=points&dimensions=100&starts=10000&max_iterations=1&time_limit=2"
    with memory_growth(narrow) as samples:
        response = narrow.client.post(f"/v1/embeddings{query}", content=npy(110, 120))
    assert response.status_code == 200
    assert max(samples) < 64


def test_memory_that_no_estimate_foresaw_is_refused(tmp_path):
    printed = run(sys.executable, "-m", "tests.service.pool.greedy", tmp_path, cwd=ROOT, PYTHONPATH=str(ROOT))
    outcome = json.loads(printed)
    assert "PROXIMAP_MEMORY_BYTES" in outcome["refusal"]
    assert (outcome["reserved_bytes"], outcome["next"]) == (0, 16)


def test_a_process_that_is_killed_costs_only_its_request(narrow):
    with begin(narrow, ENDLESS) as connection:
        solving_process(narrow).kill()
        assert problem(reply(connection.sock), 503)["type"].endswith(":process-died")
    assert_still_serves(narrow)


def test_the_pool_recovers_from_the_loss_of_all_its_idle_processes_and_their_fork_server(narrow):
    assert_still_serves(narrow)
    processes = pool_processes(narrow)
    for process in [processes[0].parent(), *processes]:
        process.kill()
    # A request that meets a process in the act of dying is told to try again.
    wait_until(lambda: narrow.client.post("/v1/embeddings", json=SMALL).status_code != 503)
    assert_still_serves(narrow)


def test_no_process_outlives_a_killed_api(start_server):
    server = start_server()
    with begin(server, ENDLESS):
        solving_process(server)
        descendants = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        wait_until(lambda: all(map(is_gone, descendants)), STOP_SECONDS)


@pytest.mark.parametrize("asked", [{}, {"time_limit": 500}])
def test_an_endless_job_ends_at_the_cap_and_says_so(hasty, asked):
    request = {"condensed": [1, 2, 3, 4, 5, 9], "method": "smacof", "tolerance": 0}
    request |= {"max_iterations": 10**6, "starts": 10_000}
    embedding = result(hasty.client, submit(hasty.client, request | asked))
    assert (embedding["stop_reason"], embedding["options"]["time_limit"]) == ("time_limit", 1)


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_a_jobs_options_repeat_its_run(hasty, method):
    first = result(hasty.client, submit(hasty.client, TRIANGLE | {"method": method}))
    again = result(hasty.client, submit(hasty.client, TRIANGLE | first["options"]))
    assert (again["coordinates"], again["options"]) == (first["coordinates"], first["options"])


def test_a_job_that_outruns_its_deadline_fails_and_the_next_one_runs(hasty):
    accepted = hasty.client.post(f"/v1/jobs{WIDE}&method=classical", content=io.BytesIO(npy(1500, 4000)))
    failed = ended(hasty.client, accepted.json()["id"], 30)
    assert failed["error"]["type"].endswith(":out-of-time")
    assert "PROXIMAP_JOB_MAX_TIME_LIMIT" in failed["error"]["detail"]
    result(hasty.client, submit(hasty.client, TRIANGLE))


def test_a_job_that_outgrows_its_memory_fails_once_and_the_next_one_runs(hasty):
    accepted = hasty.client.post("/v1/jobs?input=points&transform=ordinal", content=npy(4000, 3))
    failed = ended(hasty.client, accepted.json()["id"], 30)
    assert "PROXIMAP_JOB_MEMORY_BYTES" in failed["error"]["detail"]
    assert len(events(hasty, "job started", job=failed["id"])) == 1
    result(hasty.client, submit(hasty.client, TRIANGLE))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_no_process_outlives_an_api_that_is_stopped_while_the_kernels_compile(tmp_path, stop):
    variables = environment(data_dir=tmp_path) | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    command = [COMMAND, "serve", "--port", "0"]
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as api:
        assert any("loading the kernels" in line for line in api.stderr)
        descendants = psutil.Process(api.pid).children(recursive=True)
        api.send_signal(stop)
        wait_until(lambda: api.poll() is not None and all(map(is_gone, descendants)), STOP_SECONDS)
        assert "Traceback" not in api.stderr.read()
