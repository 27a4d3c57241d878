"""Weights that follow from the dissimilarities: Sammon's 1/δ, and the elastic 1/δ²."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats
from proximap.pairs.base import relative_weights
from proximap.pairs.listed import Listed

POWERS: dict[str | None, int] = {"sammon": 1, "elastic": 2}
SMALLEST = 1e-40  # In map units: below this, weights would overflow.


def touching(pairs: Listed) -> NDArray[np.bool_]:
    """Which pairs are at zero. Beside the typical value, so is what a subtraction leaves of two equals."""
    sample = pairs.values[:: pairs.known // 1000 + 1]
    typical = np.median(sample[sample > 0]) if sample.any() else 0.0
    return np.asarray(pairs.values <= max(1e-12 * typical, SMALLEST * pairs.length))


def weights_by(weighting: str, scaled: Floats) -> Floats:
    """For dissimilarities in map units."""
    return (1 / np.maximum(scaled, SMALLEST)) ** POWERS[weighting]


def weighted(pairs: Listed, weighting: str) -> Listed:
    weights = pairs.weigh(weights_by(weighting, pairs.scaled))
    relative, largest = relative_weights(weights, weights.min(initial=np.inf))
    return replace(pairs, weights=relative, weight=pairs.weight * largest / pairs.length ** POWERS[weighting])
