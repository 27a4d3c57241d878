"""INDSCAL and splines, beside plain majorization in numpy as R's smacof does it."""

from functools import partial

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import nnls
from scipy.spatial.distance import pdist, squareform

import proximap
from benchmarks.timing import duration, print_table, timed

TOLERANCE, MOST_ITERATIONS = 1e-6, 1000  # R smacof's defaults, on normalized stress.


def classical(condensed):
    squares = squareform(condensed**2)
    values, vectors = np.linalg.eigh(
        squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()
    )
    return vectors[:, -2:] * np.sqrt(values[-2:] / 2)


def guttman(points, disparities, distances):
    ratios = squareform(disparities / distances)
    return (ratios.sum(axis=1)[:, None] * points - ratios @ points) / len(points)


def unit(values):
    return values / np.sqrt(np.mean(values**2))


def plain_indscal(stack):
    """Each source's Guttman transform, then the nearest maps X·W_k (de Leeuw and Mair, 2009)."""
    values = [unit(squareform(square)) for square in stack]
    points, weights, last = classical(np.mean(values, axis=0)), np.ones((len(stack), 2)), np.inf
    for _ in range(MOST_ITERATIONS):
        distances = [pdist(points * own) for own in weights]
        if last - (stress := np.mean(np.square(np.subtract(distances, values)))) < TOLERANCE:
            break
        views, last = np.array(list(map(guttman, points * weights[:, None], values, distances))), stress
        weights = (views * points).sum(axis=1) / np.square(points).sum(axis=0)
        points = (views * weights[:, None]).sum(axis=0) / np.square(weights).sum(axis=0)
    return np.sqrt(stress)


def plain_spline(square):
    values = squareform(square)
    low, *inner, high = np.quantile(np.unique(values), [0, 1 / 3, 2 / 3, 1], method="weibull")
    basis, factor = np.linalg.qr(BSpline.design_matrix(values, [low] * 3 + inner + [high] * 3, 2) @ np.tri(5))
    points, disparities, last = classical(unit(values)), unit(values), np.inf
    distances = pdist(points)
    for _ in range(MOST_ITERATIONS):
        distances = pdist(points := guttman(points, disparities, distances))
        disparities = unit(basis @ (factor @ nnls(factor, distances @ basis)[0]))
        if last - (stress := np.mean(np.square(distances - disparities))) < TOLERANCE:
            break
        last = stress
    return np.sqrt(stress)


def noisy(points, random):
    distances = pdist(points)
    return distances * np.exp(random.normal(0, 0.15, len(distances)))


def cases():
    random = np.random.default_rng(1)
    for count, size, features in ((10, 12, 2), (30, 100, 2), (30, 100, 4), (50, 300, 2)):
        points = random.normal(size=(size, features))
        stack = np.array(
            [squareform(noisy(points * random.uniform(0.4, 1.6, features), random)) for _ in range(count)]
        )
        name = f"INDSCAL, {count} sources × {size} objects in {features} dimensions"
        yield name, partial(proximap.embed, sources=stack), partial(plain_indscal, stack)
    for size, features in ((30, 4), (1000, 2), (1000, 4)):
        square = squareform(noisy(random.normal(size=(size, features)), random) ** 1.5)
        name = f"Spline, {size:,} objects in {features} dimensions"
        yield name, partial(proximap.embed, square, transform="spline"), partial(plain_spline, square)


def rows():
    for name, own, peer in cases():
        (seconds, found), (theirs, stress) = timed(own, 5), timed(peer)
        yield name, duration(seconds), f"{found.stress.stress1:.5f}", duration(theirs), f"{stress:.5f}"


def main():
    proximap.warm_up()
    print_table(
        ("Data, mapped in 2 dimensions", "proximap", "Stress-1", "Plain numpy", "Its Stress-1"), rows()
    )


if __name__ == "__main__":
    main()
