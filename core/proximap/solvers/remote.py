"""Classical scaling of data with a few very remote objects, or with groups very far apart.

Their squared distances are so large that rounding hides the eigenvalues of all the rest. But each remote
object adds just one axis, and the others' places along it follow from differences of distances, which keep
their digits. For groups, the later axes are sought with the first ones taken out.

Once groups lie some 3e7 times their size apart, float64 distances no longer say how they are turned against
each other. Those axes are then zero.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.runtime.run import Run
from proximap.solvers import eigen

HIDDEN = 1e-9  # Eigenvalues below this share of the largest are spoilt by rounding.
REMOTE = 1e3  # An object is remote beyond so many median distances from a central one.
MOST_REMOTE, MOST_STEPS = 32, 30
CLOSE = 1e-4  # In map units. A pair within one of several far-apart groups is shorter.
NOISE = 10 * np.finfo(np.float64).eps  # Times √n, it bounds the eigenvalues that the data's rounding makes.


def eigenpairs(
    pairs: Dense, centre: int, origin: int | None, times: eigen.Product, count: int, run: Run
) -> tuple[Floats, Floats] | None:
    """Return the leading eigenvalues and vectors of data on two scales, or None if it has only one.

    Eigenvalues that are only rounding are zero.

    `times` multiplies by the Gram matrix about the object `centre`, which is not remote.
    """
    radii = np.nan_to_num(pairs.rows(np.array([centre]))[0])
    near = float(np.sort(radii)[(pairs.size - 1) // 2])
    remote = np.flatnonzero(radii > REMOTE * near)

    def centred(rows: Floats) -> Floats:
        return rows - (rows.mean(axis=1, keepdims=True) if origin is None else rows[:, [origin]])

    # In map units the largest value is 1, and it must be that of a remote object.
    are_few = near and 0 < len(remote) <= MOST_REMOTE and radii.max() >= 0.4
    if not are_few or (axes := _remote_axes(pairs, radii, remote, near)) is None:
        without = partial(
            _product_of_rest, times, np.empty((0, pairs.size)), remote[:0], centred=centred, origin=origin
        )
        return _of_groups(pairs, without, count, run)
    _, lengths, directions = np.linalg.svd(centred(axes), full_matrices=False)
    if len(axes) >= count:
        return lengths[:count] ** 2, directions[:count]
    rest = _product_of_rest(times, axes, remote, directions, centred, origin)
    values, vectors, *_ = eigen.leading(
        pairs.size, count - len(axes), lambda: rest(np.eye(pairs.size)), rest, run
    )
    values = np.where(values > 1e-14 * pairs.size * near * radii.max(), values, 0)
    return np.concatenate([lengths**2, values]), np.vstack([directions, vectors])


def misfit_within_groups(pairs: PairSet, coordinates: Floats) -> float:
    """Return a map's relative error on a sample of the pairs within far-apart groups; 0 if they are rare."""
    first, second, values = _close_pairs(pairs)
    distances = np.linalg.norm(coordinates[first] - coordinates[second], axis=1)
    return float(np.linalg.norm(distances - values) / np.linalg.norm(values)) if len(values) else 0.0


def _close_pairs(pairs: PairSet) -> tuple[Integers, Integers, Floats]:
    objects = np.arange(0, pairs.size, pairs.size // 16 + 1)
    rows = pairs.rows(objects)
    is_close = (rows > 1e-12) & (rows < CLOSE)
    places, partners = np.nonzero(is_close & (np.count_nonzero(is_close) > 0.02 * rows.size))
    return objects[places], partners, rows[places, partners]


def _of_groups(
    pairs: Dense, without: Callable[[Floats], eigen.Product], count: int, run: Run
) -> tuple[Floats, Floats] | None:
    """Return the leading eigenpairs of far-apart groups, seeking the later axes without the first ones.

    Return None if there are no such groups, or nothing is gained. `without` gives the product with the Gram
    matrix, apart from some directions.
    """
    if not len(_close_pairs(pairs)[0]):
        return None

    def leading(directions: Floats, count: int) -> tuple[Floats, Floats]:
        if eigen.is_small(pairs.size, count):
            return eigen.from_dense(without(directions)(np.eye(pairs.size)), count)[:2]
        # The products are only as exact as the data, so the usual tolerance would never be met.
        found = eigen.from_products(without(directions), pairs.size, count, run, eigen.TOLERANCE, MOST_STEPS)
        return found[:2]

    def misfit(axes: int) -> float:
        return misfit_within_groups(pairs, vectors[:axes].T * np.sqrt(values[:axes]))

    values, vectors = leading(np.empty((0, pairs.size)), count)
    if (clear := int(np.count_nonzero(values > HIDDEN * values[0]))) == count or misfit(clear) < 1e-3:
        return None
    values[clear:], vectors[clear:] = leading(vectors[:clear], count - clear)
    values[values < NOISE * np.sqrt(pairs.size)] = 0
    return (values, vectors) if misfit(count) < misfit(clear) else None


def _remote_axes(pairs: Dense, radii: Floats, remote: Integers, near: float) -> Floats | None:
    """Return all objects' coordinates on the axes that the remote objects add, by Cholesky's method.

    Return None if the remote objects form a group of their own, or their distances are not Euclidean.
    """
    rows = np.nan_to_num(pairs.rows(remote))
    if np.count_nonzero(rows[:, remote] < REMOTE * near) > len(remote):  # They form a group of their own.
        return None
    own = radii[remote, None]
    products, axes = ((own - rows) * (own + rows) + radii**2) / 2, []
    rounding = 1e-13 * radii.max() * own[:, 0]
    while (left := products[:, remote].diagonal() - rounding).max() > 0:
        pivot = left.argmax()
        axes.append(axis := products[pivot] / np.sqrt(products[pivot, remote[pivot]]))
        products = products - np.outer(axis[remote], axis)
    is_euclidean = np.abs(products[:, remote]).max() <= rounding.max()
    return (
        np.array(axes) if is_euclidean and (np.abs(axes) <= REMOTE * np.maximum(radii, near)).all() else None
    )


def _product_of_rest(
    times: eigen.Product,
    axes: Floats,
    remote: Integers,
    directions: Floats,
    centred: Callable[[Floats], Floats],
    origin: int | None,
) -> eigen.Product:
    """Return a function that multiplies by the Gram matrix, less the remote `axes` and their `directions`."""

    def product(vectors: Floats) -> Floats:
        vectors = vectors - vectors @ directions.T @ directions
        if origin is None:
            vectors = centred(vectors)
        else:
            vectors[:, origin] -= vectors.sum(axis=1)
        vectors[:, remote] = 0
        images = times(vectors) - vectors @ axes.T @ axes
        images[:, remote] = 0
        images = centred(images)
        return np.asarray(images - images @ directions.T @ directions)

    return product
