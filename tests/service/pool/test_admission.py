import gzip
import json
import os
import signal
from contextlib import ExitStack

import pytest

from tests.service.live import problem, wait_until
from tests.service.watching import (
    ENDLESS,
    MIB,
    POINTS,
    SMALL,
    begin,
    begin_upload,
    gauge,
    memory_growth,
    memory_in_use,
    npy,
    places,
    reply,
    solving_process,
    wait_for_large,
)


def test_a_full_pool_refuses_large_requests_and_serves_all_else(narrow):
    with begin(narrow, ENDLESS), begin(narrow, ENDLESS):
        wait_for_large(narrow, 2)
        problem(narrow.client.post("/v1/embeddings", json={"points": POINTS}), 503)
        problem(narrow.client.post("/v1/embeddings", content=b" " * 2**21), 503)
        problem(narrow.client.post("/v1/embeddings", json=SMALL | {"starts": 10_000}), 503)
        assert narrow.client.post("/v1/embeddings", json=SMALL).status_code == 200
        assert narrow.client.post("/v1/jobs", json={"points": POINTS}).status_code == 202
        assert narrow.client.get("/healthz").status_code == 200
    wait_for_large(narrow, 0)


def test_a_client_that_leaves_gives_up_its_place_whether_waiting_or_solving(narrow):
    with begin(narrow, ENDLESS):
        wait_for_large(narrow, 1)
        with begin(narrow, ENDLESS):
            wait_for_large(narrow, 2)
        wait_for_large(narrow, 1)
    wait_for_large(narrow, 0)
    assert narrow.client.post("/v1/embeddings", json={"points": POINTS}, timeout=30).status_code == 200


def test_a_request_that_could_never_fit_in_memory_is_too_large(narrow):
    response = narrow.client.post("/v1/embeddings", json={"condensed": [1] * (4000 * 3999 // 2)})
    assert "PROXIMAP_MEMORY_BYTES" in problem(response, 413)["detail"]
    assert gauge(narrow, "proximap_pool_reserved_bytes") == 0


def test_requests_that_fit_only_one_at_a_time_are_admitted_so(server, start_server):
    body, query = npy(2200, 3), "?input=points&method=smacof&tolerance=0&max_iterations="
    with begin(server, body, f"{query}1000000"):
        held = wait_until(lambda: gauge(server, "proximap_pool_reserved_bytes"))
    server = start_server(threads=2, memory_bytes=int(1.5 * held))
    with begin(server, body, f"{query}1000000"):
        wait_until(lambda: gauge(server, "proximap_pool_reserved_bytes") == held)
        assert "memory" in problem(server.client.post(f"/v1/embeddings{query}1", content=body), 503)["detail"]
        assert server.client.post("/v1/embeddings", json=SMALL).status_code == 200
    wait_for_large(server, 0)
    assert server.client.post(f"/v1/embeddings{query}1", content=body).status_code == 200


def test_refused_requests_leave_no_data_in_memory(server):
    body, sizes = npy(2500, 2500), []
    for _ in range(6):
        problem(server.client.post("/v1/embeddings", content=body), 422)
        server.client.get("/healthz")
        sizes.append(memory_in_use(server))
    assert sizes[-1] - sizes[0] < len(body)


def test_a_shutdown_ends_a_long_solve_with_a_503(start_server):
    server = start_server(shutdown_grace=0.2)
    with begin(server, ENDLESS) as connection:
        wait_for_large(server, 1)
        assert server.stop() == 0
        with connection.getresponse() as response:
            assert (response.status, response.getheader("Retry-After")) == (503, "1")


def test_a_signal_to_the_whole_group_still_lets_a_solve_finish(start_server):
    server = start_server(shutdown_grace=30)
    with begin(server, ENDLESS | {"time_limit": 1}) as connection:
        solving_process(server)
        os.killpg(server.process.pid, signal.SIGTERM)
        assert reply(connection.sock).json()["stop_reason"] == "time_limit"
    assert server.process.wait(30) == 0


@pytest.mark.parametrize("sent", [0, 2 * MIB])
def test_unfinished_uploads_take_no_place(narrow, sent):
    with ExitStack() as connections:
        for _ in range(10):
            connections.enter_context(begin_upload(narrow, 100 * MIB)).sendall(b" " * sent)
        assert narrow.client.post("/v1/embeddings", json={"points": POINTS}).status_code == 200
        assert places(narrow, "large") == places(narrow, "small") == 0


def test_a_request_that_turns_out_not_to_be_small_leaves_the_small_lane(narrow):
    # Its headers and size say nothing: it unpacks to 480 MiB, most of them blanks.
    body = gzip.compress(json.dumps(SMALL).encode()) + gzip.compress(b" " * 16 * MIB) * 30
    assert len(body) < MIB
    with begin(narrow, body):
        wait_for_large(narrow, 1)
        assert places(narrow, "small") == 0
        assert narrow.client.post("/v1/embeddings", json=SMALL).status_code == 200
    wait_for_large(narrow, 0)


def test_many_unfinished_bodies_stay_within_the_budget(narrow):
    with memory_growth(narrow) as samples, ExitStack() as connections:
        opened = [connections.enter_context(begin_upload(narrow, 10**6)) for _ in range(600)]
        for connection in opened:
            connection.sendall(json.dumps(SMALL).encode().ljust(10**6 - 100))
        assert narrow.client.post("/v1/embeddings", json=SMALL).status_code == 200
        opened[-1].sendall(b" " * 100)
        assert reply(opened[-1]).status_code == 200
    assert max(samples) < 64
