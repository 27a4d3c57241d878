"""How time grows, up to each feature's limit."""

from functools import partial

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import proximap
from benchmarks import datasets
from benchmarks.timing import duration, print_table, seconds, timed

ITERATIONS = 20


def cloud(size, features=12):
    return datasets.mixture(np.random.default_rng(7), size, 20, features, 1.5)


def dense():
    points = cloud(20_000)
    square = cdist(points, points, "cityblock")
    small = seconds(partial(proximap.embed, square[:2000, :2000].copy()), 3)
    large = seconds(partial(proximap.embed, square))
    yield "`auto`, 20,000 dense", duration(large), f"{large / small:.0f}× the time of 2,000"
    yield (
        "`classical`, 20,000 dense",
        duration(seconds(partial(proximap.embed, square, method="classical"))),
        "",
    )
    for method in ("smacof", "geometric"):
        call = partial(proximap.embed, square, method=method, init="random", max_iterations=ITERATIONS)
        yield f"`{method}`, 20,000 dense", duration(seconds(call) / ITERATIONS), "an iteration"
    for size, options in (
        (5000, {"transform": "ordinal"}),
        (5000, {"transform": "interval"}),
        (5000, {"weighting": "sammon"}),
        (5000, {"method": "classical", "correction": "cailliez"}),
        (3000, {"method": "classical", "include": "spectrum"}),
    ):
        name = ", ".join(f"`{value}`" for value in options.values())
        yield (
            f"{name}, {size:,}",
            duration(seconds(partial(proximap.embed, square[:size, :size].copy(), **options))),
            "",
        )


def many_points():
    points = cloud(1_000_000, 30)
    small = seconds(partial(proximap.embed, points=points[:100_000]))
    large, found = timed(partial(proximap.embed, points=points))
    on_sample = proximap.evaluate(found.coordinates[:4000], points=points[:4000]).stress.stress1
    ratio = on_sample / proximap.embed(points=points[:4000]).stress.stress1
    note = f"{large / small:.1f}× the time of 100,000; Stress-1 of 4,000 is {ratio:.4f} of their own solve's"
    yield "`auto`, 1,000,000 × 30 points", duration(large), note
    yield (
        "`classical`, the same",
        duration(seconds(partial(proximap.embed, points=points, method="classical"))),
        "",
    )
    for metric in ("cosine", "manhattan"):
        time = seconds(partial(proximap.embed, points=points[:100_000], metric=metric))
        yield f"`auto`, 100,000 × 30 points, `{metric}`", duration(time), ""


def few_pairs():
    for size in (500, 20_000):
        sensors = np.random.default_rng(7).random((size, 2))
        distances, nearest = (found[:, 1:].ravel() for found in KDTree(sensors).query(sensors, 16))
        time, found = timed(
            partial(proximap.embed, pairs=proximap.Pairs(np.arange(size).repeat(15), nearest, distances))
        )
        error = proximap.align(found.coordinates, sensors).rmse
        yield f"{size:,} sensors, 15 pairs each", duration(time), f"error {error:.0e} of the side"


def main():
    proximap.warm_up()
    print_table(
        ("What", "proximap", "Note"), (row for rows in (dense, many_points, few_pairs) for row in rows())
    )


if __name__ == "__main__":
    main()
