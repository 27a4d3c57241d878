"""Ways to keep a live service busy, and to see what that costs it."""

import http.client
import io
import json
import re
import socket
import threading
from contextlib import closing, contextmanager, suppress

import httpx
import numpy as np
import psutil

from proximap_service.pool.guard import private_memory
from tests.service.live import wait_until

MIB = 2**20
SMALL = {"condensed": [3, 5, 4]}
POINTS = np.random.default_rng(0).random((400, 8)).tolist()
ENDLESS = {"points": POINTS, "method": "smacof", "tolerance": 0, "max_iterations": 10**6, "time_limit": 100}


def npy(rows, columns):
    file = io.BytesIO()
    np.save(file, np.random.default_rng(0).random((rows, columns)))
    return file.getvalue()


def gauge(server, name):
    return float(re.search(rf"^{re.escape(name)} (\S+)$", server.client.get("/metrics").text, re.M)[1])


def places(server, lane):
    return gauge(server, f'proximap_pool_requests{{lane="{lane}"}}')


def wait_for_large(server, count):
    wait_until(lambda: places(server, "large") == count)


def begin(server, body, query=""):
    """A request whose reply is not awaited."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request(
        "POST", f"/v1/embeddings{query}", body if isinstance(body, bytes) else json.dumps(body)
    )
    return closing(connection)


def connect(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    connection.sendall(sent)
    return connection


def begin_upload(server, length):
    head = b"POST /v1/embeddings HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length
    return connect(server, head)


def reply(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return httpx.Response(response.status, headers=response.getheaders(), content=response.read())


def pool_processes(server):
    """They are the API's only grandchildren."""
    api = psutil.Process(server.process.pid)
    descendants = api.children(recursive=True)
    children = api.children()
    return [each for each in descendants if each not in children]


def solving_process(server):
    def busy(process):
        with suppress(psutil.NoSuchProcess):
            return process.cpu_percent(0.1) > 5

    return wait_until(lambda: next(filter(busy, pool_processes(server)), None))


def memory_in_use(server):
    """The API's own, and what each process of the pool has beyond the fork server that it is a copy of."""
    api = psutil.Process(server.process.pid)
    total = private_memory(api)
    for process in pool_processes(server):
        with suppress(psutil.NoSuchProcess):
            total += max(0, private_memory(process) - private_memory(process.parent()))
    return total


@contextmanager
def memory_growth(server):
    """Gives a list of samples, in MiB above the start, which grows until the block ends."""
    wait_until(lambda: server.client.get("/readyz").json()["job_store"] == "ok")  # It has finished loading.
    before, samples, done = memory_in_use(server), [], threading.Event()

    def sample():
        while not done.wait(0.02):
            samples.append((memory_in_use(server) - before) / MIB)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
        samples.append((memory_in_use(server) - before) / MIB)
