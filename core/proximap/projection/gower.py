"""Gower's (1968) formula for a new object on a classical map: y = ½·Λ⁻¹·Xᵀ·(b − δ²).

b is the diagonal of the map's Gram matrix. Its term is the same for every new object, so a result keeps
only that term, as `gower_offset`.
"""

import numpy as np

from proximap.arrays import Floats
from proximap.inputs.problem import Problem
from proximap.options import Options
from proximap.runtime.run import Run
from proximap.solvers.placement import gower


def gower_offset(
    problem: Problem, coordinates: Floats, options: Options, constant: float | None, run: Run
) -> Floats | None:
    """Return the constant term of Gower's formula for a classical map, or None for another method.

    The formula reproduces a mapped object's position, so one row of the data determines the term.
    """
    if options.method != "classical":
        return None
    length = problem.length
    scaled = coordinates / length
    central = int(np.einsum("ij,ij->i", scaled, scaled).argmin())
    squares = corrected_squares(
        _row_of(problem, central, run)[None] / length, options, constant or 0.0, length
    )
    squares[0, central] = 0
    return np.asarray(coordinates[central] - gower(squares, scaled, 0.0, options.origin)[0] * length)


def corrected_squares(rows: Floats, options: Options, constant: float, length: float) -> Floats:
    """Return δ² between distinct objects, after any `correction`. `rows` are in units of `length`."""
    if options.correction == "cailliez":
        return np.square(rows + constant / length)
    return np.asarray(np.square(rows) + 2 * constant / length**2)


def _row_of(problem: Problem, index: int, run: Run) -> Floats:
    """Return one object's dissimilarities to all objects."""
    if problem.cloud:
        return np.concatenate(problem.cloud.against(np.array([index]), lambda block, _: block[:, 0], run))
    assert problem.pairs is not None
    return np.nan_to_num(problem.pairs.rows(np.array([index])) * problem.pairs.length).ravel()
