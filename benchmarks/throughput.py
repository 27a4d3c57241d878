"""Small maps a second: single requests from several clients, and batches, beside scikit-learn's solves."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.spatial.distance import squareform

from benchmarks import datasets
from benchmarks.auto import scikit_learn
from benchmarks.service import connect, encoded
from benchmarks.timing import duration, print_table, seconds
from tests.service.live import Server

SECONDS, BATCH = 4, 500


def squares(sizes):
    kinds = list(datasets.HELD_OUT)
    return [
        squareform(datasets.make(kinds[seed % len(kinds)], seed, size)) for seed, size in enumerate(sizes)
    ]


def peer_rate(data):
    return len(data) / seconds(lambda: list(map(scikit_learn, data)), 3)


def latencies(port, bodies, deadline):
    found = []
    with connect(port) as send:
        while time.monotonic() < deadline:
            found.append(seconds(partial(send, bodies[len(found) % len(bodies)])))
    return found


def rows(port):
    data = squares([30] * 100)
    bodies, peer = [encoded({"distances": square}) for square in data], peer_rate(data)
    for clients in (1, 4, 16):
        for span in (0.5, SECONDS):  # The first starts the pool's processes.
            with ThreadPoolExecutor(clients) as pool:
                each = [pool.submit(latencies, port, bodies, time.monotonic() + span) for _ in range(clients)]
        rate = len(times := np.concatenate([one.result() for one in each])) / SECONDS
        yield (
            f"30 objects, {clients} at a time",
            f"{rate:.0f}",
            *map(duration, np.percentile(times, [50, 99])),
            f"{rate / peer:.1f}",
        )
    data = squares(np.random.default_rng(0).integers(20, 51, BATCH))
    body = encoded({"requests": [{"distances": square} for square in data]})
    with connect(port) as send:
        taken = seconds(partial(send, body, "/v1/batches"), 5)
    yield (
        f"A batch of {BATCH}, of 20 to 50 objects",
        f"{BATCH / taken:.0f}",
        duration(taken),
        "",
        f"{BATCH / taken / peer_rate(data):.1f}",
    )


def main():
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        print_table(
            ("Requests", "Maps a second", "Median", "99th percentile", "× scikit-learn"), rows(server.port)
        )


if __name__ == "__main__":
    main()
