"""The input as a caller gives it, before any check."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from proximap.arrays import Floats, Integers
from proximap.results import Reading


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


Table = ArrayLike | Rows | Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Data:
    """Exactly one of `distances`, `condensed`, `pairs` and `points`, with what goes beside it.

    NaN or None is a missing value. `pairs` index into `labels`; `index_pairs` builds both from names.
    A field may also be a DataFrame, Series, mapping or DistanceMatrix, and is then matched by its labels.
    """

    distances: Table | None = None
    condensed: ArrayLike | None = None
    pairs: Pairs | None = None
    points: Table | None = None
    labels: Sequence[str] | None = None
    groups: Sequence[str] | None = None
    weights: Table | None = None
    initial: Table | None = None
    reading: Reading | None = None  # Set by whoever read the data from a file.
