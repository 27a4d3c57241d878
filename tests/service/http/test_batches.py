import gzip
import http.client
import json
from contextlib import closing

import numpy as np
import pytest

from tests.service.http.test_statistics import finished
from tests.service.live import problem, wait_until
from tests.service.watching import places, wait_for_large

RANDOM = np.random.default_rng(0)
TRIANGLE = {"condensed": [3, 4, 5]}
SLOW = {"points": RANDOM.random((60, 5)).tolist(), "method": "smacof", "tolerance": 0, "max_iterations": 3000}


def without_times(embedding):
    return embedding | {"seconds": None, "trace": [entry | {"seconds": None} for entry in embedding["trace"]]}


def single(client, request):
    reply = client.post("/v1/embeddings", json=request)
    return (without_times(reply.json()), None) if reply.is_success else (None, reply.json())


def answers(reply):
    assert reply.status_code == 200, reply.text
    return [
        (each["embedding"] and without_times(each["embedding"]), each["error"])
        for each in reply.json()["results"]
    ]


@pytest.mark.parametrize("features", [3, 2000])  # The larger body waits in a file.
def test_each_answer_is_that_of_its_own_request_and_a_bad_one_fails_alone(client, features):
    job, _ = finished(client, client.post("/v1/jobs", json=TRIANGLE))
    requests = [{"points": RANDOM.random((size, features)).tolist(), "seed": size} for size in range(3, 25)]
    requests[2:2] = [
        {"condensed": [1, -1, 1]},
        TRIANGLE | {"sede": 1},
        {},
        {"from_job": job},
        {"from_job": "0" * 32},
    ]
    requests += [{"condensed": [1] * 6, "labels": ["a", 2, -3, 4], "include": ["quality"]}]
    body = json.dumps({"requests": requests}).encode()
    expected = [single(client, request) for request in requests]
    assert [error and error["status"] for _, error in expected[:8]] == [
        None,
        None,
        422,
        422,
        422,
        None,
        404,
        None,
    ]
    assert expected[-1][0]["labels"] == ["a", "2", "-3", "4"]
    for content in (body, gzip.compress(body, 1)):
        assert answers(client.post("/v1/batches", content=content)) == expected


def test_the_query_string_gives_defaults(client):
    requests = [TRIANGLE, TRIANGLE | {"dimensions": 3}, None]
    found = answers(
        client.post("/v1/batches?dimensions=1&include=quality&include=shepard", json={"requests": requests})
    )
    assert [len(embedding["coordinates"][0]) for embedding, _ in found[:2]] == [1, 3]
    assert found[1][0]["options"]["include"] == ["quality", "shepard"]
    assert found[2][1]["status"] == 400
    assert client.post("/v1/batches", json={"requests": []}).json() == {"results": []}


@pytest.mark.parametrize(
    ("query", "body", "status"),
    [
        ("", json.dumps({"requests": [{}] * 10_001}), 413),
        ("", json.dumps([TRIANGLE]), 422),
        ("", json.dumps({"requests": [], "seed": 1}), 422),
        ("", '{"requests": [{"condensed": [1, 2', 400),
        ("", "", 400),
        ("?format=csv", '{"requests": []}', 422),
        ("?dimensions=0", json.dumps({"requests": [TRIANGLE]}), 422),
    ],
    ids=range(7),
)
def test_what_is_no_batch_is_refused_whole(client, query, body, status):
    problem(client.post(f"/v1/batches{query}", content=body), status)


def test_a_batch_gives_way_to_others_and_stops_with_its_client_or_at_the_cap(start_server):
    server, body = (
        start_server(threads=2, max_time_limit=2, time_limit=2),
        json.dumps({"requests": [SLOW] * 3000}),
    )
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/v1/batches", body)
        wait_for_large(server, 2)
        large = server.client.post("/v1/embeddings", json={"points": RANDOM.random((600, 3)).tolist()})
        assert large.status_code == 200
        assert places(server, "large") == 2
    wait_until(lambda: places(server, "large") == 0, timeout=1.5)
    assert problem(server.client.post("/v1/batches", content=body), 413)["type"].endswith("out-of-time")
    assert places(server, "large") == 0
