"""Devices located from ranges with bad values among them, and maps that grow."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs

import proximap
from benchmarks import scenes
from benchmarks.timing import duration, geometric_mean, print_table, timed

SEEDS = range(400, 406)


def locate(scene, **options):
    """The seconds, the median error over that of a fit from the truth, and the result."""
    time, found = timed(partial(proximap.embed, pairs=scene.pairs, fixed=scene.fixed, **options))
    own, best = (
        np.median(np.linalg.norm(coordinates - scene.truth, axis=1)[np.isnan(scene.fixed[:, 0])])
        for coordinates in (found.coordinates, scenes.fit_from_truth(scene))
    )
    return time, own / best, found


def devices():
    for bad, loss in ((0.04, "robust"), (0, "robust"), (0, "squared")):
        runs, is_listed, is_bad = [], [], []
        for scene in (scenes.survey(shape, seed, bad=bad) for shape in scenes.FLOORS for seed in SEEDS):
            *figures, found = locate(scene, loss=loss)
            listed = set(zip(found.outliers.i, found.outliers.j, strict=True)) if found.outliers else set()
            is_listed += [pair in listed for pair in zip(scene.pairs.first, scene.pairs.second, strict=True)]
            is_bad += scene.is_bad.tolist()
            runs.append(figures)
        times, ratios = np.transpose(runs)
        shares = [f"{np.mean(is_listed, where=np.equal(is_bad, kind)):.2%}" if bad else "" for kind in (1, 0)]
        near = f"{np.sum(ratios <= 1.3)} of {len(runs)}"
        yield (
            f"{bad:.0%}",
            f"`{loss}`",
            duration(np.median(times)),
            near,
            f"{geometric_mean(ratios):.3f}",
            *shares,
        )


def matrices(random):
    for size in (100, 500, 2000, 5000):
        truth = 100 * random.random((size, 2))
        distances = np.abs(random.normal(pdist(truth), 0.2))
        distances += (random.random(len(distances)) < 0.04) * random.uniform(5, 25, len(distances))
        runs = [
            timed(partial(proximap.embed, condensed=distances, loss=loss)) for loss in ("robust", "squared")
        ]
        yield (
            size,
            *(
                f"{duration(time)}, {proximap.align(found.coordinates, truth).rmse:.3f}"
                for time, found in runs
            ),
        )


def growth(random):
    tables = {
        "Tumours": (load_breast_cancer().data, {"standardize": True}),
        "Digits": (load_digits().data, {}),
        "Noise in 50 dimensions": (random.normal(size=(3000, 50)), {"metric": "cosine"}),
        "Clusters": (make_blobs(100_000, 30, centers=20, random_state=1)[0], {}),
    }
    for name, (points, options) in tables.items():
        points, old = random.permutation(points), len(points) * 20 // 21
        fixed = np.full((len(points), 2), np.nan)
        fixed[:old] = proximap.embed(points=points[:old], **options).coordinates
        grown, fresh = (
            timed(partial(proximap.embed, points=points, fixed=each, **options)) for each in (fixed, None)
        )
        ratio = grown[1].stress.raw / fresh[1].stress.raw
        yield name, f"{len(points):,}", duration(grown[0]), duration(fresh[0]), f"{ratio:.4f}"


def main():
    proximap.warm_up()
    random = np.random.default_rng(SEEDS[0])
    print_table(
        ("Bad", "Loss", "Time", "Error within 1.3×", "Mean ratio", "Bad listed", "Good listed"), devices()
    )
    print_table(("Objects", "`robust`: time, error", "`squared`: time, error"), matrices(random))
    print_table(("Data", "Items", "Growing by 5%", "A fresh solve", "Ratio of raw stress"), growth(random))


if __name__ == "__main__":
    main()
