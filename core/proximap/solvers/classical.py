"""Classical scaling (Torgerson, 1952): X = U·√Λ over the leading eigenpairs of B = −½·J·Δ²·J."""

from dataclasses import dataclass, replace

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.kernels.lanes import MAX_AXES
from proximap.kernels.sums import multiply_squares
from proximap.options import Options
from proximap.pairs.dense import Dense
from proximap.results import Notice
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run, blocks
from proximap.solvers import eigen, remote

NEGLIGIBLE = 1e-13  # Of the largest eigenvalue: below this an axis would show only rounding.
NON_EUCLIDEAN = 0.01  # A negative eigenvalue this large, over the largest, is more than rounded data.


@dataclass(frozen=True)
class Gram:
    """B, for squared dissimilarities of (δ + shift)² + lift between distinct objects."""

    pairs: Dense
    run: Run
    origin: int | None = None
    shift: float = 0.0
    lift: float = 0.0

    def dense(self) -> Floats:
        squares = (self.pairs.square() + self.shift) ** 2 + self.lift
        np.fill_diagonal(squares, 0)
        return -0.5 * self._centred(self._centred(squares).T)

    def times(self, vectors: Floats) -> Floats:
        vectors = vectors.copy()
        sums = vectors.sum(axis=1, keepdims=True)
        if self.origin is None:
            vectors -= sums / self.pairs.size
        else:
            vectors[:, [self.origin]] -= sums
        return -0.5 * self._centred(self.squares_times(vectors))

    def squares_times(self, vectors: Floats) -> Floats:
        if len(vectors) > MAX_AXES:  # The kernel has room for no more.
            return np.vstack([self.squares_times(part) for part in np.array_split(vectors, 2)])
        padded = by_axis(vectors.T, self.pairs.dtype)

        def multiply(rows: tuple[int, int]) -> Floats:
            multiply_squares(self.pairs.matrix, self.shift, padded, *rows, out := np.zeros_like(padded))
            return out

        products = np.array(self.run.map(multiply, self.pairs.bands()), np.float64).sum(axis=0)[
            :, : self.pairs.size
        ]
        return np.asarray(products + self.lift * (vectors.sum(axis=1, keepdims=True) - vectors))

    def diagonal(self) -> Floats:
        """Each object's squared distance from the origin."""
        size = self.pairs.size
        centre = np.full((1, size), 1 / size) if self.origin is None else np.eye(1, size, self.origin)
        means = self.squares_times(centre)[0]
        return np.asarray(means - centre[0] @ means / 2)

    def leading(self, count: int, sign: float = 1.0, tolerance: float = eigen.TOLERANCE) -> eigen.Eigenpairs:
        """The largest eigenpairs of B times `sign`."""
        return eigen.leading(
            self.pairs.size,
            count,
            lambda: sign * self.dense(),
            lambda rows: sign * self.times(rows),
            self.run,
            tolerance,
        )

    def principal_axes(self, count: int, tolerance: float = eigen.TOLERANCE) -> tuple[Floats, Floats, float]:
        """The map, its eigenvalues, and an upper bound on the smallest eigenvalue of all."""
        values, vectors, floor, _ = self.leading(count, tolerance=tolerance)
        if values[-1] < remote.HIDDEN * values[0] and not (self.shift or self.lift):
            centre = int(replace(self, origin=None).diagonal().argmin())
            times = replace(self, origin=centre).times
            if found := remote.eigenpairs(self.pairs, centre, self.origin, times, len(values), self.run):
                return coordinates_of(*found, count, negligible=0.0), found[0], floor
        return coordinates_of(values, vectors, count), values, floor

    def _centred(self, rows: Floats) -> Floats:
        return rows - (rows.mean(axis=1, keepdims=True) if self.origin is None else rows[:, [self.origin]])


@dataclass(frozen=True)
class ClassicalMap:
    """In map units."""

    coordinates: Floats
    eigenvalues: Floats  # The leading ones, one for each column.
    trace: float  # The sum of all.
    floor: float  # The smallest is at most this.
    spectrum: Floats | None = None
    shift: float = 0.0
    lift: float = 0.0


def coordinates_of(
    values: Floats, vectors: Floats, dimensions: int, negligible: float = NEGLIGIBLE
) -> Floats:
    """X = U·√Λ, with zeros for the axes that have no positive eigenvalue."""
    coordinates = np.zeros((vectors.shape[1], dimensions))
    coordinates[:, : len(values)] = vectors.T * np.sqrt(np.where(values > negligible * values[0], values, 0))
    return coordinates


