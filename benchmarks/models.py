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
file <- commandArgs(TRUE)[1]
d <- as.dist(as.matrix(read.table(file)))
start <- cmdscale(d)
suppressMessages(library(vegan))
set.seed(1)
time <- system.time(fit <- CALL)[["elapsed"]]
cat(time, t(fit$points))
"""
WEIGHTINGS = {
    "random weights": lambda random, condensed: random.uniform(0.1, 1, len(condensed)),
    "weights 1/δ²": lambda random, condensed: np.where(condensed > 0, condensed, np.inf) ** -2,
    "30% missing": lambda random, condensed: 1.0 * (random.random(len(condensed)) > 0.3),
}


def vegan(square, call):
    """vegan's time, without R's start or its classical map, and its map; None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "distances.txt"), square)
        script = VEGAN.replace("CALL", call)
        done = subprocess.run(["Rscript", "-e", script, path], capture_output=True, check=False)
    numbers = np.array(done.stdout.split(), float)
    return None if done.returncode else (numbers[0], numbers[1:].reshape(-1, 2))


def ordinal():
    square = squareform(datasets.make("digits", size=1000))
    own = timed(lambda: proximap.embed(square, transform="ordinal").coordinates, 3)
    runs = {
        "proximap": own,
        "scikit-learn": timed(partial(scikit_learn, square, metric_mds=False)),
        "vegan `monoMDS`": vegan(square, "monoMDS(d, start)"),
    }
    for name, run in runs.items():
        if run:
            stress = proximap.evaluate(run[1], square, transform="ordinal").stress.stress1
            yield name, duration(run[0]), f"{run[0] / own[0]:.0f}", f"{stress:.4f}"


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
    print_table(("Ordinal, 1,000 digits", "Time", "× proximap", "Stress-1"), ordinal())
    print_table(("Weights", "proximap", "× s_gd2", "Stress ratio, mean", "Stress ratio, worst"), weighted())
    print_table(("Projection", "proximap"), projection())


if __name__ == "__main__":
    main()
