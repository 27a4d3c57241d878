"""Gower's (1968) formula for a new object on a classical map: y = ½·Λ⁻¹·Xᵀ·(b − δ²).

b is the diagonal of the map's Gram matrix. Its term is the same for every new object, so a result keeps
only that term, as `gower_offset`.
"""

import numpy as np

from proximap.arrays import Floats
from proximap.auto.landmarks import against
from proximap.options import Options
from proximap.pairs.dense import Dense
from proximap.problem import Problem
from proximap.run import Run


def gower_offset(
    problem: Problem, coordinates: Floats, options: Options, constant: float | None, run: Run
) -> Floats | None:
    """The formula gives a mapped object its own place, so one row of the data is enough to find the term."""
    if options.method != "classical":
        return None
    length = problem.length
    scaled = coordinates / length
    central = int(np.einsum("ij,ij->i", scaled, scaled).argmin())
    if problem.cloud:
        row = np.concatenate(against(problem.cloud, np.array([central]), lambda block, _: block[:, 0], run))
    else:
        assert isinstance(problem.pairs, Dense)
        row = problem.pairs.values[central, : problem.size]
    squares = corrected_squares(row[None] / length, options, constant or 0.0, length)
    squares[0, central] = 0
    return np.asarray(coordinates[central] - data_term(squares, scaled, options.origin)[0] * length)


def corrected_squares(rows: Floats, options: Options, constant: float, length: float) -> Floats:
    """δ² between distinct objects, as the `correction` left it. `rows` are in units of `length`."""
    if options.correction == "cailliez":
        return np.square(rows + constant / length)
    return np.asarray(np.square(rows) + 2 * constant / length**2)


def data_term(squares: Floats, coordinates: Floats, origin: int | None) -> Floats:
    """−½·Λ⁻¹·Xᵀ·δ² for each row of `squares`, taken about the map's origin."""
    about = squares.mean(axis=1, keepdims=True) if origin is None else squares[:, [origin]]
    eigenvalues = np.einsum("ij,ij->j", coordinates, coordinates)
    # Unlike a matrix product, this sums each row in the same order whatever the size of the batch.
    sums = np.einsum("ij,kj->ik", about - squares, coordinates.T.copy())
    return np.asarray(sums / np.where(eigenvalues, 2 * eigenvalues, np.inf))
