"""Classical scaling of data with a few very remote objects.

Their squared distances are so large that rounding hides the eigenvalues of all the rest. But each adds
just one axis, and the others' places along it follow from differences of distances, which keep their digits.
"""

from collections.abc import Callable

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.dense import Dense
from proximap.runtime.run import Run
from proximap.solvers import eigen

HIDDEN = 1e-9  # Eigenvalues below this share of the largest are spoilt by rounding.
REMOTE = 1e3  # An object is remote beyond so many median distances from a central one.
MOST_REMOTE = 32


def eigenpairs(
    pairs: Dense, centre: int, origin: int | None, times: eigen.Product, count: int, run: Run
) -> tuple[Floats, Floats] | None:
    """The leading eigenvalues and vectors, with zeros for rounding; None if no few objects are remote.

    `times` multiplies by the Gram matrix about the object `centre`, which is not remote.
    """
    radii = np.nan_to_num(pairs.rows(np.array([centre]))[0])
    near = float(np.sort(radii)[(pairs.size - 1) // 2])
    remote = np.flatnonzero(radii > REMOTE * near)
    # In map units the largest value is 1, and it must be that of a remote object.
    if not near or not 0 < len(remote) <= MOST_REMOTE or radii.max() < 0.4:
        return None
    if (axes := _remote_axes(pairs, radii, remote, near)) is None:
        return None

    def centred(rows: Floats) -> Floats:
        return rows - (rows.mean(axis=1, keepdims=True) if origin is None else rows[:, [origin]])

    _, lengths, directions = np.linalg.svd(centred(axes), full_matrices=False)
    if len(axes) >= count:
        return lengths[:count] ** 2, directions[:count]
    rest = _product_of_rest(times, axes, remote, directions, centred, origin)
    values, vectors, *_ = eigen.leading(
        pairs.size, count - len(axes), lambda: rest(np.eye(pairs.size)), rest, run
    )
    values = np.where(values > 1e-14 * pairs.size * near * radii.max(), values, 0)
    return np.concatenate([lengths**2, values]), np.vstack([directions, vectors])


def _remote_axes(pairs: Dense, radii: Floats, remote: Integers, near: float) -> Floats | None:
    """All objects' places along the remote ones' axes, by Cholesky's method; None if those will not do."""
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
    """Multiplies by the Gram matrix of what the remote axes leave, apart from their `directions`."""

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
