"""Maps from near pairs only, and ordinal maps of tied counts beside vegan."""

import itertools
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

import proximap
from benchmarks import scenes
from benchmarks.models import vegan
from benchmarks.timing import duration, geometric_mean, print_table, timed

SIZES, SEED = (100, 200, 500, 1000, 2000), 100
TABLES = [(50, 2, 0.5), (90, 1, 0.8), (140, 4, 0.4), (200, 3, 0.6), (260, 2, 0.7), (330, 3, 0.65)]


def solve(scene):
    return timed(partial(proximap.embed, pairs=scene.pairs, dimensions=scene.truth.shape[1]))


def noisy_ranges():
    settings = itertools.cycle(itertools.product((6, 8, 10), (0.01, 0.02, 0.04)))
    for size in SIZES:
        runs = []
        for shape, (partners, noise) in zip([*scenes.FLOORS, *scenes.VOLUMES], settings, strict=False):
            partners *= 2 if shape in scenes.FLOORS else 3
            time, found = solve(scene := scenes.ranges(shape, size, SEED, partners=partners, noise=noise))
            runs.append((time, found.stress.raw / scenes.stress_from_truth(scene)))
        times, ratios = np.transpose(runs)
        yield (
            size,
            duration(geometric_mean(times)),
            f"{np.sum(ratios <= 1.05)} of {len(runs)}",
            f"{max(ratios):.3f}",
        )


def exact_pairs():
    for name, make in (("A strip", scenes.strip), ("Random pairs", scenes.scattered_pairs)):
        runs = [solve(make(size, dimensions, SEED)) for size in SIZES[:4] for dimensions in (2, 3)]
        worst = max(found.stress.stress1 for _, found in runs)
        yield name, duration(geometric_mean([time for time, _ in runs])), f"{worst:.0e}"


def tied_counts():
    for table in TABLES:
        square = squareform(condensed := pdist(scenes.sparse_counts(*table, SEED), "braycurtis"))
        if not (peer := vegan(square, "metaMDS(d, trace = 0)")):
            return
        runs = [timed(partial(proximap.embed, square, transform="ordinal", seed=seed)) for seed in range(10)]
        own, worst = np.median([time for time, _ in runs]), max(found.stress.stress1 for _, found in runs)
        theirs = proximap.evaluate(peer[1], square, transform="ordinal").stress.stress1
        share = f"{np.mean(condensed == 1):.0%}"
        yield table[0], share, duration(own), f"{peer[0] / own:.1f}", f"{theirs:.4f}", f"{worst / theirs:.4f}"


def main():
    proximap.warm_up()
    print_table(("Objects", "proximap", "Within 5% of the truth's stress", "Worst ratio"), noisy_ranges())
    print_table(("Exact distances", "proximap", "Worst Stress-1"), exact_pairs())
    print_table(("Sites", "Tied", "proximap", "× `metaMDS`", "Its Stress-1", "Worst ratio"), tied_counts())


if __name__ == "__main__":
    main()
