"""Offer a service twice what it can handle, on loopback, and check that it degrades as promised."""

import argparse
import io
import json
import random
import ssl
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from typing import Any

import httpx
import numpy as np
import psutil
from scipy.spatial.distance import pdist, squareform

from proximap.arrays import Reals
from tests.service.live import Server, wait_until

CLIENTS = 64
SHARES = {
    "small": 40,
    "bad": 10,
    "large JSON": 10,
    "large .npy": 10,
    "job": 10,
    "cancelled job": 5,
    "dropped": 2,
}
WARM_UP_SHARE = 0.2  # Of the run: pools and caches fill during it, so growth is measured after it.


def matrix(size: int) -> Reals:
    return squareform(pdist(np.random.default_rng(size).random((size, 6))))


class Load:
    def __init__(self, server: Server):
        self.client = server.client
        self._own = threading.local()
        self._tls = ssl.create_default_context()  # Unused, but each client would take long to make its own.
        np.save(binary := io.BytesIO(), matrix(2000))
        self.binary = binary.getvalue()
        self.small, self.large = (
            json.dumps({"distances": matrix(size).tolist()}).encode() for size in (12, 1500)
        )
        self.bad = [
            b'{"distances": [[0, -1], [1, 0]]}',
            b'{"distances": [[0, 1',
            b"\x1f\x8b\x08junk",
            self.large[:-9],
        ]
        self.statuses, self.times, self.jobs = defaultdict(Counter), defaultdict(list), []
        self.checked, self.lost = 0, []

    def send(self, kind: str, path: str, body: bytes, **options: Any) -> httpx.Response | None:
        # One client for each thread: a shared pool may close a connection that another thread has just taken.
        if not hasattr(self._own, "client"):
            limits = httpx.Limits(max_keepalive_connections=0)
            self._own.client = httpx.Client(
                base_url=self.client.base_url, timeout=300, trust_env=False, limits=limits, verify=self._tls
            )
        began = time.perf_counter()
        try:
            response = self._own.client.post(path, content=body, **options)
        except httpx.TransportError as error:
            self.statuses[kind]["gave up" if kind == "dropped" else type(error).__name__] += 1
            return None
        unexplained = response.status_code in (429, 503) and "retry-after" not in response.headers
        self.statuses[kind]["refused without Retry-After" if unexplained else response.status_code] += 1
        if response.is_success:
            self.times[kind].append(time.perf_counter() - began)
        return response

    def act(self, kind: str) -> None:
        if kind.endswith("job"):
            response = self.send(kind, "/v1/jobs", self.binary)
            if response is not None and response.status_code == 202:
                location = response.headers["location"]
                if kind == "cancelled job":
                    time.sleep(random.random())
                    self.send("cancel", f"{location}/cancel", b"")
                self.jobs.append((location, kind))
        elif kind == "dropped":
            self.send(kind, "/v1/embeddings?tolerance=0&max_iterations=100000", self.binary, timeout=0.5)
        else:
            bodies = {"small": self.small, "large JSON": self.large, "large .npy": self.binary}
            self.send(kind, "/v1/embeddings", bodies.get(kind) or random.choice(self.bad))

    def check_jobs(self) -> bool:
        """Check and delete the jobs that have ended, before they fill the disk. True if all have."""
        allowed = {"job": ["succeeded"], "cancelled job": ["succeeded", "cancelled"]}
        for path, kind in self.jobs[self.checked :]:
            if (status := self.client.get(path).json()["status"]) in ("queued", "running"):
                return False
            if status not in allowed[kind]:
                self.lost.append(path)
            self.client.delete(path)
            self.checked += 1
        return True


def choose() -> str:
    return random.choices(list(SHARES), list(SHARES.values()))[0]


def capacity(load: Load) -> float:
    """Actions a second, when four clients each wait for their answer, and jobs are run to their end."""
    began = time.monotonic()
    with ThreadPoolExecutor(4) as clients:
        done = len(list(clients.map(load.act, [choose() for _ in range(200)])))
    wait_until(load.check_jobs, 300)
    return done / (time.monotonic() - began)


