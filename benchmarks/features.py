"""Each feature through each interface, and how its time and memory grow at ten times the objects."""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import orjson
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import proximap
from benchmarks.service import connect
from benchmarks.timing import print_table, seconds
from tests.service.jobs.support import events
from tests.service.live import COMMAND, Server, wait_until

SIZES = (30, 300, 3000)
TAXA = 128


def tree_of(tips):
    """Return a balanced phylogeny in Newick."""
    if len(tips) == 1:
        return tips[0]
    half = len(tips) // 2
    return f"({tree_of(tips[:half])}:1,{tree_of(tips[half:])}:1.5)"


def requests_of(size):
    """Return a request for each feature, on simulated wells: their chemistry, microbes, pipes and users."""
    random = np.random.default_rng(size)
    wells = random.gamma(2, size=(size, 6)) * [4, 3, 2, 1, 1, 1]
    square, places = cdist(wells, wells, "cityblock"), wells[:, :2]
    counts = random.poisson(300 * np.exp(-cdist(places, random.gamma(2, size=(TAXA, 2)) * [4, 3]) / 2) + 0.1)
    taxa, names = [f"t{taxon}" for taxon in range(TAXA)], [f"w{well}" for well in range(size)]
    matrix, table = {"distances": square}, {"points": counts, "metric": "braycurtis"}
    variables = [
        {"name": "depth", "numbers": wells[:, 0].tolist()},
        {"name": "rock", "categories": random.choice(list("abcd"), size).tolist()},
    ]
    study = table | {"variables": variables, "method": "classical"}
    lengths, nearest = (each[:, 1:].ravel() for each in KDTree(places).query(places, 13))
    ends = {"from": np.repeat(names, 12).tolist(), "to": [names[well] for well in nearest]}
    ranges = ends | {"distance": lengths * random.lognormal(0, 0.02, len(lengths))}
    anchors = [place if well % 6 == 0 else [None, None] for well, place in enumerate(places.tolist())]
    panel = [cdist(seen := wells * random.uniform(0.5, 1.5, 6), seen) for _ in range(2)]
    rankings = cdist(wells, wells[:15]).argsort().argsort() + 1
    mixed = np.column_stack([wells, random.integers(1, 5, size)])
    return {
        "Metric MDS": matrix,
        "NMDS": matrix | {"transform": "ordinal"},
        "Spline": matrix | {"transform": "spline"},
        "Sammon": matrix | {"weighting": "sammon"},
        "PCoA": matrix | {"method": "classical"},
        "SMACOF": matrix | {"method": "smacof"},
        "Geometric MDS": matrix | {"method": "geometric"},
        "Robust loss": matrix | {"loss": "robust"},
        "Circle": matrix | {"constraint": "sphere"},
        "`keep_neighbours`": {"points": wells, "keep_neighbours": 10},
        "Isomap": {"points": wells, "neighbours": 10, "shortest_paths": True, "method": "classical"},
        "Gower": {"points": mixed, "metric": "gower", "categorical": ["7"]},
        "Graph": {"edges": ends},
        "Ranges and anchors": {"pairs": ranges, "labels": names, "fixed": anchors, "loss": "robust"},
        "INDSCAL of two": {"sources": np.array(panel)},
        "Unfolding of 15 objects": {"preferences": rankings, "transform": "ordinal"},
        "Rarefied PCoA": table | {"preprocess": ["rarefy"], "method": "classical"},
        "UniFrac PCoA": study | {"metric": "unifrac", "features": taxa, "tree": f"{tree_of(taxa)};"},
        "db-RDA": study | {"constraint": "linear", "terms": ["depth", "rock"]},
        "PCoA, `variables`": study | {"include": ["variables"]},
        "PCoA, `permanova`": study | {"include": ["permanova"], "terms": ["depth", "rock"]},
        "PCoA, `mantel`": study | {"include": ["mantel"], "compare_to_variables": ["depth"]},
        "`quality`": table | {"include": ["quality"]},
        "`dimension_scan`": table | {"include": ["dimension_scan"]},
        "`stability`": table | {"include": ["stability"]},
        "`significance`": table | {"include": ["significance"]},
    }


def in_python(request):
    """Return the call of `embed` for a request, whose variables it takes as a mapping."""
    columns = {
        each["name"]: each.get("numbers") or each["categories"] for each in request.get("variables", ())
    }
    return partial(proximap.embed, **request | {"variables": columns or None})


def interface_times(server, send, request, folder):
    """Return the seconds in Python, as a request, as a job and by the command."""
    body = orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)
    (file := Path(folder, "request.json")).write_bytes(body)

    def job():
        reply = server.client.post("/v1/jobs", content=body, headers={"Prefer": "wait=60"})
        server.client.get(f"{reply.headers['Location']}/result").raise_for_status()

    command = partial(subprocess.run, [COMMAND, "embed", file], capture_output=True, check=True)
    return [*(seconds(call, 3) for call in (in_python(request), partial(send, body), job)), seconds(command)]


def time_and_peak(request):
    """Return the seconds of one call in Python, and the most bytes that it allocates."""
    tracemalloc.start()
    try:
        return seconds(in_python(request)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def rows(server, send, folder, names):
    small, usual, large = map(requests_of, SIZES)
    for name in names or small:
        times = [interface_times(server, send, requests[name], folder) for requests in (small, usual)]
        time, peak = time_and_peak(large[name])
        cells = (" / ".join(f"{1e3 * each:,.0f}" for each in column) for column in times)
        yield name, *cells, f"{1e3 * time:,.0f}", f"{time / times[1][0]:.0f}", f"{peak / 1e6:,.0f}"


def main():
    proximap.warm_up()
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=1, keep_alive=3600) as server:
        wait_until(lambda: events(server, "worker ready"), 300)
        with connect(server.port) as send:
            header = ("Feature", "30 objects, ms", "300 objects, ms", "3,000, ms", "Growth", "MB")
            print_table(header, rows(server, send, folder, sys.argv[1:]))


if __name__ == "__main__":
    main()
