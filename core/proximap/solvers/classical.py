"""Classical scaling (Torgerson, 1952): X = U·√Λ over the leading eigenpairs of B = −½·J·Δ²·J.

J is the centring matrix. The algebraically largest eigenvalues are taken, and an axis whose eigenvalue is not
positive is zero. With the origin at object i, B_jk = −½(δ²_jk − δ²_ij − δ²_ik). For Euclidean points the same
map is PCA, and needs no matrix.

A correction makes the data Euclidean. That of Lingoes adds 2c to each δ², where c is the size of the most
negative eigenvalue. That of Cailliez adds the least sufficient c to each δ, as R's `cmdscale` does.
"""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.linear import Linear
from proximap.orientation import with_signs_fixed
from proximap.pairs.listed import as_dense
from proximap.results import TraceEntry
from proximap.runtime.run import Run
from proximap.solvers.gram import NEGLIGIBLE, Gram, coordinates_of
from proximap.solvers.pca import all_variances, principal_components
from proximap.solvers.task import Solution, Task


def solve(task: Task, run: Run) -> Solution:
    options, length, constant, lowest = task.options, task.scored.length, None, 0.0
    basis, explained = _basis_of(task), 0.0
    if (points := _euclidean_points(task)) is not None:
        trace = float(np.vdot(points, points))
        if basis is None:
            coordinates, values = principal_components(points, options.dimensions, run)
        else:
            coordinates, values, explained = _within(basis, _products(basis, points), options.dimensions)
    else:
        with run.stage("correction", 0, solving := 0.5 if options.correction else 0):
            if options.correction == "lingoes":
                constant = _deficit(_gram(task, run))[0] * length**2
            elif options.correction == "cailliez":
                constant = float(_cailliez(_gram(task, run))) * length
        gram = _corrected_gram(task, constant or 0.0, run)
        with run.stage("classical", solving, 1):
            if basis is None:
                coordinates, values, lowest = gram.principal_axes(options.dimensions)
            else:
                coordinates, values, explained = _within(
                    basis, gram.times(basis.T) @ basis, options.dimensions
                )
        if options.origin is not None:
            coordinates[options.origin] = 0
        values, trace = np.pad(values, (0, options.dimensions - len(values))), gram.diagonal().sum()
    return Solution(
        coordinates=with_signs_fixed(coordinates) * length,
        trace=[TraceEntry(0, "classical", 0.0, 0.0)],
        eigenvalues=values * length**2,
        trace_share=shares_of(values, trace),
        additive_constant=constant,
        lowest_eigenvalue=lowest * length**2,
        explained=None if basis is None else float(explained / (trace or 1)),
    )


def _basis_of(task: Task) -> Floats | None:
    """Return an orthonormal basis of the maps that a linear constraint allows, if there is one."""
    return task.constraint.basis if isinstance(task.constraint, Linear) else None


def _products(basis: Floats, points: Floats) -> Floats:
    """Return the Gram matrix of Euclidean points in a basis."""
    components = basis.T @ points
    return components @ components.T


def _within(basis: Floats, products: Floats, dimensions: int) -> tuple[Floats, Floats, float]:
    """Return the leading axes within a basis, their eigenvalues, and the sum of all eigenvalues there.

    This is db-RDA (McArdle and Anderson, 2001). `products` is the Gram matrix in that basis.
    """
    values, vectors = (each[..., ::-1][..., :dimensions] for each in np.linalg.eigh(products))
    coordinates = coordinates_of(values, (basis @ vectors).T, dimensions)
    return coordinates, np.pad(values, (0, dimensions - len(values))), float(products.trace())


def all_eigenvalues(task: Task, constant: float, run: Run) -> Floats:
    """Return all eigenvalues in the input's units, largest first; for db-RDA, those within its terms.

    `constant` is that of the `correction`.
    """
    basis = _basis_of(task)
    if (points := _euclidean_points(task)) is not None:
        values = all_variances(points, run) if basis is None else np.linalg.eigvalsh(_products(basis, points))
    else:
        gram = _corrected_gram(task, constant, run)
        values = np.asarray(
            np.linalg.eigvalsh(gram.dense() if basis is None else gram.times(basis.T) @ basis)
        )
    return values[::-1] * task.scored.length**2


def shares_of(values: Floats, total: float) -> Floats:
    return values / total if total else np.zeros_like(values)


def _euclidean_points(task: Task) -> Floats | None:
    """Return the points about their origin, in map units, if the map is their PCA; otherwise None."""
    options = task.options
    if not task.cloud or not options.has_principal_axes or options.correction:
        return None
    points = task.cloud.about(options.origin, task.cloud.points)
    points /= task.scored.length
    return points


def _gram(task: Task, run: Run) -> Gram:
    assert task.model is not None
    return Gram(as_dense(task.model.pairs), run)


def _corrected_gram(task: Task, constant: float, run: Run) -> Gram:
    gram, length = replace(_gram(task, run), origin=task.options.origin), task.scored.length
    if task.options.correction == "cailliez":
        return replace(gram, shift=constant / length)
    return replace(gram, lift=2 * constant / length**2)


def _deficit(gram: Gram) -> tuple[float, Floats]:
    """Return how far the smallest eigenvalue lies below zero, and its eigenvector."""
    values, vectors, floor, _ = gram.leading(1, sign=-1, tolerance=1e-9)
    return (float(values[0]) if values[0] > -floor * NEGLIGIBLE else 0.0), vectors


def _cailliez(gram: Gram) -> float:
    """Return the least c for which δ + c is Euclidean (Cailliez, 1983).

    For a unit vector v, vᵀ·B(c)·v is a parabola in c whose larger root cannot exceed the answer. Taking for
    v the lowest eigenvector at the last root converges quadratically, and needs no 2n × 2n matrix.
    """
    for _ in range(100):
        deficit, vector = _deficit(gram)
        if not deficit:
            break
        further = float(np.vdot(vector, replace(gram, shift=gram.shift + 1).times(vector)))
        slope = further + deficit - 0.5
        step = 2 * deficit / (slope + np.sqrt(slope**2 + 2 * deficit))
        gram = replace(gram, shift=gram.shift + step)
        if step <= 1e-12 * gram.shift:
            break
    return gram.shift
