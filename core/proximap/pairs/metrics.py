"""Distances between two blocks of rows, as `Cloud.features` gives them.

Wide rows are compared by what they share, which is much faster than by their differences:
‖a − b‖² = ‖a‖² + ‖b‖² − 2·a·b is a matrix product, and Σ|a − b| = Σa + Σb − 2·Σmin(a, b) skips the zeros of
counts. Both lose digits for rows that are nearly equal, so those pairs are computed again from differences.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.checks import euclidean_rows
from proximap.kernels.overlaps import STRIP, sum_minima
from proximap.runtime.layout import aligned_empty, by_axis, frozen
from proximap.runtime.run import blocks

EARTH_RADIUS = 6371.0088  # The mean, in kilometres.
WIDE = 48  # Features from which rows are compared by what they share.
CLOSE = 1e-3  # A difference below this share of its terms has lost three digits.
CROWDED = 1 / 32  # A row with over this share of close pairs is computed again whole.


@dataclass(frozen=True)
class Block:
    """Rows of features, with the forms of them that the metrics need, each made at most once.

    With `separate`, a row's distances do not depend on the other rows of its block, even in the last digit.
    Rarefied rows may have an axis of draws before their columns. The metrics take each of `draws` alone.
    """

    rows: Reals
    separate: bool = False

    @property
    def is_wide(self) -> bool:
        return bool(self.rows.shape[-1] >= WIDE)

    @cached_property
    def draws(self) -> list["Block"]:
        return [Block(rows, self.separate) for rows in self.rows.swapaxes(0, 1)]

    @cached_property
    def is_amounts(self) -> bool:
        return bool(self.rows.min() >= 0)

    @cached_property
    def squares(self) -> Reals:
        return np.asarray(np.vecdot(self.rows, self.rows))

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.rows.sum(axis=1, dtype=np.float64))

    @cached_property
    def transposed(self) -> Floats:
        return by_axis(self.rows)

    @cached_property
    def by_column(self) -> Floats:
        return np.ascontiguousarray(self.rows.T, np.float64)

    @cached_property
    def known(self) -> Reals:
        """A mask with 1 for each cell that is no gap, in a dtype whose matrix products count exactly."""
        return (~np.isnan(self.rows)).astype(np.float32 if self.rows.shape[1] < 2**24 else np.float64)

    def nonzero(self) -> tuple[Integers, Floats, Integers]:
        """Return the flat indices of the nonzero cells, their values, and where each row's cells begin."""
        cells = np.flatnonzero(self.rows != 0)
        starts = np.searchsorted(cells, np.arange(len(self.rows) + 1) * self.rows.shape[1])
        return cells, self.rows.ravel()[cells].astype(np.float64, copy=False), starts

    @cached_property
    def strips(self) -> Floats:
        strips = aligned_empty((-(-len(self.rows) // STRIP), self.rows.shape[1], STRIP), np.float64)
        strips[-1] = 0
        for strip, first in zip(strips, range(0, len(self.rows), STRIP), strict=True):
            part = self.rows[first : first + STRIP]
            strip[:, : len(part)] = part.T
        return strips


def euclidean(block: Block, others: Block) -> Reals:
    if not block.is_wide:
        return _by_differences(block.rows, others)
    return np.asarray(np.sqrt(squares := _squared_euclidean(block, others), out=squares))


def sqeuclidean(block: Block, others: Block) -> Reals:
    if block.is_wide:
        return _squared_euclidean(block, others)
    return np.asarray(scipy.spatial.distance.cdist(block.rows, others.rows, "sqeuclidean"))


def cosine(block: Block, others: Block) -> Reals:
    """Return the cosine distances between rows of length 1, which are half their squared distances."""
    squares = _squared_euclidean(block, others) if block.is_wide else _by_differences(block.rows, others) ** 2
    squares /= 2
    return squares


def haversine(block: Block, others: Block) -> Floats:
    """Return the great-circle distances between unit vectors, in kilometres.

    Each is the arc over their chord. Half the chord is the root of the haversine.
    """
    return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.minimum(_by_differences(block.rows, others) / 2, 1)))


def manhattan(block: Block, others: Block) -> Floats:
    if not _gains_from_minima(block, others):
        return np.asarray(scipy.spatial.distance.cdist(block.rows, others.rows, "cityblock"))
    shared = np.empty((len(block.rows), len(others.strips) * STRIP))
    sum_minima(*block.nonzero(), others.strips, shared)
    return _unshared(shared[:, : len(others.rows)], block, others, power=1)


def braycurtis(block: Block, others: Block) -> Floats:
    """Return the Bray-Curtis dissimilarities between two blocks of rows. Two empty rows get 0."""
    if not _gains_from_minima(block, others):
        distances = np.asarray(scipy.spatial.distance.cdist(block.rows, others.rows, "braycurtis"))
        np.putmask(distances, np.isnan(distances), 0)
        return distances
    sums = block.totals[:, None] + others.totals
    return np.asarray(manhattan(block, others) / np.where(sums, sums, 1))


def jaccard(block: Block, others: Block) -> Floats:
    """Return the Jaccard distances between rows of booleans.

    A row may also hold an amount in place of each true, such as a branch's length.
    """
    unshared = manhattan(block, others)
    unions = (block.totals[:, None] + others.totals + unshared) / 2
    return np.asarray(unshared / np.where(unions, unions, 1))


# The formulas that are not left to scipy.
FORMULAS: dict[str, Callable[[Block, Block], Reals]] = {
    "euclidean": euclidean,
    "cosine": cosine,
    "sqeuclidean": sqeuclidean,
    "haversine": haversine,
    "manhattan": manhattan,
    "braycurtis": braycurtis,
    "jaccard": jaccard,
}


def _gains_from_minima(block: Block, others: Block) -> bool:
    return block.is_wide and len(others.rows) >= STRIP and others.is_amounts and block.is_amounts


def _by_differences(rows: Reals, others: Block) -> Floats:
    out = np.empty((len(rows), others.transposed.shape[1]))
    euclidean_rows(frozen(np.ascontiguousarray(rows, np.float64)), others.transposed, out)
    return out[:, : len(others.rows)]


def _squared_euclidean(block: Block, others: Block) -> Reals:
    """Return the squared distances between two blocks of rows, by a product in the dtype of `others`."""
    with np.errstate(over="ignore", invalid="ignore"):  # A pair that overflows counts as close.
        rows = block.rows.astype(others.rows.dtype, copy=False)
        # One matrix product is faster, but how it rounds a row depends on the size of the block.
        products = (others.rows @ rows[:, :, None])[:, :, 0] if block.separate else rows @ others.rows.T
        return _unshared(products.astype(block.rows.dtype, copy=False), block, others, power=2)


def _unshared(shared: Reals, block: Block, others: Block, power: int) -> Reals:
    """Turn `shared` into Σ|a − b|^power for each pair of rows, in place, and return it.

    `shared` holds Σmin(a, b) for a power of 1, or a·b for 2. Close pairs are computed again from their
    differences.
    """
    own, theirs = (block.totals, others.totals) if power == 1 else (block.squares, others.squares)
    sums = shared
    sums *= -2
    sums += own[:, None]
    sums += theirs
    if block is others:
        np.fill_diagonal(sums, np.inf)
    suspects = np.flatnonzero(~(sums.min(axis=1) > CLOSE * (own + theirs.max())))
    is_close = ~(sums[suspects] > CLOSE * (own[suspects, None] + theirs))
    is_crowded = is_close.sum(axis=1) > 4 + CROWDED * len(theirs)
    if len(crowded := suspects[is_crowded]):
        rows = block.rows[crowded]
        sums[crowded] = (
            scipy.spatial.distance.cdist(rows, others.rows, "cityblock")
            if power == 1
            else _by_differences(rows, others) ** 2
        )
    places, columns = np.nonzero(is_close[~is_crowded])
    for first, last in blocks(len(places), block.rows.shape[1], 1e5):
        pairs = suspects[~is_crowded][places[first:last]], columns[first:last]
        gaps = np.subtract(block.rows[pairs[0]], others.rows[pairs[1]], dtype=np.float64)
        sums[pairs] = (np.abs(gaps) ** power).sum(axis=1)
    if block is others:
        np.fill_diagonal(sums, 0)
    return sums
