"""The Gram matrix B = −½·J·Δ²·J of classical scaling, known by its products."""

import math
from dataclasses import dataclass, replace

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.products import GROUP, subtract_products
from proximap.pairs.dense import Dense
from proximap.runtime.layout import aligned_zeros, padded
from proximap.runtime.run import Run
from proximap.solvers import eigen, remote

NEGLIGIBLE = 1e-13  # Of the largest eigenvalue: below this an axis would show only rounding.


@dataclass(frozen=True)
class Gram:
    """The Gram matrix B, for squared dissimilarities of (δ + shift)² + lift between distinct objects.

    `shift` is the correction of Cailliez, and `lift` twice that of Lingoes.
    """

    pairs: Dense
    run: Run
    origin: int | None = None
    shift: float = 0.0
    lift: float = 0.0
    seed: int = 0  # It chooses among the eigenvectors of a repeated eigenvalue.

    def dense(self) -> Floats:
        squares = (self.pairs.square() + self.shift) ** 2 + self.lift
        np.fill_diagonal(squares, 0)
        return -0.5 * self._centred(self._centred(squares).T)

    def times(self, vectors: Floats) -> Floats:
        """Return the product of each row of `vectors` with B."""
        vectors = vectors.copy()
        sums = vectors.sum(axis=1, keepdims=True)
        if self.origin is None:
            vectors -= sums / self.pairs.size
        else:
            vectors[:, [self.origin]] -= sums
        return -0.5 * self._centred(self.squares_times(vectors))

    def squares_times(self, vectors: Floats) -> Floats:
        count, size = vectors.shape
        grouped = aligned_zeros((GROUP * math.ceil(count / GROUP), padded(size)), self.pairs.dtype)
        grouped[:count, :size] = vectors

        def multiply(rows: tuple[int, int]) -> Floats:
            out = aligned_zeros(grouped.shape, grouped.dtype)
            subtract_products(self.pairs.matrix, self.shift, grouped, *rows, out)
            return out[:count, :size]

        products = np.zeros_like(vectors)
        for part in self.run.map(multiply, self.pairs.bands()):
            products -= part
        return np.asarray(products + self.lift * (vectors.sum(axis=1, keepdims=True) - vectors))

    def diagonal(self) -> Floats:
        """Return the diagonal of B: each object's squared distance from the origin."""
        size = self.pairs.size
        centre = np.full((1, size), 1 / size) if self.origin is None else np.eye(1, size, self.origin)
        means = self.squares_times(centre)[0]
        return np.asarray(means - centre[0] @ means / 2)

    def leading(self, count: int, sign: float = 1.0, tolerance: float = eigen.TOLERANCE) -> eigen.Eigenpairs:
        """Return the largest eigenpairs of B times `sign`."""
        return eigen.leading(
            self.pairs.size,
            count,
            lambda: sign * self.dense(),
            lambda rows: sign * self.times(rows),
            self.run,
            tolerance,
            self.seed,
        )

    def principal_axes(self, count: int, tolerance: float = eigen.TOLERANCE) -> tuple[Floats, Floats, float]:
        """Return the classical map, its eigenvalues, and an upper bound on the smallest eigenvalue of all."""
        values, vectors, floor, _ = self.leading(count, tolerance=tolerance)
        if values[-1] < remote.HIDDEN * values[0] and not (self.shift or self.lift):
            centre = int(replace(self, origin=None).diagonal().argmin())
            times = replace(self, origin=centre).times
            if found := remote.eigenpairs(self.pairs, centre, self.origin, times, len(values), self.run):
                return coordinates_of(*found, count, negligible=0.0), found[0], floor
        return coordinates_of(values, vectors, count), values, floor

    def _centred(self, rows: Floats) -> Floats:
        return rows - (rows.mean(axis=1, keepdims=True) if self.origin is None else rows[:, [self.origin]])


def coordinates_of(
    values: Floats, vectors: Floats, dimensions: int, negligible: float = NEGLIGIBLE
) -> Floats:
    """Return the map X = U·√Λ, with zeros for the axes that have no positive eigenvalue."""
    coordinates = np.zeros((vectors.shape[1], dimensions))
    coordinates[:, : len(values)] = vectors.T * np.sqrt(np.where(values > negligible * values[0], values, 0))
    return coordinates
