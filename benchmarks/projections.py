"""One new point onto a stored job, over HTTP. From the second call on, the job's size must hardly matter."""

import tempfile
from functools import partial

from benchmarks.jobs import npy
from benchmarks.points import embeddings
from benchmarks.timing import duration, print_table, seconds
from tests.service.jobs.support import ended
from tests.service.live import Server

SERIES = {1536: (2000, 20_000), 32: (2000, 20_000, 1_000_000)}  # The sizes, by columns.
CALLS = 41


def place(client, job_id, points):
    client.post(
        "/v1/projections", params={"from_job": job_id, "input": "points"}, content=npy(next(points)[None])
    ).raise_for_status()


def rows(client):
    for columns, sizes in SERIES.items():
        smallest = None
        for size in sizes:
            points = embeddings(size + CALLS + 1, columns)
            submitted = client.post("/v1/jobs?input=points&metric=cosine", content=npy(points[:size]))
            ended(client, job_id := submitted.raise_for_status().json()["id"], timeout=600)
            call = partial(place, client, job_id, iter(points[size:]))
            first, later = seconds(call), seconds(call, CALLS)
            smallest = smallest or later
            yield f"{size:,} × {columns:,}", duration(first), duration(later), f"{later / smallest:.2f}×"
            client.delete(f"/v1/jobs/{job_id}")


def main():
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=1) as server:
        print_table(("Job", "First call", "Later calls", "Of those onto 2,000"), rows(server.client))


if __name__ == "__main__":
    main()
