"""The published methods: their speed beside peers, and the comparison in the Geometric MDS paper."""

import tracemalloc
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform
from skbio import DistanceMatrix
from skbio.stats.ordination import pcoa
from sklearn.manifold import smacof

import proximap
from benchmarks import datasets
from benchmarks.auto import REFERENCE
from benchmarks.timing import duration, print_table, seconds, timed

ITERATIONS, STARTS = 40, 20
VARIANTS = {
    "`smacof`": {"method": "smacof"},
    "`geometric`": {"method": "geometric"},
    "`geometric`, simultaneous": {"method": "geometric", "update": "simultaneous"},
    "`geometric`, 5 steps": {"method": "geometric", "steps": 5},
    "`geometric`, global": {"method": "geometric", "search": "global"},
    "`auto`": {},
}


def beside(name, own, peer, target):
    return name, duration(own), duration(peer), f"{peer / own:.0f}", target


def speed():
    square = squareform(datasets.make("survey ratings"))
    for dimensions in (2, 3, 10):
        start = np.random.default_rng(0).normal(size=(len(square), dimensions))
        peer = seconds(
            partial(smacof, square, init=start, n_components=dimensions, max_iter=ITERATIONS, eps=0)
        )
        options = {"initial": start, "dimensions": dimensions, "max_iterations": ITERATIONS, "tolerance": 0}
        for method, target in (("smacof", 20), ("geometric", 10)):
            own = seconds(partial(proximap.embed, square, method=method, **options), 5)
            name = f"An iteration of `{method}`, {dimensions} dimensions; scikit-learn"
            has_target = dimensions == 2 or method == "geometric"
            yield beside(name, own / ITERATIONS, peer / ITERATIONS, target if has_target else "")
    for kind in ("survey ratings", "Bray-Curtis counts", "1,000-dimensional noise"):
        square = squareform(datasets.make(kind, size=5000))
        own = seconds(partial(proximap.embed, square, method="classical"), 3)
        peer = seconds(partial(pcoa, DistanceMatrix(square), dimensions=2, warn_neg_eigval=False))
        yield beside(f"`classical`, 5,000 objects, {kind}; scikit-bio", own, peer, 30)


def memory():
    square = squareform(datasets.make("survey ratings"))
    for method in ("auto", "classical", "geometric", "smacof"):
        tracemalloc.start()
        proximap.embed(square, method=method)
        yield f"`{method}`", f"{1 + tracemalloc.get_traced_memory()[1] / square.nbytes:.2f}"
        tracemalloc.stop()


def from_the_same_starts():
    random = np.random.default_rng(0)
    cases = {f"{size} random points, 4-cube": pdist(random.random((size, 4))) for size in (30, 300)}
    if (path := REFERENCE / "breast_cancer.csv").exists():
        cases["Wisconsin breast cancer, 683"] = pdist(
            np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 10))
        )
    for name, condensed in cases.items():
        embed = partial(proximap.embed, squareform(condensed), init="random")
        for variant, options in VARIANTS.items():
            runs = [timed(partial(embed, seed=seed, **options)) for seed in range(STARTS)]
            stresses = [found.stress.stress1 for _, found in runs]
            iterations = np.median([found.iterations for _, found in runs])
            time = np.median([time for time, _ in runs])
            yield (
                name,
                variant,
                f"{np.mean(stresses):.4f}",
                f"{min(stresses):.4f}",
                f"{iterations:.0f}",
                duration(time),
            )
            name = ""


def main():
    proximap.warm_up()
    print_table(("What; peer", "proximap", "Peer", "×", "Target"), speed())
    print_table(("Method", "Peak memory with the matrix, in matrices"), memory())
    print_table(
        ("Data", "Method", "Stress-1, mean", "Stress-1, best", "Iterations", "Time"), from_the_same_starts()
    )


if __name__ == "__main__":
    main()
