"""A job with 100 MB of labels, on a service whose requests have 64 MiB."""

import csv
import io
from contextlib import ExitStack

import numpy as np
import orjson
import pytest

from tests.service.jobs.support import ended
from tests.service.live import Server, problem
from tests.service.watching import SMALL, connect, memory_growth

COUNT = 100_000
BUDGET = 64
# The first 8 MiB of a request are not counted.
MOST = BUDGET + 8


def label(index):
    return f'{index}, "é" '.ljust(1000, "x")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    request = {
        "points": np.random.default_rng(0).random((COUNT, 3)).tolist(),
        "labels": list(map(label, range(COUNT))),
        "groups": ["odd", "even"] * (COUNT // 2),
        "method": "classical",
    }
    with Server(folder, workers=1) as roomy:
        job_id = roomy.client.post("/v1/jobs", content=orjson.dumps(request)).json()["id"]
        assert ended(roomy.client, job_id)["status"] == "succeeded"
    with Server(folder, memory_bytes=f"{BUDGET}MiB") as server:
        server.client.post("/v1/embeddings", json=SMALL)
        server.client.get(f"/v1/jobs/{job_id}")
        yield server, job_id


def test_its_csv_is_whole(stored):
    server, job_id = stored
    with memory_growth(server) as samples:
        response = server.client.get(f"/v1/jobs/{job_id}/result", headers={"Accept": "text/csv"})
    assert max(samples) < MOST
    labels = [row[0] for row in csv.reader(io.StringIO(response.text))]
    assert labels == ["label", *map(label, range(COUNT))]


def test_its_map_is_drawn(stored):
    server, job_id = stored
    with memory_growth(server) as samples:
        response = server.client.get(f"/v1/jobs/{job_id}/plots/map")
    assert ">even" in response.text
    assert max(samples) < MOST


def test_what_needs_all_of_its_labels_is_refused_before_they_are_loaded(stored):
    server, job_id = stored
    with memory_growth(server) as samples:
        refused = [
            server.client.get(f"/v1/jobs/{job_id}/plots/shepard"),
            server.client.post("/v1/jobs", json={"from_job": job_id}),
            server.client.post("/v1/projections", json={"from_job": job_id, "points": [[0, 0, 0]]}),
        ]
    assert all("PROXIMAP_MEMORY_BYTES" in problem(response, 413)["detail"] for response in refused)
    assert max(samples) < MOST


def test_unread_replies_take_little_memory(stored):
    server, job_id = stored
    head = b"GET /v1/jobs/%s/result HTTP/1.1\r\nHost: localhost\r\nAccept: %%s\r\n\r\n" % job_id.encode()
    with memory_growth(server) as samples, ExitStack() as stack:
        kinds = 18 * [b"application/json"] + 2 * [b"text/csv"]
        for connection in [stack.enter_context(connect(server, head % kind)) for kind in kinds]:
            assert connection.recv(12) == b"HTTP/1.1 200"
        assert server.client.post("/v1/embeddings", json=SMALL).status_code == 200
    assert max(samples) < MOST
