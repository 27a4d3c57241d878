"""What the HTTP service adds to a solve, how it answers under load, and how soon it starts."""

import http.client
import io
import json
import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
import psutil
from pydantic import TypeAdapter
from scipy.spatial.distance import pdist, squareform

import proximap
from benchmarks import datasets
from benchmarks.timing import print_table, seconds
from proximap.operations.embed import EMBED
from proximap_service.requests.json.body import read_json
from proximap_service.settings import Settings
from tests.service.live import Server, wait_until

Row = tuple[str, str, str, str]

OBJECTS = 2000
LOAD_SECONDS = IDLE_SECONDS = 10
SMALL = {"distances": squareform(pdist(np.random.default_rng(0).random((8, 3)))), "method": "classical"}


def encoded(body: dict[str, object]) -> bytes:
    return json.dumps(body, default=np.ndarray.tolist).encode()


@contextmanager
def connect(port: int) -> Iterator[Callable[..., bytes]]:
    """A kept-alive connection of the standard library, whose own cost is far below httpx's."""

    def send(
        body: bytes | None = None, path: str = "/v1/embeddings", kind: str = "application/json"
    ) -> bytes:
        connection.request("POST" if body else "GET", path, body, {"Content-Type": kind})
        response = connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{path} answered {response.status}: {content[:300]!r}")
        return content

    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        yield send


def reading(body: bytes) -> Iterator[Row]:
    def ours() -> object:
        return read_json(io.BytesIO(body), EMBED, Settings().request_limits, lambda _: None)

    def theirs() -> object:
        return np.array(TypeAdapter(list[list[float]]).validate_python(json.loads(body)["distances"]))

    own, peer = seconds(ours, 5), seconds(theirs, 3)
    yield "Reading the JSON", f"{own:.3f} s ({peer / own:.1f}×)", f"{peer:.2f} s, `json` and pydantic", "4×"
    tracemalloc.start()
    ours()
    share = tracemalloc.get_traced_memory()[1] / (8 * OBJECTS**2)
    tracemalloc.stop()
    yield "Its peak memory", f"{share:.2f}× the array", "", "about 1×"


def small_request(port: int) -> Iterator[Row]:
    with connect(port) as send:
        whole = seconds(partial(send, encoded(SMALL)), 2000)
    direct = seconds(lambda: proximap.embed(**SMALL), 2000)
    beside = f"{1e3 * direct:.2f} ms, the Python call"
    yield "The service's cost on 8 objects", f"{1e3 * (whole - direct):.2f} ms", beside, "2 ms"


def under_load(port: int, body: bytes) -> Iterator[Row]:
    deadline = time.monotonic() + LOAD_SECONDS

    def repeat(pause: float, *request: object) -> list[float]:
        times = []
        with connect(port) as send:
            while time.monotonic() < deadline:
                times.append(1e3 * seconds(partial(send, *request)))
                time.sleep(pause)
        return times

    with ThreadPoolExecutor(8) as clients:
        large = [clients.submit(repeat, 0, body) for _ in range(6)]
        health = clients.submit(repeat, 0.02, None, "/healthz")
        small = clients.submit(repeat, 0.05, encoded({"distances": SMALL["distances"]}))
    load = f"{sum(len(each.result()) for each in large)} large requests from 6 clients"
    for name, times, target in (("`/healthz`", health, "50 ms"), ("8 objects", small, "")):
        median, high, worst = np.percentile(times.result(), [50, 99, 100])
        yield (
            f"{name} under load: median, 99%, worst",
            f"{median:.0f}, {high:.0f}, {worst:.0f} ms",
            load,
            target,
        )


def starts() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        for name, target in (("First start, with nothing compiled", "30 s"), ("A later start", "3 s")):
            began = time.perf_counter()
            with Server(folder, workers=Settings().workers):
                yield name, f"{time.perf_counter() - began:.1f} s", "", target


def idle() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=Settings().workers) as server:
        wait_until(lambda: server.log().count("worker ready") == Settings().workers)
        time.sleep(2)
        processes = [api := psutil.Process(server.process.pid), *api.children(recursive=True)]
        before = sum(sum(each.cpu_times()[:2]) for each in processes)
        time.sleep(IDLE_SECONDS)
        share = (sum(sum(each.cpu_times()[:2]) for each in processes) - before) / IDLE_SECONDS
        # Pages that processes share are counted once, where the system can tell.
        sizes = [each.memory_full_info() for each in processes]
        mebibytes = sum(getattr(size, "pss", size.rss) for size in sizes) / 2**20
    beside = f"{len(processes)} processes, with two workers"
    yield "Idle: processor", f"{share:.1%} of a core", beside, "3%"
    yield "Idle: memory", f"{mebibytes:.0f} MiB", beside, ""


def rows() -> Iterator[Row]:
    body = encoded({"distances": squareform(datasets.make("uniform 10-cube", size=OBJECTS))})
    yield from reading(body)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        yield from small_request(server.port)
        yield from under_load(server.port, body)
    yield from idle()
    yield from starts()


def main() -> None:
    print_table((f"What ({OBJECTS:,} objects unless stated)", "proximap", "Beside", "Target"), rows())


if __name__ == "__main__":
    main()
