"""Weights that follow from the dissimilarities: Sammon's 1/δ, and the elastic 1/δ²."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.kernels.forces import Falloff
from proximap.pairs.base import PairSet, relative_weights
from proximap.pairs.dense import Dense
from proximap.pairs.graph import components
from proximap.pairs.listed import Listed, as_listed, in_best_form
from proximap.runtime.run import blocks

POWERS: dict[str | None, int] = {"sammon": 1, "elastic": 2}
SMALLEST = 1e-40  # In map units: below this, weights would overflow.
RESOLUTION = 1e-15  # Coordinates cannot tell a pair below this share of the largest from zero.


class Zeros(NamedTuple):
    """How a weighting treats the pairs at δ = 0."""

    stand_ins: Floats  # By object, the value that its zeros weigh as. Infinite if they are dropped.
    places: Integers | None


def weights_by(weighting: str, scaled: Floats) -> Floats:
    """Return the weights 1/δ or 1/δ² of dissimilarities in map units."""
    return (1 / np.maximum(scaled, SMALLEST)) ** POWERS[weighting]


def weighted(pairs: PairSet, weighting: str) -> tuple[PairSet, Integers | None]:
    """Apply a weighting. Return the weighted pairs, and each object's position number if some share one.

    A pair at zero would weigh infinitely much, so its objects share a position, and the pair is dropped.
    But zeros can link objects that are known to be apart. Those of such a group weigh as its shortest pair.

    A matrix stays one, and its weights follow its values. To change those, list the pairs first.
    """
    if isinstance(pairs, Dense) and pairs.known and not pairs.is_sparse:
        return _weighted_matrix(pairs, POWERS[weighting])
    return _weighted_list(as_listed(pairs), weighting)


def weighted_apart(pairs: Listed, weighting: str) -> Listed:
    """Apply a weighting without merging any objects, as one of several sources needs.

    A pair at zero weighs as much as the shortest other pair.
    """
    shortest = pairs.values.min(where=pairs.values > _zero_bound(pairs.values, pairs.length), initial=np.inf)
    return _weighted_by(pairs, np.maximum(pairs.values, shortest), weighting)


def merged_pairs(pairs: PairSet, places: Integers) -> PairSet:
    """Return the pairs between shared positions, with summed weights and weighted mean values."""
    size = int(places.max()) + 1
    if isinstance(pairs, Dense):
        return in_best_form(_merged_matrix(pairs, places, size))
    listed = as_listed(pairs)
    listed = listed.taking(places[listed.first] != places[listed.second])
    ends = np.sort([places[listed.first], places[listed.second]], axis=0)[::-1]
    weights = listed.weigh(np.ones(listed.known))
    # One complex matrix sums both w and w·δ over the pairs that fall together.
    sums = scipy.sparse.coo_array((weights + 1j * weights * listed.values, tuple(ends)), shape=(size, size))
    sums = sums.tocsr().tocoo()
    first, second = (side.astype(np.uint32) for side in sums.coords)
    merged = replace(listed, size=size, first=first, second=second, weights=sums.data.real.copy())
    return in_best_form(replace(merged, values=sums.data.imag / sums.data.real))


def _weighted_list(pairs: Listed, weighting: str) -> tuple[Listed, Integers | None]:
    values, places = pairs.values, None
    if (at_zero := values <= (zero := _zero_bound(values, pairs.length))).any():
        stand_ins, places = _zeros_of(pairs, zero)
        values = np.where(at_zero, stand_ins[pairs.first], values)
        if (shared := np.isinf(values)).any():
            pairs, values = pairs.taking(~shared), values[~shared]
    return _weighted_by(pairs, values, weighting), places


def _weighted_by(pairs: Listed, values: Floats, weighting: str) -> Listed:
    weights = pairs.weigh(weights_by(weighting, values / pairs.length))
    relative, largest = relative_weights(weights, weights.min(initial=np.inf))
    weight = pairs.weight * largest / pairs.length ** POWERS[weighting]
    return replace(pairs, weights=relative, weight=weight)


def _weighted_matrix(pairs: Dense, power: int) -> tuple[Dense, Integers | None]:
    step = pairs.size // 32 + 1
    sample = np.tril(pairs.values[step // 2 :: step, ::step], -1)
    smallest, places = pairs.smallest(), None
    if smallest <= (zero := _zero_bound(sample.ravel(), pairs.length)):
        stand_ins, places = _zeros_of(pairs, zero)
        pairs, smallest = _without_zeros(pairs, zero, stand_ins, power)
    falloff = Falloff(power, smallest * pairs.unit)
    return replace(pairs, falloff=falloff, weight=pairs.weight / smallest**power), places


def _without_zeros(pairs: Dense, zero: float, stand_ins: Floats, power: int) -> tuple[Dense, float]:
    """Return the matrix with its zeros dropped or given their weights, and its smallest other value."""
    values, weights, smallest, known = pairs.values.copy(), pairs.weights, pairs.length, 0
    np.fill_diagonal(values, np.nan)
    for rows in (slice(*block) for block in blocks(pairs.size, pairs.size)):
        block = values[rows]
        at_zero = block <= zero
        smallest = float(np.fmin.reduce(block, axis=None, where=~at_zero, initial=smallest))
        block[at_zero & np.isinf(stand_ins[rows, None])] = np.nan
        known += block.size - int(np.count_nonzero(np.isnan(block)))
    if len(linked := np.flatnonzero(np.isfinite(stand_ins))):
        weights = np.ones_like(values) if weights is None else weights.copy()
        for row in linked:
            weights[row, values[row] <= zero] *= (smallest / stand_ins[row]) ** power
    return replace(pairs, values=values, weights=weights, known=known // 2), smallest


def _zero_bound(values: Floats, largest: float) -> float:
    """Return the bound up to which a value counts as zero: a rounding error beside the typical value."""
    sample = values[:: len(values) // 1000 + 1]
    positive = sample[sample > 0]
    return max(1e-12 * float(np.median(positive)) if len(positive) else 0.0, RESOLUTION * largest)


def _zeros_of(pairs: PairSet, zero: float) -> Zeros:
    links = [np.stack(block[:2])[:, block.values <= zero] for block in pairs.edges()]
    first, second = np.concatenate(links, axis=1)
    groups, shortest = components(pairs.size, [(first, second)]), np.full(pairs.size, np.inf)
    sizes = np.bincount(groups)
    if len(first) < (sizes * (sizes - 1) // 2).sum():  # Else all pairs within the groups are zeros.
        for block in pairs.edges():
            own = groups[block.first]
            apart = (block.values > zero) & (own == groups[block.second])
            np.minimum.at(shortest, own[apart], block.values[apart])
    is_shared = np.isinf(stand_ins := shortest[groups])
    if not is_shared[first].any():
        return Zeros(stand_ins, None)
    merged = np.where(is_shared, groups, pairs.size + np.arange(pairs.size))
    return Zeros(stand_ins, np.unique(merged, return_inverse=True)[1])


def _merged_matrix(pairs: Dense, places: Integers, size: int) -> Dense:
    members = scipy.sparse.csr_array((np.ones(pairs.size), (places, np.arange(pairs.size))))
    means, weights, known = np.empty((size, size)), np.empty((size, size)), 0
    for top, bottom in blocks(size, pairs.size * pairs.size / size):
        own = members[top:bottom]
        values = pairs.values[own.indices]
        stored = np.ones_like(values) if pairs.weights is None else pairs.weights[own.indices]
        is_unknown = np.isnan(values) | (places[own.indices, None] == places)
        full = np.where(is_unknown, 0, np.asarray(pairs.with_falloff(stored, values)))
        by_place = own[:, own.indices]
        weights[top:bottom] = np.asarray(by_place @ full @ members.T)
        with np.errstate(invalid="ignore"):  # A pair without weight is missing.
            sums = np.asarray(by_place @ np.where(is_unknown, 0, full * values) @ members.T)
            means[top:bottom] = sums / weights[top:bottom]
        known += int(np.count_nonzero(weights[top:bottom]))
    return replace(pairs, values=means, weights=weights, size=size, known=known // 2, falloff=Falloff())
