"""Weights that follow from the dissimilarities: Sammon's 1/δ, and the elastic 1/δ²."""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.pairs.base import relative_weights
from proximap.pairs.listed import Listed

POWERS: dict[str | None, int] = {"sammon": 1, "elastic": 2}
TOUCHING = 1e-12  # In map units. A weighting ties objects this close more tightly than float64 can follow.


def weights_by(weighting: str, scaled: Floats) -> Floats:
    """For dissimilarities in map units."""
    return (1 / np.maximum(scaled, TOUCHING)) ** POWERS[weighting]


def weighted(pairs: Listed, weighting: str) -> Listed:
    weights = pairs.weigh(weights_by(weighting, pairs.scaled))
    relative, largest = relative_weights(weights, weights.min(initial=np.inf))
    return replace(pairs, weights=relative, weight=pairs.weight * largest / pairs.length ** POWERS[weighting])
