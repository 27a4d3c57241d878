import gzip
import json
import time

import httpx
import numpy as np
import psutil
import pytest
from scipy.spatial.distance import pdist

from tests.service.live import Server, problem, wait_until
from tests.service.watching import MIB, begin_upload, reply

BODY = json.dumps({"condensed": [3, 5, 4]}).encode()


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_body_bytes": "4MiB", "job_max_body_bytes": "6MiB", "max_objects": 4, "job_max_objects": 6}
    limits |= {"max_points": 8, "max_label_length": 10, "upload_timeout": 0.5}
    with Server(tmp_path_factory.mktemp("strict"), **limits) as server:
        yield server


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (gzip.compress(BODY), "gzip"),
        (gzip.compress(BODY), "identity"),
        (gzip.compress(gzip.compress(BODY)), "gzip"),
        (gzip.compress(BODY[:9]) + gzip.compress(BODY[9:]), "gzip"),
        (gzip.compress(BODY.ljust(4 * MIB)), "gzip"),
        (BODY.ljust(4 * MIB), "identity"),
    ],
    ids=["declared", "undeclared", "twice", "two members", "unpacks to the limit", "at the limit"],
)
def test_bodies_that_are_taken(strict, content, encoding):
    response = strict.client.post("/v1/embeddings", content=content, headers={"Content-Encoding": encoding})
    np.testing.assert_allclose(pdist(response.json()["coordinates"]), [3, 5, 4], atol=1e-6)


@pytest.mark.parametrize(
    ("content", "encoding", "status"),
    [
        (b"", "identity", 400),
        (BODY, "gzip", 400),
        (gzip.compress(BODY)[:-6], "identity", 400),
        (gzip.compress(BODY)[:10] + b"\xff" * 30, "gzip", 400),
        (BODY, "br", 415),
    ],
    ids=["empty", "not gzip", "cut short", "damaged", "unknown encoding"],
)
def test_bodies_that_cannot_be_read(client, content, encoding, status):
    problem(client.post("/v1/embeddings", content=content, headers={"Content-Encoding": encoding}), status)


def test_an_announced_size_is_refused_before_the_body_is_sent(strict):
    with begin_upload(strict, 5 * MIB) as connection:
        detail = problem(reply(connection), 413)["detail"]
    assert "PROXIMAP_MAX_BODY_BYTES" in detail
    assert "/v1/jobs takes" in detail
    with begin_upload(strict, 7 * MIB) as connection:
        assert "/v1/jobs" not in problem(reply(connection), 413)["detail"]


def test_a_chunked_body_is_counted_as_it_comes(strict):
    problem(strict.client.post("/v1/embeddings", content=iter([BODY, b" " * 4 * MIB])), 413)


@pytest.mark.parametrize("route", ["embeddings", "jobs"])
def test_a_gzip_bomb_is_unpacked_no_further_than_the_limit(strict, route):
    bomb = gzip.compress(b" " * 16 * MIB) * 200
    detail = problem(strict.client.post(f"/v1/{route}", content=bomb), 413)["detail"]
    assert int(detail.split("at least ")[1].split(".")[0].replace(",", "")) <= 7 * MIB


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"distances": np.zeros((5, 5)).tolist()}, "/v1/jobs takes up to 6"),
        ({"distances": [[1] * count for count in range(1, 5)]}, "PROXIMAP_MAX_OBJECTS"),
        ({"condensed": [1] * 10}, "PROXIMAP_MAX_OBJECTS"),
        ({"pairs": {"from": list("abcd"), "to": list("bcde"), "distance": [1] * 4}}, "PROXIMAP_MAX_OBJECTS"),
        ({"points": [[1]] * 9}, "PROXIMAP_MAX_POINTS"),
        ({"points": [[1]], "groups": ["x" * 11]}, "PROXIMAP_MAX_LABEL_LENGTH"),
    ],
)
def test_each_limit_is_named(strict, body, words):
    assert words in problem(strict.client.post("/v1/embeddings", json=body), 413)["detail"]


def test_a_file_meets_the_same_limits_and_a_job_its_own(strict):
    five = "\n".join(",".join(str(abs(i - j)) for j in range(5)) for i in range(5))
    assert (
        "/v1/jobs takes up to 6" in problem(strict.client.post("/v1/embeddings", content=five), 413)["detail"]
    )
    assert strict.client.post("/v1/jobs", content=five).status_code == 202
    assert strict.client.post("/v1/embeddings", json={"condensed": [1] * 6}).status_code == 200
    refusal = problem(strict.client.post("/v1/jobs", json={"condensed": [1] * 21}), 413)
    assert "PROXIMAP_JOB_MAX_OBJECTS" in refusal["detail"]


def test_a_stalled_upload_is_ended(strict):
    with begin_upload(strict, 100) as connection:
        connection.sendall(b"{")
        problem(reply(connection), 408)
        assert connection.recv(1) == b""


def test_a_trickle_is_a_stall(strict):
    def trickle():
        for _ in range(30):
            yield b" "
            time.sleep(0.05)
        yield BODY

    try:
        problem(strict.client.post("/v1/embeddings", content=trickle()), 408)
    except httpx.TransportError:  # The service may hang up before the client looks for a reply.
        assert '"status":408' in strict.log()


def test_a_large_body_waits_on_disk_and_an_upload_cut_short_leaves_nothing(server):
    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss
    with begin_upload(server, 400 * MIB) as connection:
        for _ in range(200):
            connection.sendall(b" " * MIB)
        assert process.memory_info().rss - before < 60 * MIB
        assert 'proximap_pool_requests{lane="large"} 0' in server.client.get("/metrics").text
        held = process.num_fds()
    wait_until(lambda: process.num_fds() <= held - 2)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="Needs Linux's per-process file size limit.")
def test_a_full_disk_is_507_and_small_requests_go_on(start_server):
    server = start_server()
    psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (2 * MIB, 2 * MIB))
    for size in (2 * MIB + 100, 8 * MIB):
        problem(server.client.post("/v1/embeddings", content=BODY.ljust(size)), 507)
    assert server.client.post("/v1/embeddings", content=BODY).status_code == 200
