"""Rows of features as people have them: sparse counts, and embeddings in float32.

The largest embeddings take 3 GB; `--small` leaves them out.
"""

import sys
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

import proximap
from benchmarks.timing import duration, print_table, seconds, timed
from proximap.runtime.run import Run, blocks
from proximap.solvers.landmarks import LANDMARKS, PROBES

EMBEDDINGS = [(20_000, 384), (20_000, 1536), (100_000, 768), (500_000, 384), (500_000, 1536)]


def counts(samples=2000, taxa=5000, filled=0.05):
    """A few taxa are in most samples, and most are in few."""
    random = np.random.default_rng(0)
    prevalence = random.beta(0.3, 0.3 * (1 - filled) / filled, taxa)
    return np.ceil(random.lognormal(2, 1.5, (samples, taxa))) * (random.random((samples, taxa)) < prevalence)


def embeddings(size, columns):
    """Topics with a decaying spectrum about a common direction, as text embeddings have."""
    random = np.random.default_rng(0)
    mixing = (random.normal(size=(64, columns)) / np.arange(1, 65)[:, None] ** 0.5).astype(np.float32)
    topics = random.standard_normal((40, 64), np.float32) + 0.7
    noise = random.standard_normal((4099, columns), np.float32)
    points = np.empty((size, columns), np.float32)
    for first, last in blocks(size, columns, 1e7):
        latent = topics[random.integers(40, size=last - first)]
        latent += 0.6 * random.standard_normal(latent.shape, np.float32)
        points[first:last] = latent @ mixing + noise[random.integers(len(noise), size=last - first)]
    return points


def square_of(table, metric, threads):
    """From the caller's array, through all checks, to the square matrix."""
    with Run(threads) as run:
        problem = proximap.prepare(
            proximap.Data(points=table), proximap.Options(metric=metric), threads=threads
        )
        return problem.cloud.square(slice(None), run)[0]


def count_rows():
    table = counts()
    for metric, name, given in (
        ("braycurtis", "braycurtis", table),
        ("jaccard", "jaccard", table > 0),
        ("manhattan", "cityblock", table),
    ):
        peer, expected = timed(partial(pdist, given, name))
        ours, found = timed(partial(square_of, table, metric, None), 5)
        alone = seconds(partial(square_of, table, metric, 1), 3)
        np.testing.assert_allclose(squareform(found), expected, rtol=1e-12)
        yield f"`{metric}`", duration(peer), duration(ours), f"{peer / ours:.0f}×", f"{peer / alone:.0f}×"


def products_time(points, pairs):
    """Of so many dot products as one float32 matrix product on all cores, scaled up from 20,000 rows."""
    rows, columns = points[:20_000], points[:LANDMARKS].copy()
    out = np.zeros((len(rows), len(columns)), np.float32)
    return seconds(partial(np.matmul, rows, columns.T, out=out), 3) * pairs / out.size


def embedding_rows(shapes):
    for size, columns in shapes:
        points = embeddings(size, columns)
        time, found = timed(partial(proximap.embed, points=points, metric="cosine"))
        pairs = size * (LANDMARKS + PROBES) + LANDMARKS**2 // 2 + found.stress.sampled_pairs
        products = products_time(points, pairs)
        yield f"{size:,} × {columns:,}", duration(time), duration(products), f"{time / products:.1f}×"


def main():
    proximap.warm_up()
    print_table(
        ("2,000 × 5,000 counts, 95% zeros", "`pdist`", "proximap", "Faster", "On one core"), count_rows()
    )
    shapes = [shape for shape in EMBEDDINGS if shape[0] <= 100_000 or "--small" not in sys.argv]
    print_table(("float32, `cosine`", "Whole map", "Its matrix products", "Ratio"), embedding_rows(shapes))


if __name__ == "__main__":
    main()
