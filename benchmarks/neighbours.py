"""`keep_neighbours` beside t-SNE and UMAP. Every map is scored by one evaluation, and every time is warm."""

import sys
import warnings
from functools import partial

import numpy as np
import openTSNE
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE
from umap import UMAP

import proximap
from benchmarks.calibration import counts_on
from benchmarks.sentences import embeddings, topics
from benchmarks.timing import duration, print_table, timed

WAYS = {
    "`auto`": lambda points: proximap.embed(points=points).coordinates,
    "`keep_neighbours=10`": lambda points: proximap.embed(points=points, keep_neighbours=10).coordinates,
    "UMAP": lambda points: UMAP().fit_transform(points),
    "openTSNE": lambda points: np.array(openTSNE.TSNE(n_jobs=-1).fit(points)),
    "scikit-learn's t-SNE": lambda points: TSNE(random_state=0).fit_transform(points),
}


def communities(size):
    random = np.random.default_rng(0)
    return np.sqrt(random.poisson(counts_on(random.uniform(-1.5, 1.5, (size, 4)), 200, random)))


def rows(name, points, ways):
    for way in ways:
        seconds, coordinates = timed(partial(WAYS[way], points))
        score = proximap.evaluate(coordinates, points=points, include="quality")
        yield (
            f"{len(points):,} {name}",
            way,
            duration(seconds),
            f"{score.quality.recall:.3f}",
            f"{score.stress.stress1:.3f}",
        )


def main():
    warnings.simplefilter("ignore")
    proximap.warm_up()
    for size in (200, 4200):  # UMAP compiles another search for neighbours from 4,096 points on.
        UMAP(n_epochs=11).fit(communities(size))
    header = ("Data", "Map", "Time", "Recall at 10", "Stress-1")
    if "large" in sys.argv:
        return print_table(header, rows("topic vectors", topics(100_000), list(WAYS)[:3]))
    sets = {"communities": communities(1000), "digits": load_digits().data, "sentences": embeddings(5000)}
    return print_table(header, (row for name, points in sets.items() for row in rows(name, points, WAYS)))


if __name__ == "__main__":
    main()
