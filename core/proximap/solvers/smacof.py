"""SMACOF (de Leeuw, 1977): the Guttman transform X ← V⁺·B(X)·X.

Since V·X − B(X)·X is G, half the gradient of stress, on a centred map that is X − V⁺·G. Without weights
V⁺ only divides by n, and no matrix is formed.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import cg

from proximap.arrays import Floats
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import Listed, as_listed
from proximap.runtime.run import Run
from proximap.solvers import iteration
from proximap.solvers.iteration import Stepper
from proximap.solvers.iterative import solve_by
from proximap.solvers.outcome import Found
from proximap.solvers.task import Solution, Task

FACTORED_UP_TO = 2500  # Objects. Above, V is solved by conjugate gradients, in memory that follows the pairs.


def solve(task: Task, run: Run) -> Solution:
    return solve_by(_minimise, task, run)


def _minimise(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    return iteration.minimise(model, _stepper(model.pairs, run), initial, options, run)


def _stepper(pairs: PairSet, run: Run) -> Stepper:
    size = pairs.size
    complete = pairs.known == size * (size - 1) // 2 and pairs.degrees.min() == size - 1
    if complete and not pairs.weighted:
        return Stepper(lambda points, gradient, *_: points - gradient / size)
    divide = _laplacian_solver(as_listed(pairs), run)

    def step(points: Floats, gradient: Floats, *_: object) -> Floats:
        move, moved = divide(gradient[:, :size].T).T, points.copy()
        moved[:, :size] -= move - move.mean(axis=1, keepdims=True)
        return moved

    return Stepper(step)


def _laplacian_solver(pairs: Listed, run: Run) -> Callable[[Floats], Floats]:
    """Solves V·x = b up to a constant, for columns b that sum to zero."""
    links = coo_array(
        (pairs.weigh(np.ones(pairs.known)), (pairs.first, pairs.second)), (pairs.size, pairs.size)
    )
    # Doubling one diagonal entry makes V regular and, as b sums to zero, changes x by a constant.
    grounded = pairs.weight_sums * (1 + 1e-13)
    grounded[grounded.argmax()] *= 2
    grounded += 1e-300
    laplacian = (diags_array(grounded) - links - links.T).tocsr()
    if pairs.size <= FACTORED_UP_TO:
        factor = np.linalg.cholesky(laplacian.toarray()).T, False  # Unlike scipy's, it releases the GIL.
        return lambda columns: np.asarray(scipy.linalg.cho_solve(factor, columns, check_finite=False))
    jacobi = diags_array(1 / grounded)
    return lambda columns: np.column_stack(
        [
            cg(laplacian, b, rtol=1e-10, maxiter=2000, M=jacobi, callback=lambda _: run.report())[0]
            for b in columns.T
        ]
    )
