"""Several sources' dissimilarities between the same objects."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from proximap.pairs.listed import Listed, pair_keys


@dataclass(frozen=True)
class Sources:
    labels: list[str]
    members: list[Listed]  # Each as `standardized` gives it.

    @property
    def known(self) -> int:
        return sum(member.known for member in self.members)

    def taking(self, chosen: Iterable[int]) -> Self:
        places = list(chosen)
        return replace(
            self, labels=[self.labels[at] for at in places], members=[self.members[at] for at in places]
        )


def standardized(pairs: Listed) -> Listed:
    """Return the pairs scaled to a weighted mean δ² of 1. That unit is then the map unit too."""
    return replace(pairs, values=pairs.scaled / math.sqrt(pairs.norm / _weight_sum(pairs)), length=1.0)


def pooled(members: list[Listed], power: int = 2) -> Listed:
    """Merge the sources into one list: each pair gets its weighted power mean of δ, and its summed weight.

    Under the individual differences models, the root mean square is the distance on the common map.
    """
    size = members[0].size
    keys = np.concatenate([pair_keys(own.first, own.second, size) for own in members])
    weights = np.concatenate([own.weigh(np.full(own.known, 1 / own.norm)) for own in members])
    values = np.concatenate([own.values**power for own in members])
    cells, places = (None, keys) if size**2 <= 4 * len(keys) else np.unique(keys, return_inverse=True)
    sums, moments = np.bincount(places, weights), np.bincount(places, weights * values)
    known = np.flatnonzero(sums)
    first, second = np.divmod(known if cells is None else cells[known], size)
    means = (moments[known] / sums[known]) ** (1 / power)
    return Listed.of(size, first, second, means, np.asarray(sums[known], np.float64))


def _weight_sum(pairs: Listed) -> float:
    return pairs.known if pairs.weights is None else float(pairs.weights.sum())
