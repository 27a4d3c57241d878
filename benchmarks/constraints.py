"""Each constrained model in Python, as a JSON request and as a job, on data that no setting was chosen on."""

import tempfile
from functools import partial

import numpy as np
import orjson
from scipy.spatial.distance import squareform

import proximap
from benchmarks.datasets import make
from benchmarks.timing import duration, print_table, seconds
from tests.service.live import Server


def requests(size):
    square, random = squareform(make("spectra", size=size)), np.random.default_rng(0)
    axes = proximap.embed(square, method="classical", dimensions=4).coordinates
    columns = axes + axes.std() * random.normal(size=axes.shape) / 2
    variables = [{"name": name, "numbers": columns[:, at].tolist()} for at, name in enumerate("abcd")]
    data = {"distances": square, "variables": variables}
    yield "Free", data
    yield "Circle", data | {"constraint": "sphere"}
    yield "Linear", data | {"constraint": "linear", "terms": [*"abcd"]}
    yield "Diagonal", data | {"constraint": "diagonal", "terms": [*"ab"]}
    yield "db-RDA", data | {"constraint": "linear", "terms": [*"abcd"], "method": "classical"}
    yield "`fixed_weight`", data | {"fixed": columns[:, :2].copy(), "fixed_weight": 0.1}
    yield "`keep_neighbours`", data | {"keep_neighbours": 10}
    yield "Drift", {"distances": square * random.uniform(0.9, 1.1, square.shape), "include": ["drift"]}


def at_once(client, body):
    client.post("/v1/embeddings", content=body).raise_for_status()


def as_job(client, body):
    job = client.post("/v1/jobs", content=body).raise_for_status().headers["Location"]
    client.get(job, headers={"Prefer": "wait=60"})
    client.get(f"{job}/result").raise_for_status()


def times(client, request):
    body = orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)
    calls = partial(proximap.embed, **request), partial(at_once, client, body), partial(as_job, client, body)
    return [duration(seconds(call, 3)) for call in calls]


def main():
    proximap.warm_up()
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=1) as server:
        rows = (
            (name, *times(server.client, small), *times(server.client, large))
            for (name, small), (_, large) in zip(requests(200), requests(2000), strict=True)
        )
        print_table(
            ("Model", "200 objects: Python", "JSON", "Job", "2,000 objects: Python", "JSON", "Job"), rows
        )


if __name__ == "__main__":
    main()
