"""Sorting a list of pairs by value."""

from dataclasses import replace

import numpy as np

from proximap.kernels.lists import take_pairs
from proximap.pairs.listed import Listed


def by_value(pairs: Listed) -> Listed:
    """Return the pairs sorted from the smallest value to the largest. Ties keep their order.

    numpy sorts integers several times as fast as it finds an `argsort`. The bits of a float that is not
    negative sort as it does, so its last few give way to its index. Values that differ only in those are
    then sorted again.
    """
    index_bits = (1 << pairs.known.bit_length()) - 1
    keys = (pairs.values + (0.0 - pairs.values.min(initial=0))).view(np.int64)  # The sum makes −0 a 0.
    keys &= ~index_bits
    keys |= (order := np.arange(pairs.known))
    keys.sort()
    np.bitwise_and(keys, index_bits, out=order)
    given = pairs.first, pairs.second, pairs.values
    first, second, values = np.empty_like(pairs.first), np.empty_like(pairs.second), np.empty(pairs.known)
    take_pairs(order, given, (first, second, values))

    prefixes = keys[1:][values[1:] < values[:-1]] & ~index_bits
    prefixes = prefixes[np.diff(prefixes, prepend=-1) > 0]
    starts, ends = keys.searchsorted(prefixes), keys.searchsorted(prefixes | index_bits, "right")
    counts = ends - starts
    unsure = np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts)
    sources = unsure[np.argsort(values[unsure], kind="stable")]
    for array in (order, first, second, values):
        array[unsure] = array[sources]
    weights = None if pairs.weights is None else pairs.weights.take(order)
    return replace(pairs, first=first, second=second, values=values, weights=weights)
