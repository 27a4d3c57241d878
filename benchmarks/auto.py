"""`auto` beside scikit-learn and s_gd2, by time and by stress."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import s_gd2
from scipy.spatial.distance import squareform
from sklearn.manifold import MDS

import proximap
from benchmarks import datasets
from benchmarks.timing import duration, geometric_mean, print_table, seconds, stress1, timed

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
HEADER = ("Data", "proximap", "× scikit-learn", "× s_gd2", "Stress ratio, mean", "Stress ratio, worst")


def scikit_learn(square, dimensions=2, **options):
    options = {"init": "classical_mds"} | options
    return MDS(dimensions, metric="precomputed", **options).fit_transform(square)


def compare(kind, seed, dimensions):
    """Our time, how many times longer each peer takes, and our stress over the better peer's."""
    condensed = datasets.make(kind, seed)
    square = squareform(condensed)
    ours = timed(lambda: proximap.embed(square, dimensions=dimensions, seed=seed).coordinates, 3)
    peers = [timed(partial(scikit_learn, square, dimensions))]
    if dimensions in (2, 3):  # s_gd2 has no others.
        sgd = partial(
            s_gd2.mds_direct, len(square), condensed, num_dimensions=dimensions, random_seed=seed + 1
        )
        peers.append(timed(sgd))
    best = min(stress1(coordinates, condensed) for _, coordinates in peers)
    ratio = stress1(ours[1], condensed) / best if best > 1e-6 else np.nan
    return ours[0], peers[0][0] / ours[0], peers[-1][0] / ours[0] if peers[1:] else np.nan, ratio


def summary(name, runs):
    times, first, second, ratios = np.transpose(runs)
    ratios = ratios[~np.isnan(ratios)]
    leads = [f"{geometric_mean(lead):.0f}".replace("nan", "–") for lead in (first, second)]
    fits = (f"{geometric_mean(ratios):.4f}", f"{ratios.max():.4f}") if len(ratios) else ("exact", "exact")
    return name, duration(geometric_mean(times)), *leads, *fits


def by_kind(name, kinds, seeds, dimensions=2):
    runs = []
    for kind in kinds:
        runs += (own := [compare(kind, seed, dimensions) for seed in seeds])
        yield summary(kind, own)
    yield summary(f"**{name}**", runs)


def reference_cases():
    slowest = {}
    for path in sorted(REFERENCE.glob("*.json")):
        case = json.loads(path.read_text())
        for model in case["stress"]:
            transform, _, ties = model.partition("_")
            time = seconds(
                partial(proximap.embed, case["distances"], transform=transform, ties=ties or None), 3
            )
            slowest[model] = max(slowest.get(model, (0, "")), (time, path.stem))
    return [(model, name, duration(time)) for model, (time, name) in slowest.items()]


def main():
    proximap.warm_up()
    scikit_learn(squareform(datasets.make("torus", size=50)))
    print_table(HEADER, by_kind("Ordinary data", datasets.ORDINARY, range(3)))
    print_table(HEADER, by_kind("Hard data", datasets.HARD, range(3)))
    some = list(datasets.ORDINARY)[1::2]
    for dimensions in (1, 3, 10):
        print_table(HEADER, list(by_kind(f"{dimensions} dimensions", some, [3], dimensions))[-1:])
    print_table(("Reference cases", "Slowest", "proximap"), reference_cases())


if __name__ == "__main__":
    main()
