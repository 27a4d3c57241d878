"""Ordinal unfolding beside a plain majorization in numpy, and its growth with the raters."""

from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

import proximap
from benchmarks.timing import duration, print_table, timed


def rankings(raters, objects, seed, noise=0.0):
    """Each rater ranks the objects by their distance, seen with `noise`. Also the true map, objects first."""
    random = np.random.default_rng([seed, raters, objects])
    truth = random.uniform(-2, 2, (objects + raters, 2))
    return rankdata(random.normal(cdist(truth[objects:], truth[:objects]), noise), axis=1), truth


def quality(ranks, objects, raters):
    """Means over the raters: Spearman's correlation of ranks and distances, and the distances' variation."""
    distances = cdist(raters, objects)
    one, other = (rankdata(each, axis=1) - (len(objects) + 1) / 2 for each in (ranks, distances))
    spearman = (one * other).sum(axis=1) / np.sqrt((one**2).sum(axis=1) * (other**2).sum(axis=1))
    return spearman.mean(), np.mean(distances.std(axis=1, ddof=1) / distances.mean(axis=1))


def majorization(ranks, tolerance=1e-6):
    """Guttman steps, and each rater's monotone regression, given the mean and spread of its ranks."""
    (count, size), orders = ranks.shape, ranks.argsort(axis=1)
    left, values, right = np.linalg.svd(ranks.mean(axis=0) - ranks, full_matrices=False)
    raters, objects, stress = left[:, :2] * values[:2] / size**0.5, right[:2].T * size**0.5, np.inf
    disparities = ranks.copy()
    for _ in range(10_000):
        pulls = disparities / np.maximum(cdist(raters, objects), 1e-12)
        raters = objects.mean(axis=0) + (pulls.sum(axis=1)[:, None] * raters - pulls @ objects) / size
        pulls = disparities / np.maximum(cdist(raters, objects), 1e-12)
        objects = raters.mean(axis=0) + (pulls.sum(axis=0)[:, None] * objects - pulls.T @ raters) / count
        for row, own, order in zip(disparities, distances := cdist(raters, objects), orders, strict=True):
            if (fitted := isotonic_regression(own[order]).x).std():
                row[order] = (fitted - fitted.mean()) / fitted.std() * row.std() + row.mean()
        before, stress = stress, np.square(distances - disparities).sum()
        if before - stress < tolerance * stress:
            break
    return objects, raters


def rows():
    for count in (500, 5000, 20_000, 100_000):
        ranks, truth = rankings(count, 30, seed=100, noise=0.3)
        solve = partial(proximap.embed, preferences=ranks, transform="ordinal")
        time, found = timed(solve, 5 if count == 500 else 1)
        maps = {"proximap": (time, (found.coordinates, found.raters.coordinates))}
        maps |= {"numpy": timed(partial(majorization, ranks))} if count == 500 else {}
        for name, (seconds, parts) in maps.items():
            stress = proximap.evaluate(
                np.vstack(parts), preferences=ranks, transform="ordinal"
            ).stress.stress1
            figures = stress, quality(ranks, *parts)[0], proximap.align(np.vstack(parts), truth).correlation
            yield f"{count:,}", name, duration(seconds), *(f"{each:.4f}" for each in figures)


def main():
    proximap.warm_up()
    print_table(
        ("Raters of 30 objects", "Solver", "Time", "Stress-1", "Spearman", "Correlation with truth"), rows()
    )


if __name__ == "__main__":
    main()
