"""Ordinal fits, weights, gaps and projections, beside their peers."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import s_gd2
from scipy.spatial.distance import cdist, squareform

import proximap
from benchmarks import datasets
from benchmarks.auto import scikit_learn
from benchmarks.timing import duration, geometric_mean, print_table, seconds, stress1, timed

VEGAN = """
suppressMessages(library(vegan))
numbers <- readBin(commandArgs(TRUE)[1], "double", 2e7)
size <- numbers[1]
start <- matrix(numbers[1 + seq_len(2 * size)], size, byrow = TRUE)
d <- structure(numbers[-seq_len(1 + 2 * size)], Size = size, class = "dist")
set.seed(1)
time <- system.time(fit <- CALL)[["elapsed"]]
cat(time, t(fit$points))
"""
ORDINAL = (("digits", 0, 1797), ("survey ratings", 0, 2000), ("spectra", 11, 2000), ("spectra", 11, 5000))
WEIGHTINGS = {
    "random weights": lambda random, condensed: random.uniform(0.1, 1, len(condensed)),
    "weights 1/δ²": lambda random, condensed: np.where(condensed > 0, condensed, np.inf) ** -2,
    "30% missing": lambda random, condensed: 1.0 * (random.random(len(condensed)) > 0.3),
}


def vegan(square, call):
    """vegan's time, without R's start or the classical map, and its map; None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    start = proximap.embed(square, method="classical").coordinates
    with tempfile.TemporaryDirectory() as folder:
        np.concatenate([[len(square)], start.ravel(), squareform(square)]).tofile(
            path := Path(folder, "data")
        )
        script = VEGAN.replace("CALL", call)
        done = subprocess.run(["Rscript", "-e", script, path], capture_output=True, check=False)
    numbers = np.array(done.stdout.split(), float)
    return None if done.returncode else (numbers[0], numbers[1:].reshape(-1, 2))


def ordinal():
    def row(kind, seed, size, name, solve, target):
        square = squareform(datasets.make(kind, seed, size))
        own, found = timed(partial(proximap.embed, square, transform="ordinal"), 3)
        cells = ["", "", ""]
        if peer := solve(square):
            ratio = (
                found.stress.stress1 / proximap.evaluate(peer[1], square, transform="ordinal").stress.stress1
            )
            cells = [duration(peer[0]), f"{peer[0] / own:.0f}", f"{ratio:.4f}"]
        return f"{size:,}, {kind}; {name}", duration(own), *cells, target

    yield row(
        "digits", 0, 1000, "scikit-learn", lambda d: timed(partial(scikit_learn, d, metric_mds=False)), ""
    )
    for case in ORDINAL:
        yield row(*case, "vegan `monoMDS`", partial(vegan, call="monoMDS(d, start)"), 20)


def weighted():
    for name, weigh in WEIGHTINGS.items():
        runs = []
        for seed, kind in enumerate(list(datasets.ORDINARY)[1::2]):
            square = squareform(condensed := datasets.make(kind, seed))
            weights = weigh(np.random.default_rng(seed), condensed)
            given = {"distances": square, "weights": squareform(weights)}
            if "missing" in name:
                given = {"distances": squareform(np.where(weights, condensed, np.nan))}
            own, found = timed(partial(proximap.embed, **given), 3)
            # Its own schedule divides by the least weight, which may be zero.
            rates = np.geomspace(1 / weights[weights > 0].min(), 0.01 / weights.max(), 30)
            peer, theirs = timed(
                partial(s_gd2.mds_direct, len(square), condensed, weights, rates, random_seed=1)
            )
            ratio = stress1(found.coordinates, condensed, weights) / stress1(theirs, condensed, weights)
            runs.append((own, peer / own, ratio))
        own, lead, ratio = map(geometric_mean, np.transpose(runs))
        yield name, duration(own), f"{lead:.0f}", f"{ratio:.4f}", f"{max(run[2] for run in runs):.4f}"


def projection():
    points = datasets.mixture(np.random.default_rng(0), 12_000, 8, 10, 2)
    mapped, rows = proximap.embed(points=points[:2000]).coordinates, cdist(points[2000:], points[:2000])
    yield (
        "10,000 new objects onto a map of 2,000",
        duration(seconds(partial(proximap.project, mapped, rows), 3)),
    )


def main():
    proximap.warm_up()
    print_table(("Ordinal fit; peer", "proximap", "Peer", "×", "Stress ratio", "Target"), ordinal())
    print_table(("Weights", "proximap", "× s_gd2", "Stress ratio, mean", "Stress ratio, worst"), weighted())
    print_table(("Projection", "proximap"), projection())


if __name__ == "__main__":
    main()
