"""Correlations of pairs that may fall into sets, such as each rater's, whose scales do not compare."""

import numpy as np

from proximap.arrays import Floats, Integers

CONSTANT = 1e-9  # Values are equal but for rounding if their spread is below this share of their size.


def pearson(x: Floats, y: Floats, sets: Integers) -> float | None:
    """Return the mean of the sets' correlations, weighted by their sizes.

    A set whose `x` is constant has nothing to follow, and does not count; with only such sets the result is
    None. One whose `y` alone is constant counts as 0.
    """
    sizes = np.bincount(sets)
    (x, x_squares), (y, y_squares) = _centred(x, sets, sizes), _centred(y, sets, sizes)
    if not (counted := sizes * (x_squares > 0)).any():
        return None
    scales = np.sqrt(x_squares * y_squares)
    correlations = np.bincount(sets, x * y) / np.where(scales, scales, np.inf)
    return min(max(float(correlations @ counted / counted.sum()), -1.0), 1.0)


def _centred(values: Floats, sets: Integers, sizes: Integers) -> tuple[Floats, Floats]:
    """Return the values less their set's mean, and each set's sum of their squares."""
    values = values / (np.abs(values).max(initial=0) or 1)
    means = np.bincount(sets, values) / np.maximum(sizes, 1)
    values -= means[sets]
    squares = np.asarray(np.bincount(sets, values * values), np.float64)
    return values, squares * (squares > sizes * (CONSTANT * means) ** 2)


def ranks_within(values: Floats, sets: Integers | None = None) -> Floats:
    """Return the values' ranks, within each set if there are any. Ties share their mean rank.

    The ranks run on from set to set, which `pearson` undoes.
    """
    order, is_first = np.argsort(values), np.zeros(len(values), bool)
    if sets is not None and sets.any():
        order = order[np.argsort(sets[order], kind="stable")]
        is_first = _differs_from_previous(sets[order])
    starts = np.flatnonzero(is_first | _differs_from_previous(values[order]))
    lengths, ranks = np.diff(starts, append=len(values)), np.empty(len(values))
    ranks[order] = (starts + lengths / 2).repeat(lengths)
    return ranks


def _differs_from_previous(values: Floats | Integers) -> np.ndarray:
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs
