"""`auto` at each size, in process and as a JSON request, beside one default run of each peer."""

import tempfile
from functools import partial

import numpy as np
import s_gd2
from scipy.spatial.distance import squareform

import proximap
from benchmarks import datasets
from benchmarks.auto import scikit_learn
from benchmarks.service import connect, encoded
from benchmarks.timing import duration, geometric_mean, print_table, seconds, stress1, timed
from tests.service.live import Server

TARGETS = {30: "10", 100: "6", 300: "12", 1000: "80", 2000: "200; 50"}
KINDS = [*datasets.HELD_OUT, *list(datasets.ORDINARY)[2:]]  # The two real sets are too small.
HEADER = (
    "Objects",
    "In Python",
    "× scikit-learn",
    "× s_gd2",
    "As JSON",
    "× scikit-learn",
    "Target",
    "Stress ratio, mean",
    "worst",
)


def compare(port, kind, size):
    """Our two times, the peers' two, and our stress over the better peer's."""
    square = squareform(condensed := datasets.make(kind, 7, size))
    body, repeats = encoded({"distances": square}), 5 if size <= 300 else 1
    own, found = timed(partial(proximap.embed, square), 5)
    with connect(port) as send:
        posted = seconds(partial(send, body), 5)
    sgd = partial(s_gd2.mds_direct, size, condensed, random_seed=1)
    times, maps = zip(timed(sgd, repeats), timed(partial(scikit_learn, square), repeats), strict=True)
    best = min(stress1(coordinates, condensed) for coordinates in maps)
    return own, posted, *times, stress1(found.coordinates, condensed) / best


def row(size, runs):
    own, posted, sgd, scikit, ratio = map(geometric_mean, np.transpose(runs))
    leads = [
        f"{lead:.2g}" if lead < 10 else f"{lead:.0f}" for lead in (scikit / own, sgd / own, scikit / posted)
    ]
    fits = f"{ratio:.4f}", f"{max(run[-1] for run in runs):.4f}"
    return f"{size:,}", duration(own), *leads[:2], duration(posted), leads[2], TARGETS[size], *fits


def main():
    proximap.warm_up()
    scikit_learn(squareform(datasets.make("torus", size=50)))
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=0) as server:
        runs = {size: [compare(server.port, kind, size) for kind in KINDS] for size in TARGETS}
    print_table(HEADER, (row(size, own) for size, own in runs.items()))
    print_table(HEADER, (row(size, own[: len(datasets.HELD_OUT)]) for size, own in runs.items()))


if __name__ == "__main__":
    main()
