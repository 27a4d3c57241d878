"""What each interface adds to the default solve, and the time of the other routes."""

import io
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import squareform

import proximap
from benchmarks import datasets
from benchmarks.service import connect
from benchmarks.timing import duration, print_table, seconds
from tests.service.jobs.support import events
from tests.service.live import COMMAND, Server, wait_until

SIZES = (20, 200, 2000)


def spectra(size):
    return squareform(datasets.make("spectra", 11, size))


def calls(server, send, square, folder):
    """The default solve through each interface, and the other routes."""

    def post(path, body):
        return send(body, f"/v1/{path}", "application/octet-stream")

    def job(body):
        location = "/v1/jobs/" + json.loads(post("jobs", body))["id"]
        server.client.get(location, headers={"Prefer": "wait=60"})
        server.client.get(f"{location}/result").raise_for_status()

    def as_json(**fields):
        return json.dumps(fields, default=np.ndarray.tolist).encode()

    np.save(binary := io.BytesIO(), square)
    np.savetxt(text := Path(folder, "distances.csv"), square, "%.8g", ",")
    found = proximap.embed(square).coordinates
    return {
        "Python": partial(proximap.embed, square),
        "JSON": partial(post, "embeddings", as_json(distances=square)),
        "CSV file": partial(post, "embeddings", text.read_bytes()),
        "`.npy` file": partial(post, "embeddings", binary.getvalue()),
        "A job from `.npy`": partial(job, binary.getvalue()),
        "`proximap embed` on CSV": partial(
            subprocess.run, [COMMAND, "embed", text], capture_output=True, check=True
        ),
        "Evaluation, JSON": partial(post, "evaluations", as_json(distances=square, coordinates=found)),
        "Projection of 20, JSON": partial(
            post, "projections", as_json(distances=square[:20], coordinates=found)
        ),
        "Alignment, JSON": partial(post, "alignments", as_json(coordinates=found, target=-found)),
    }


def through_interfaces():
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=1) as server:
        wait_until(lambda: events(server, "worker ready"), 300)
        with connect(server.port) as send:
            columns = [
                {name: seconds(call, 7) for name, call in calls(server, send, spectra(size), folder).items()}
                for size in SIZES
            ]
    return [(name, *(duration(column[name]) for column in columns)) for name in columns[0]]


def main():
    proximap.warm_up()
    sizes = [f"{size:,} objects" for size in SIZES]
    print_table(("Interface", *sizes), through_interfaces())


if __name__ == "__main__":
    main()