def solve(pairs: Dense, options: Options, run: Run) -> ClassicalMap:
    gram = Gram(pairs, run)
    with run.stage("correction", 0, 0.5 if options.correction else 0):
        if options.correction == "lingoes":
            gram = replace(gram, lift=2 * _deficit(gram)[0])
        elif options.correction == "cailliez":
            gram = replace(gram, shift=_cailliez(gram))
    gram = replace(gram, origin=options.origin)
    with run.stage("classical", 0.5 if options.correction else 0, 1):
        coordinates, values, floor = gram.principal_axes(options.dimensions)
        spectrum: Reals | None = None
        if "spectrum" in options.include:
            spectrum = np.linalg.eigvalsh(gram.dense())[::-1]
            floor = spectrum[-1]
    if options.origin is not None:
        coordinates[options.origin] = 0
    values = np.pad(values, (0, options.dimensions - len(values)))
    return ClassicalMap(coordinates, values, gram.diagonal().sum(), floor, spectrum, gram.shift, gram.lift)


def principal_components(centred: Floats, options: Options, run: Run) -> ClassicalMap:
    """The same map from Euclidean points about their origin, with no matrix of distances."""
    size, features = centred.shape
    tall = centred if size >= features else centred.T
    spectrum = None
    if "spectrum" in options.include or tall.shape[1] <= 200 + 12 * options.dimensions:
        products = np.zeros((tall.shape[1], tall.shape[1]))
        for first, last in blocks(len(tall), products.size, 4e9):
            run.report(first / len(tall))
            products += tall[first:last].T @ tall[first:last]
        if "spectrum" in options.include:
            spectrum = np.sort(np.pad(np.linalg.eigvalsh(products), (0, size - len(products))))[::-1]
        values, vectors, *_ = eigen.leading(
            len(products), options.dimensions, lambda: products, lambda rows: rows @ products, run
        )
    else:
        values, vectors, *_ = eigen.from_products(
            lambda rows: rows @ tall.T @ tall, tall.shape[1], options.dimensions, run
        )
    if tall is centred:
        vectors = vectors @ centred.T / np.sqrt(np.maximum(values, 1e-300))[:, None]
    coordinates = coordinates_of(values, vectors, options.dimensions)
    clear, trace = int(np.sum(values > remote.HIDDEN * values[0])), float(np.vdot(centred, centred))
    values = np.pad(values, (0, options.dimensions - len(values)))
    if 0 < clear < min(options.dimensions, size - 1, features):
        # Rounding hides the later axes beside these, but not in the points once these are taken off.
        basis = np.linalg.qr(coordinates[:, :clear])[0]
        for _ in range(2):
            centred = centred - basis @ (basis.T @ centred)
        if np.vdot(centred, centred) > NEGLIGIBLE**2 * trace:
            fewer = replace(options, dimensions=options.dimensions - clear, include=())
            rest = principal_components(centred, fewer, run)
            values[clear:] = rest.eigenvalues
            coordinates[:, clear:] = rest.coordinates * (rest.eigenvalues > NEGLIGIBLE**2 * trace)
    return ClassicalMap(coordinates, values, trace, 0.0, spectrum)


def notices_of_spectrum(largest: float, floor: float) -> list[Notice]:
    """`floor` bounds the smallest eigenvalue from above."""
    if not -floor > NON_EUCLIDEAN * largest > 0:
        return []
    message = (
        f"No Euclidean space holds these distances: a negative eigenvalue is at least {-floor / largest:.1%} "
        "of the largest in size. Try method=auto, or a `correction`."
    )
    return [Notice("non_euclidean", message)]


def _deficit(gram: Gram) -> tuple[float, Floats]:
    """How far the smallest eigenvalue lies below zero, and its vector."""
    values, vectors, floor, _ = gram.leading(1, sign=-1, tolerance=1e-9)
    return (float(values[0]) if values[0] > -floor * NEGLIGIBLE else 0.0), vectors


def _cailliez(gram: Gram) -> float:
    """The least c for which δ + c is Euclidean (Cailliez, 1983).

    For a unit vector v, vᵀ·B(c)·v is a parabola in c whose larger root cannot exceed the answer. Taking for
    v the lowest eigenvector at the last root converges quadratically, and needs no 2n × 2n matrix.
    """
    for _ in range(100):
        deficit, vector = _deficit(gram)
        if not deficit:
            break
        further = float(np.vdot(vector, replace(gram, shift=gram.shift + 1).times(vector)))
        incline = further + deficit - 0.5
        step = 2 * deficit / (incline + np.sqrt(incline**2 + 2 * deficit))
        gram = replace(gram, shift=gram.shift + step)
        if step <= 1e-12 * gram.shift:
            break
    return gram.shift
