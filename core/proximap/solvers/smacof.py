"""SMACOF (de Leeuw, 1977): the Guttman transform X ← V⁺·B(X)·X.

Since V·X − B(X)·X is G, half the gradient of stress, on a centred map that is X − V⁺·G. Without weights
V⁺ only divides by n, and no matrix is formed. With fixed points, V keeps only the free rows and columns.

An iteration never raises stress. From the same start, the iterates are those of scikit-learn's `smacof`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.listed import Listed, as_listed
from proximap.runtime.run import Run
from proximap.solvers import iteration
from proximap.solvers.iteration import Stepper
from proximap.solvers.iterative import solve_by
from proximap.solvers.task import Solution, Task

FACTORED_UP_TO = 2500  # Objects. Above, V is solved by conjugate gradients, in memory that follows the pairs.


def solve(task: Task, run: Run) -> Solution:
    return solve_by(partial(iteration.minimise, _stepper), task, run)


def _stepper(model: Model, options: Options, run: Run) -> Stepper:
    pairs, fixed, size = model.pairs, model.fixed, model.pairs.size
    is_plain = (
        pairs.known == size * (size - 1) // 2 and pairs.degrees.min() == size - 1 and not pairs.weighted
    )
    if is_plain and not fixed:
        return Stepper(lambda points, gradient, *_: points - gradient / size)
    free = fixed.free if fixed else np.arange(size)

    def divide_plain(columns: Floats) -> Floats:
        return np.asarray((columns + columns.sum(axis=0) / (size - len(free))) / size)

    divide = divide_plain if is_plain else _laplacian_solver(as_listed(pairs), free, run)

    def step(points: Floats, gradient: Floats, *_: object) -> Floats:
        move, moved = divide(gradient[:, free].T).T, points.copy()
        moved[:, free] -= move if fixed else move - move.mean(axis=1, keepdims=True)
        return moved

    return Stepper(step)


def _laplacian_solver(pairs: Listed, free: Integers, run: Run) -> Callable[[Floats], Floats]:
    """Return a function that solves V·x = b for the free objects, where V is the weighted Laplacian.

    If all are free, b must sum to zero, and x gains a constant.
    """
    from proximap.runtime.scipy_blas import cg, cho_solve

    links = scipy.sparse.coo_array(
        (pairs.weigh(np.ones(pairs.known)), (pairs.first, pairs.second)), (pairs.size, pairs.size)
    )
    grounded = pairs.weight_sums * (1 + 1e-13) + 1e-300
    if len(free) == pairs.size:  # Doubling one diagonal entry makes V regular.
        grounded[grounded.argmax()] *= 2
    laplacian = (scipy.sparse.diags_array(grounded) - links - links.T).tocsr()[free][:, free]
    if len(free) <= FACTORED_UP_TO:
        factor = np.linalg.cholesky(laplacian.toarray()).T, False  # Unlike scipy's, it releases the GIL.
        return lambda columns: np.asarray(cho_solve(factor, columns, check_finite=False))
    jacobi = scipy.sparse.diags_array(1 / grounded[free])
    return lambda columns: np.column_stack(
        [
            cg(laplacian, b, rtol=1e-10, maxiter=2000, M=jacobi, callback=lambda _: run.report())[0]
            for b in columns.T
        ]
    )
