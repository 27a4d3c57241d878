"""Graphs from their edges to a map, beside s_gd2; and the time and memory of very large ones.

`python -m benchmarks.graphs whole 1000 2500` runs one table, for other sizes.
"""

import sys
import tracemalloc
from functools import partial

import numpy as np
import s_gd2
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import proximap
from benchmarks import networks
from benchmarks.timing import duration, geometric_mean, print_table, timed

SEED, PIVOTS, SOURCES = 7, 200, 100
HEADER = ("Graph", "Nodes", "proximap", "× s_gd2", "Stress over its")


def stresses(edges, maps, sources):
    """Σ(d/δ − 1)² of each map, over the pairs of `sources` with all nodes. It owes nothing to proximap."""
    paths = shortest_path(networks.as_matrix(edges), directed=False, indices=sources)
    apart = paths > 0
    return [np.sum((cdist(each[sources], each)[apart] / paths[apart] - 1) ** 2) for each in maps]


def compared(graphs, layout, sampled):
    speeds, ratios = [], []
    for name, edges in graphs:
        size = edges.max() + 1
        own, found = timed(partial(proximap.embed, edges=edges), 1 if sampled else 3)
        peer, theirs = timed(partial(layout, *edges.T.astype(np.int32, order="C"), random_seed=SEED))
        sources = np.random.default_rng(SEED).permutation(size)[: SOURCES if sampled else None]
        speeds.append(peer / own)
        ratios.append(np.divide(*stresses(edges, (found.coordinates, theirs), sources)))
        yield name, f"{size:,}", duration(own), f"{speeds[-1]:.1f}", f"{ratios[-1]:.4f}"
    yield "Geometric mean", "", "", f"{geometric_mean(speeds):.1f}", f"{geometric_mean(ratios):.4f}"
    yield "Worst", "", "", f"{min(speeds):.1f}", f"{max(ratios):.4f}"


def generated(sizes):
    return ((kind, networks.generated(kind, size, SEED)) for size in sizes for kind in networks.KINDS)


def whole(sizes=(1000, 2500, 5000)):
    """The target is 10 times as fast, at a stress no higher on average and within 1% at worst."""
    print_table(HEADER, compared([*generated(sizes), *networks.real()], s_gd2.layout, sampled=False))


def sparse(sizes=(100_000,)):
    """The target is 3 times as fast, at no higher stress."""
    print_table(
        HEADER, compared(generated(sizes), partial(s_gd2.layout_sparse, npivots=PIVOTS), sampled=True)
    )


def large(sizes=(1_000_000,)):
    def rows():
        for size in sizes:
            tiny = networks.generated("Tree", 10, SEED) + 10 * np.arange(size // 10)[:, None, None]
            graphs = {kind: networks.generated(kind, size, SEED) for kind in ("Grid", "Scale-free")}
            for name, edges in (graphs | {"Trees of 10 nodes": tiny.reshape(-1, 2)}).items():
                tracemalloc.start()
                seconds = timed(partial(proximap.embed, edges=edges))[0]
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                yield (
                    name,
                    f"{edges.max() + 1:,}",
                    f"{len(edges):,}",
                    duration(seconds),
                    f"{peak / 1e6:,.0f} MB",
                )

    print_table(("Graph", "Nodes", "Edges", "proximap", "Peak memory"), rows())


def main():
    proximap.warm_up()
    tables = {table.__name__: table for table in (whole, sparse, large)}
    sizes = list(map(int, sys.argv[2:]))
    for name in sys.argv[1:2] or tables:
        tables[name](sizes) if sizes else tables[name]()


if __name__ == "__main__":
    main()
