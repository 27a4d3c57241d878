"""Arrays that belong together as the value of one data field."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers


@dataclass(frozen=True)
class Rows:
    """Rows of differing lengths, such as those of a triangle, laid end to end in one array."""

    values: Floats
    lengths: Integers


@dataclass(frozen=True)
class Pairs:
    """Known pairs by 0-based index: objects `first[p]` and `second[p]` are `distance[p]` apart."""

    first: Integers
    second: Integers
    distance: Floats


@dataclass(frozen=True)
class SourcePairs(Pairs):
    """The pairs of several sources in one list: pair p is from the source with the index `source[p]`."""

    source: Integers


@dataclass(frozen=True)
class Variable:
    """A value for each object: either `numbers`, where NaN is missing, or `categories`, where None is."""

    name: str
    numbers: Floats | None = None
    categories: list[str | None] | None = None

    @property
    def is_known(self) -> NDArray[np.bool_]:
        if self.numbers is not None:
            return ~np.isnan(self.numbers)
        return np.array([category is not None for category in self.categories or []])


def objects_of(pairs: int) -> int:
    """Return the largest number of objects n for which n(n − 1)/2 is at most `pairs`."""
    return (1 + math.isqrt(1 + 8 * pairs)) // 2