def resources(server: Server) -> Reals:
    """The service's memory in MiB, and its threads, file handles and processes."""
    total = np.zeros(4)
    for each in [api := psutil.Process(server.process.pid), *api.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):  # The pool's processes come and go.
            total += each.memory_info().rss / 2**20, each.num_threads(), each.num_fds(), 1
    return total


def probe(port: int, seconds: float, path: str, body: bytes | None = None) -> list[float]:
    """The times of one request. It has its own process, so as not to time this one's busy threads."""
    deadline, times = time.monotonic() + seconds, []
    while time.monotonic() < deadline:
        began = time.perf_counter()
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("POST" if body else "GET", path, body)
            if connection.getresponse().status != 200:
                raise RuntimeError(f"{path} did not answer 200.")
        times.append(time.perf_counter() - began)
        time.sleep(0.25 if body else 0.05)
    return times


def offer(load: Load, server: Server, rate: float, seconds: float) -> Reals:
    """Arrivals that do not wait for answers. Returns the service's resources, second by second."""
    deadline, samples = time.monotonic() + seconds, []

    def watch() -> None:
        while time.monotonic() < deadline:
            samples.append(resources(server))
            load.check_jobs()
            time.sleep(1)

    with ProcessPoolExecutor(2) as prober, ThreadPoolExecutor(CLIENTS + 1) as clients:
        probes = {
            "/healthz": prober.submit(probe, server.port, seconds, "/healthz"),
            "small, apart": prober.submit(probe, server.port, seconds, "/v1/embeddings", load.small),
        }
        tasks = [clients.submit(watch)]
        due = time.monotonic()
        while (due := due + random.expovariate(rate)) < deadline:
            time.sleep(max(due - time.monotonic(), 0))
            tasks.append(clients.submit(load.act, choose()))
        clients.shutdown(cancel_futures=True)  # Arrivals for which no client was free in time.
    for task in tasks:
        if not task.cancelled():
            task.result()
    for name, times in probes.items():
        load.times[name], load.statuses[name][200] = times.result(), len(times.result())
    return np.array(samples[int(len(samples) * WARM_UP_SHARE) :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=600)
    seconds = parser.parse_args().seconds
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=2) as server:
        load = Load(server)
        rate = 2 * capacity(load)
        load.statuses.clear()
        load.times.clear()
        samples = offer(load, server, rate, seconds)
        wait_until(load.check_jobs, 600)
    lost = load.lost
    print(
        f"{rate:.1f} actions a second for {seconds:.0f} s; {len(load.jobs)} jobs accepted, {len(lost)} lost"
    )
    for kind, statuses in load.statuses.items():
        median, high = 1e3 * np.percentile(load.times[kind] or [np.nan], [50, 99])
        print(f"{kind:14} median {median:7.0f} ms, 99% {high:7.0f} ms  {dict(statuses)}")
    early, late = (np.median(part, axis=0) for part in np.array_split(samples, 3)[::2])
    for name, before, after in zip(("MiB", "threads", "file handles", "processes"), early, late, strict=True):
        print(f"{name:14} {before:.0f} early, {after:.0f} late")
    expected = {200, 202, 400, 415, 422, 429, 503, "gave up"}
    checks = {
        "a wrong or lost reply": any(set(statuses) - expected for statuses in load.statuses.values()),
        "a lost job": lost,
        "a slow /healthz": np.percentile(load.times["/healthz"], 99) > 0.05,
        "starved small requests": set(load.statuses["small"]) != {200}
        or np.percentile(load.times["small, apart"], 99) > 1,
        "growing resources": (late > 1.2 * early).any(),
    }
    sys.exit(", ".join(name for name, failed in checks.items() if failed) or None)


if __name__ == "__main__":
    main()
