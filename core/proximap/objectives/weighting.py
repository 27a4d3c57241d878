"""Weights that follow from the dissimilarities: Sammon's 1/δ, and the elastic 1/δ²."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers
from proximap.pairs.base import relative_weights
from proximap.pairs.graph import components
from proximap.pairs.listed import Listed

POWERS: dict[str | None, int] = {"sammon": 1, "elastic": 2}
SMALLEST = 1e-40  # In map units: below this, weights would overflow.
RESOLUTION = 1e-15  # Coordinates cannot tell a pair below this share of the largest from zero.


def _at_zero(pairs: Listed) -> NDArray[np.bool_]:
    """Which pairs are zero, or so small beside the typical value that they are rounding errors."""
    sample = pairs.values[:: pairs.known // 1000 + 1]
    typical = np.median(sample[sample > 0]) if sample.any() else 0.0
    return np.asarray(pairs.values <= max(1e-12 * typical, RESOLUTION * pairs.length))


def weights_by(weighting: str, scaled: Floats) -> Floats:
    """For dissimilarities in map units."""
    return (1 / np.maximum(scaled, SMALLEST)) ** POWERS[weighting]


def weighted(pairs: Listed, weighting: str) -> tuple[Listed, Integers | None]:
    """The pairs with their weights; and, if some objects must share a position, a number for each one's.

    A pair at zero would weigh infinitely much, so its objects share a position, and the pair is dropped.
    But zeros can link objects that are known to be apart. Those of such a group weigh as its shortest pair.
    """
    scaled, places = pairs.scaled, None
    if (at_zero := _at_zero(pairs)).any():
        groups = components(pairs.size, (block[:2] for block in pairs.taking(at_zero).edges()))
        own = groups[pairs.first]
        apart, shortest = ~at_zero & (own == groups[pairs.second]), np.full(pairs.size, np.inf)
        np.minimum.at(shortest, own[apart], scaled[apart])
        scaled = np.where(at_zero, shortest[own], scaled)
        if (shared := np.isinf(scaled)).any():
            merged = np.where(np.isinf(shortest[groups]), groups, pairs.size + np.arange(pairs.size))
            places = np.unique(merged, return_inverse=True)[1]
            pairs, scaled = pairs.taking(~shared), scaled[~shared]
    weights = pairs.weigh(weights_by(weighting, scaled))
    relative, largest = relative_weights(weights, weights.min(initial=np.inf))
    weight = pairs.weight * largest / pairs.length ** POWERS[weighting]
    return replace(pairs, weights=relative, weight=weight), places
