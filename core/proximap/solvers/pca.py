"""Principal components: the classical map of Euclidean points, with no matrix of distances."""

import numpy as np

from proximap.arrays import Floats
from proximap.runtime.run import Run, blocks
from proximap.solvers import eigen, remote
from proximap.solvers.gram import NEGLIGIBLE, coordinates_of


def principal_components(centred: Floats, dimensions: int, run: Run) -> tuple[Floats, Floats]:
    """Return the principal components of points about their origin, and an eigenvalue for each axis."""
    size, features = centred.shape
    tall = centred if size >= features else centred.T
    if tall.shape[1] <= 200 + 12 * dimensions:
        products = _products(tall, run)
        values, vectors, *_ = eigen.leading(
            len(products), dimensions, lambda: products, lambda rows: rows @ products, run
        )
    else:
        values, vectors, *_ = eigen.from_products(
            lambda rows: rows @ tall.T @ tall, tall.shape[1], dimensions, run
        )
    if tall is centred:
        vectors = vectors @ centred.T / np.sqrt(np.maximum(values, 1e-300))[:, None]
    coordinates = coordinates_of(values, vectors, dimensions)
    clear = int(np.sum(values > remote.HIDDEN * values[0]))
    values = np.pad(values, (0, dimensions - len(values)))
    if 0 < clear < min(dimensions, size - 1, features):
        # Rounding hides the later axes beside these, but not in the points once these are taken off.
        basis, rounding = np.linalg.qr(coordinates[:, :clear])[0], NEGLIGIBLE**2 * values.sum()
        for _ in range(2):
            centred = centred - basis @ (basis.T @ centred)
        if np.vdot(centred, centred) > rounding:
            later, values[clear:] = principal_components(centred, dimensions - clear, run)
            coordinates[:, clear:] = later * (values[clear:] > rounding)
    return coordinates, values


def all_variances(centred: Floats, run: Run) -> Floats:
    """Return the eigenvalues of the points' Gram matrix, smallest first."""
    products = _products(centred if len(centred) >= centred.shape[1] else centred.T, run)
    return np.sort(np.pad(np.linalg.eigvalsh(products), (0, len(centred) - len(products))))


def _products(tall: Floats, run: Run) -> Floats:
    products = np.zeros((tall.shape[1], tall.shape[1]))
    for first, last in blocks(len(tall), products.size, 4e9):
        run.report(first / len(tall))
        products += tall[first:last].T @ tall[first:last]
    return products
