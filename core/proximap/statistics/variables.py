"""All the tests of one variable, which share its permutations."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.dense import Dense
from proximap.results import Centroid, Dispersion, Permanova, Permuted, VariableFit
from proximap.runtime.run import Run
from proximap.statistics.dispersion import DispersionTest
from proximap.statistics.grouping import Grouping
from proximap.statistics.medians import Medians
from proximap.statistics.permanova import Squares
from proximap.statistics.permuting import Permutations, f_test, p_value
from proximap.statistics.regression import Axes, standardized

FEWEST_OBJECTS = 3


@dataclass(frozen=True)
class Sample:
    """The objects that have a value of a variable."""

    objects: Integers
    coordinates: Floats
    pairs: Dense | None  # Of all objects.
    permutations: Permutations
    medians: Callable[[], Medians | None]  # They are dear, and need every pair.

    @property
    def permuted(self) -> Permuted | None:
        return self.permutations.permuted if self.permutations.count else None

    def squares(self, groups: Integers, run: Run) -> Squares | None:
        """Return the sums of squares among the objects, or None if a pair is missing or all are zero."""
        squares = self.pairs and Squares.of(self.pairs, self.objects, groups, run)
        return squares if squares and squares.total > 0 else None


def fit_numbers(name: str, numbers: Floats, sample: Sample, run: Run) -> VariableFit:
    """Test a numeric variable: its regression on the map, and its PERMANOVA on the dissimilarities."""
    fit = VariableFit(name=name, objects=(size := len(numbers)))
    if size < FEWEST_OBJECTS or not (values := standardized(numbers)).any():
        return fit
    axes, squares = Axes.of(sample.coordinates), sample.squares(np.zeros(size, np.int64), run)

    def statistics(orders: Integers) -> Floats:
        rows = standardized(values[orders].T).T if sample.permutations.between else values[orders]
        on_pairs = [squares.explained_by_numbers(rows, run)] if squares else []
        return np.column_stack([axes.explained(rows), *on_pairs])

    shares = sample.permutations.apply(statistics, run).T
    fit = replace(fit, permuted=sample.permuted)
    if axes.basis.size:
        fit = replace(
            fit, r2=float(shares[0, 0]), p=p_value(shares[0]), direction=axes.directions(values[None])[0]
        )
    return replace(fit, permanova=_permanova(shares[1], 1, size)) if squares else fit


def fit_categories(name: str, grouping: Grouping, sample: Sample, run: Run) -> VariableFit:
    """Test a categorical variable: its centroids and R² on the map, its PERMANOVA and its dispersion."""
    size, count = len(grouping.codes), len(grouping.names)
    fit = VariableFit(name=name, objects=size)
    if count == size:  # Each object has a category of its own, as with ids.
        return fit
    fit = replace(fit, centroids=_centroids(grouping, sample.coordinates))
    if count == 1:
        return fit
    points, squares = standardized(sample.coordinates, None), sample.squares(grouping.codes, run)
    spread = squares and DispersionTest.of(squares, sample.medians(), grouping, run)
    permuted, unmoved = sample.permutations.permuted, np.arange(size)[None]

    def statistics(orders: Integers) -> Floats:
        if permuted == "strata":  # The categories' sizes may differ from order to order.
            on_map = np.vstack([grouping.reordered(order).between(points, unmoved) for order in orders])
        else:
            on_map = grouping.between(points, orders)
        found = [on_map.sum(axis=1)]
        if squares:
            found.append(squares.explained_by_groups(grouping, orders, run))
        if spread:
            found.append(spread.permuted(orders) if permuted == "objects" else spread.regrouped(orders, run))
        return np.column_stack(found)

    shares = sample.permutations.apply(statistics, run).T
    fit = replace(fit, permuted=sample.permuted)
    if points.any():
        fit = replace(fit, r2=min(float(shares[0, 0]), 1.0), p=p_value(shares[0]))
    if squares:
        fit = replace(fit, permanova=_permanova(shares[1], count - 1, size))
    if spread:
        if permuted == "objects":  # The first order is that of the residuals, which explain nothing.
            shares[2, 0] = spread.explained
        f, p = f_test(np.array([spread.explained]), count - 1, size)[0], f_test(shares[2], count - 1, size)[1]
        fit = replace(fit, dispersion=Dispersion(f, p))
    return fit


def _permanova(shares: Floats, freedom: int, size: int) -> Permanova:
    f, p = f_test(shares, freedom, size)
    return Permanova(f, float(shares[0]), p)


def _centroids(grouping: Grouping, coordinates: Floats) -> list[Centroid]:
    members = np.split(coordinates[np.argsort(grouping.codes, kind="stable")], np.cumsum(grouping.sizes)[:-1])
    centroids = []
    for name, points in zip(grouping.names, members, strict=True):
        offsets = points - (position := points.mean(axis=0))
        covariance = offsets.T @ offsets / (len(points) - 1) if len(points) > 1 else None
        centroids.append(Centroid(name, len(points), position, covariance))
    return centroids
