"""Distances between rows with gaps or categories. Two rows are compared on the columns that both have.

A sum over the columns is scaled up to all of them, as in R's `dist`. A mean, a ratio or a maximum needs no
scaling, as in `cluster::daisy`, `cor(use="pairwise")` and vegan's `vegdist(na.rm=TRUE)`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats
from proximap.metrics import Metric
from proximap.pairs.metrics import Block
from proximap.runtime.run import blocks

CELLS = 60_000  # The most terms that are held at once, so that they stay in the cache.
CONSTANT = 1e-14  # A spread below this share of the values is rounding.


@dataclass(frozen=True)
class Comparison:
    """A few rows against many others. Terms are (rows, columns, others), with NaN where either has a gap."""

    own: Floats  # (rows, columns, 1)
    others: Floats  # (columns, others)
    shared: Floats  # For each pair, the number of columns that both have.
    width: int  # The columns of the mapped table.
    p: float
    numbers: int  # The columns from this one on hold categories.

    def differences(self) -> Floats:
        """Return the absolute differences, with zero at the gaps."""
        terms = self.own - self.others
        return _without_gaps(np.abs(terms, out=terms))

    def scaled_sum(self, terms: Floats) -> Floats:
        return np.asarray(terms.sum(axis=1) * (self.width / self.shared))

    def sides(self) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Return both rows of each pair, zeroed where either has a gap, and the mask of shared columns."""
        is_shared = ~np.isnan(self.own) & ~np.isnan(self.others)
        return np.where(is_shared, self.own, 0), np.where(is_shared, self.others, 0), is_shared


def distances(
    metric: Metric, block: Block, others: Block, width: int, p: float | None = None, categories: int = 0
) -> Floats:
    """Compare each row with each of `others`. A pair that shares too few columns gets NaN.

    The rows' last `categories` columns hold categories. `width` is the number that sums are scaled up to.
    """
    assert metric.gapped is not None  # The options allow gaps=skip only then.
    formula, columns = FORMULAS[metric.gapped], block.rows.shape[1]
    shared = (block.known @ others.known.T).astype(np.float64)
    found = np.empty(shared.shape)
    with np.errstate(all="ignore"):
        for first, last in blocks(len(found), others.rows.size, CELLS):
            own, counts = block.rows[first:last, :, None], shared[first:last]
            found[first:last] = formula(
                Comparison(own, others.by_column, counts, width, p or 2, columns - categories)
            )
    found[shared < metric.fewest_shared] = np.nan
    return found


def unshared_pairs(points: Floats, fewest: int) -> NDArray[np.bool_] | None:
    """Mark in a square the pairs of rows that share under `fewest` columns. None if there is no such pair."""
    known = ~np.isnan(points)
    if known.all(axis=0).sum() >= fewest or 2 * known.sum(axis=1).min() - known.shape[1] >= fewest:
        return None
    counted = Block(points).known
    marks = np.concatenate(
        [counted[slice(*rows)] @ counted.T < fewest for rows in blocks(len(points), len(points))]
    )
    return marks if marks.any() else None


def _without_gaps(terms: Floats) -> Floats:
    """Replace NaN by zero, in place, among terms that are not negative."""
    return np.asarray(np.fmax(terms, 0, out=terms))


def _ratio(above: Floats, below: Floats) -> Floats:
    """Divide, with 0/0 as zero: two empty rows are alike."""
    return np.asarray(np.where(above == 0, 0, above / below))


def _gower(pairs: Comparison) -> Floats:
    """Return Gower's (1971) distance: the mean of |a − b| / range for numbers, and of 0 or 1 for categories.

    Ones and zeros are symmetric: two zeros count as a match.
    """
    terms = pairs.differences()
    terms[:, pairs.numbers :] = terms[:, pairs.numbers :] > 0
    return np.asarray(terms.sum(axis=1) / pairs.shared)


def _sqeuclidean(pairs: Comparison) -> Floats:
    terms = pairs.own - pairs.others
    return pairs.scaled_sum(_without_gaps(np.square(terms, out=terms)))


def _canberra(pairs: Comparison) -> Floats:
    """Return the Canberra distance, scaled up to all columns.

    As in scipy, a column in which both rows are zero adds nothing, and still counts. R's `dist` drops such a
    column.
    """
    return pairs.scaled_sum(_without_gaps(pairs.differences() / (np.abs(pairs.own) + np.abs(pairs.others))))


def _braycurtis(pairs: Comparison) -> Floats:
    sums = _without_gaps(np.abs(pairs.own + pairs.others)).sum(axis=1)
    return _ratio(pairs.differences().sum(axis=1), sums)


def _jaccard(pairs: Comparison) -> Floats:
    """Return the Jaccard distance between rows of ones and zeros, on their shared columns."""
    either = _without_gaps(np.maximum(pairs.own, pairs.others)).sum(axis=1)
    return _ratio(pairs.differences().sum(axis=1), either)


def _angle(pairs: Comparison, *, centred: bool) -> Floats:
    """Return 1 − cosine on the shared columns, or 1 − correlation if `centred`.

    A row without a direction on those columns is unrelated to the other row, and gets 1.
    """
    *sides, is_shared = pairs.sides()
    is_flat = np.zeros(pairs.shared.shape, bool)
    for side in sides:
        if centred:
            side -= (means := side.sum(axis=1) / pairs.shared)[:, None]
            side *= is_shared
        lengths = np.sqrt(np.square(side).sum(axis=1))
        is_flat |= lengths <= (CONSTANT * np.abs(means) * pairs.shared if centred else 0)
        side /= lengths[:, None]
    return np.asarray(np.where(is_flat, 1, np.square(sides[0] - sides[1]).sum(axis=1) / 2))


FORMULAS: dict[str, Callable[[Comparison], Floats]] = {
    "euclidean": lambda pairs: np.sqrt(_sqeuclidean(pairs)),
    "sqeuclidean": _sqeuclidean,
    "manhattan": lambda pairs: pairs.scaled_sum(pairs.differences()),
    "chebyshev": lambda pairs: pairs.differences().max(axis=1),
    "minkowski": lambda pairs: pairs.scaled_sum(pairs.differences() ** pairs.p) ** (1 / pairs.p),
    "cosine": lambda pairs: _angle(pairs, centred=False),
    "correlation": lambda pairs: _angle(pairs, centred=True),
    "braycurtis": _braycurtis,
    "jaccard": _jaccard,
    "hamming": lambda pairs: np.count_nonzero(pairs.differences(), axis=1) / pairs.shared,
    "canberra": _canberra,
    "gower": _gower,
}
