"""Clients that are idle, slow or very many."""

import http.client
import json
import resource
import select
import time
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from tests.service.jobs.support import submit
from tests.service.live import problem, wait_until
from tests.service.watching import (
    ENDLESS,
    MIB,
    SMALL,
    begin,
    connect,
    npy,
    pool_processes,
    reply,
    wait_for_large,
)


@pytest.fixture(scope="module", autouse=True)
def many_files():
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual[0], 2048), usual[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, usual)


def has_ended(connection):
    with suppress(ConnectionResetError):
        while connection.recv(MIB):
            pass
    return True


def post(path, body):
    return b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (path, len(body), body)


def test_idle_and_half_sent_connections_are_closed(hasty):
    beginnings = [
        b"",
        b"GET /healthz HTTP/1.1\r\nHo",
        b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\nGET /hea",
        post(b"/nowhere", b" " * 1000)[:-10],
    ]
    with ExitStack() as stack:
        for connection in [stack.enter_context(connect(hasty, sent)) for sent in beginnings]:
            assert has_ended(connection)


def test_headers_that_trickle_in_gain_no_time(hasty):
    with connect(hasty, b"GET /healthz HTTP/1.1\r\nX-Slow: ") as connection:

        def is_refused():
            try:
                connection.sendall(b"x")
            except ConnectionError:
                return True

        wait_until(is_refused, 10)


def test_an_unread_reply_is_dropped_and_a_slowly_read_one_is_not(hasty):
    request = post(b"/v1/embeddings?input=points&method=classical&dimensions=10", npy(50_000, 10))
    with connect(hasty, request) as unread, connect(hasty, request) as slow:
        received = bytearray()
        while not received.endswith(b"}") or len(received) < 5 * MIB:
            block = slow.recv(64 * 1024)
            assert block
            received += block
            time.sleep(0.025)
        assert len(json.loads(received.partition(b"\r\n\r\n")[2])["coordinates"]) == 50_000
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            reply(unread)


def test_a_long_poll_outlasts_the_timeouts(hasty):
    jobs = [submit(hasty.client, ENDLESS) for _ in range(4)]
    waited = hasty.client.get(f"/v1/jobs/{jobs[-1]}", headers={"Prefer": "wait=60"})
    assert waited.json()["status"] == "succeeded"


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_NOFILE"), reason="Only Linux can limit another process.")
def test_more_idle_sockets_than_open_files_do_no_harm(start_server):
    server = start_server()
    psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_NOFILE, (1024, 1024))
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(server)) for _ in range(1100)]
        assert server.client.get("/healthz", timeout=5).status_code == 200
        assert server.client.post("/v1/embeddings?input=points", content=npy(300, 500)).status_code == 200
        assert "PROXIMAP_MAX_CONNECTIONS" in problem(reply(idle[0]), 503)["detail"]
    for _ in range(300):
        with connect(server, b"not HTTP\r\n\r\n") as connection:
            assert has_ended(connection)
    assert len(server.log()) < 10_000
    assert '"level":"error"' not in server.log()


def test_a_burst_of_silent_sockets_displaces_no_connection_that_is_in_use(start_server):
    server, request = start_server(max_connections=20), post(b"/v1/embeddings", json.dumps(SMALL).encode())
    with ExitStack() as stack:
        uploading, kept = (stack.enter_context(connect(server, sent)) for sent in (request[:-5], request))
        assert reply(kept).status_code == 200
        silent = [stack.enter_context(connect(server)) for _ in range(60)]
        problem(reply(silent[30]), 503)
        uploading.sendall(request[-5:])
        kept.sendall(request)
        assert reply(uploading).status_code == reply(kept).status_code == 200


def test_connections_at_work_are_kept_at_the_cap(start_server):
    server = start_server(max_connections=2)
    with begin(server, ENDLESS) as first:
        wait_for_large(server, 1)
        with begin(server, ENDLESS | {"time_limit": 2}) as second:
            wait_until(lambda: len(pool_processes(server)) == 2)
            with connect(server) as third:
                problem(reply(third), 503)
            assert reply(second.sock).status_code == 200
        assert not select.select([first.sock], [], [], 0)[0]


def test_an_early_refusal_reaches_a_client_that_asked_to_close(narrow):
    # As urllib and nginx do. They send the whole body before they look for a reply.
    with closing(http.client.HTTPConnection("127.0.0.1", narrow.port, timeout=20)) as connection:
        headers = {"Connection": "close", "Content-Type": "image/png"}
        connection.request("POST", "/v1/embeddings", bytes(50 * MIB), headers)
        problem(reply(connection.sock), 415)
