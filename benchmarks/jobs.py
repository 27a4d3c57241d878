"""Jobs on a service with default settings: what they add to a solve, and the largest inputs.

The large inputs need about 12 GB of free space in the temporary folder; `--small` leaves them out.
"""

import io
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

import httpx
import numpy as np
import orjson
import psutil
from scipy.spatial.distance import cdist

import proximap
from benchmarks import timing
from proximap_service.jobs.folder import durable
from proximap_service.settings import Settings
from tests.service.jobs.support import TRIANGLE, ended, events, slow, solving, starts, submit
from tests.service.live import Server, wait_until

Row = tuple[str, str, str, str]

GIB = 2**30
DENSE_OBJECTS = 20_000


def run_job(client: httpx.Client, **request: object) -> None:
    job_id = client.post("/v1/jobs", timeout=600, **request).raise_for_status().json()["id"]
    ended(client, job_id, timeout=600)
    client.get(f"/v1/jobs/{job_id}/result").raise_for_status()


def processes(server: Server) -> list[psutil.Process]:
    api = psutil.Process(server.process.pid)
    return [api, *api.children(recursive=True)]


def npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def overheads(server: Server) -> Iterator[Row]:
    client = server.client
    points = np.random.default_rng(0).random((2000, 10))
    for name, request, repeats, target in [
        ("a small job, submit to result", {"json": TRIANGLE}, 21, "under 250 ms"),
        ("a 2,000-object job", {"content": npy(cdist(points, points))}, 7, "at most 300 ms more"),
    ]:
        job = timing.seconds(partial(run_job, client, **request), repeats)
        direct = timing.seconds(partial(client.post, "/v1/embeddings", **request), repeats)
        yield name, f"{job * 1000:.0f} ms", f"{direct * 1000:.0f} ms solved at once", target


def cancel(server: Server) -> Iterator[Row]:
    job_id = submit(server.client, slow())
    solving(server.client, job_id)
    worker = starts(server, job_id, 1)

    def stop() -> None:
        server.client.post(f"/v1/jobs/{job_id}/cancel")
        wait_until(lambda: worker.cpu_percent(0.1) < 5)

    yield "cancel, until the worker is idle", f"{timing.seconds(stop, 1):.1f} s", "", "under 2 s"


def idle(server: Server) -> Iterator[Row]:
    def cpu_seconds() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes(server))

    before = cpu_seconds()
    time.sleep(10)
    yield "idle, all processes", f"{(cpu_seconds() - before) / 10:.1%} of a core", "", "under 3%"


def measured_job(server: Server, path: Path, query: str = "") -> tuple[float, float]:
    """Seconds from the first byte sent to the last received, and the peak of the summed resident sizes."""
    done, sizes = threading.Event(), []

    def watch() -> None:
        while not done.wait(0.02):
            with suppress(psutil.NoSuchProcess):
                sizes.append(sum(process.memory_info().rss for process in processes(server)))

    threading.Thread(target=watch, daemon=True).start()
    with path.open("rb") as file:
        blocks = iter(partial(file.read, 2**20), b"")
        seconds = timing.seconds(partial(run_job, server.client, content=blocks, params=query), 1)
    done.set()
    path.unlink()
    for job in server.client.get("/v1/jobs?status=succeeded").json()["jobs"]:
        server.client.delete(f"/v1/jobs/{job['id']}")
    return seconds, max(sizes) / GIB


def many_points(server: Server, path: Path) -> Iterator[Row]:
    random, times = np.random.default_rng(0), []
    for count in (100_000, 1_000_000):
        path.write_bytes(npy(random.normal(size=(count, 30))))
        seconds, peak = measured_job(server, path, "input=points")
        times.append(seconds)
    yield (
        "1,000,000 × 30 points",
        f"{seconds:.1f} s, {peak:.2f} GiB",
        f"{times[1] / times[0]:.1f}× the time of 100,000",
        "under 20 s, 2 GiB and 12×",
    )


def dense_array(server: Server, path: Path) -> Iterator[Row]:
    matrix = dense_rows(dense_points())
    proximap.warm_up()
    solve = proximap.embed(matrix).seconds
    write = timing.seconds(partial(save_synced, path, matrix))
    del matrix
    seconds, peak = measured_job(server, path)
    yield dense_row(".npy", seconds, peak)
    yield (
        "that job's time, over two solves and one synced write",
        f"{seconds / (2 * solve + write):.2f}×",
        f"{solve:.1f} s solved in Python, {write:.1f} s written",
        "at most 1×",
    )


def dense_text(server: Server, path: Path) -> Iterator[Row]:
    with path.open("wb") as file:
        file.writelines(csv_lines(dense_rows(block)) for block in np.array_split(dense_points(), 100))
    yield dense_row("text", *measured_job(server, path))


def dense_points() -> np.ndarray:
    return np.random.default_rng(0).random((DENSE_OBJECTS, 10))


def dense_rows(points: np.ndarray) -> np.ndarray:
    rows = cdist(points, dense_points())
    return rows.round(5, out=rows)


def dense_row(form: str, seconds: float, peak: float) -> Row:
    return (
        f"{DENSE_OBJECTS:,} dense objects from {form}",
        f"{seconds:.1f} s, {peak:.2f} GiB",
        f"{peak * GIB / (8 * DENSE_OBJECTS**2):.2f}× the float64 matrix",
        "at most 2×",
    )


def save_synced(path: Path, array: np.ndarray) -> None:
    with durable(path) as file:
        np.save(file, array)


def csv_lines(rows: np.ndarray) -> bytes:
    return orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"],[", b"\n") + b"\n"


def main() -> None:
    workers = Settings.model_fields["workers"].default
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=workers) as server:
        wait_until(lambda: len(events(server, "worker ready")) == workers, 300)
        parts = [overheads(server), cancel(server), idle(server)]
        if "--small" not in sys.argv:
            parts += [part(server, Path(folder, "input")) for part in (many_points, dense_array, dense_text)]
        timing.print_table(("jobs", "figure", "beside it", "target"), chain(*parts))


if __name__ == "__main__":
    main()
