import http.client
import io
import json
import re
from contextlib import closing

import numpy as np
import psutil
import pytest

from tests.service.live import Server, problem, wait_until

POINTS = np.random.default_rng(0).random((400, 8)).tolist()
ENDLESS = {"points": POINTS, "method": "smacof", "tolerance": 0, "max_iterations": 10**6, "time_limit": 100}
SMALL = {"condensed": [3, 5, 4]}


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("narrow"), threads=1, max_waiting=1, memory_bytes="64MiB") as server:
        yield server


def gauge(server, name):
    return float(re.search(rf"^{re.escape(name)} (\S+)$", server.client.get("/metrics").text, re.M)[1])


def wait_for_large(server, count):
    wait_until(lambda: gauge(server, 'proximap_pool_requests{lane="large"}') == count)


def begin(server, body, query=""):
    """A request whose reply is not awaited."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request(
        "POST", f"/v1/embeddings{query}", body if isinstance(body, bytes) else json.dumps(body)
    )
    return closing(connection)


def npy(rows, columns):
    file = io.BytesIO()
    np.save(file, np.random.default_rng(0).random((rows, columns)))
    return file.getvalue()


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
    process, body = psutil.Process(server.process.pid), npy(2500, 2500)
    sizes = []
    for _ in range(6):
        problem(server.client.post("/v1/embeddings", content=body), 422)
        server.client.get("/healthz")
        sizes.append(process.memory_info().rss)
    assert max(sizes) - min(sizes) < len(body)


def test_a_shutdown_ends_a_long_solve_with_a_503(start_server):
    server = start_server(shutdown_grace=0.2)
    with begin(server, ENDLESS) as connection:
        wait_for_large(server, 1)
        assert server.stop() == 0
        with connection.getresponse() as response:
            assert (response.status, response.getheader("Retry-After")) == (503, "1")
