"""The rules for values, whether they come as a matrix or as a list of pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.options import ReadingOptions
from proximap.reading.shapes import ROUNDING
from proximap.reading.tables import Test

INFINITE = "is infinite. Give a finite number, or null if it is not known."
NEGATIVE = "is negative. Give zero or more."
NO_WEIGHT = "is missing, though the pair's value is known. Give a weight; 0 leaves the pair out."
ASYMMETRIC = (
    "differs from the same pair the other way round. Mend it, or set `symmetrize` to average the two."
)
NOT_ZERO = (
    "is not zero. If the values are similarities, set `similarity` to `complement` or `correlation`; "
    "if they are rows of features, send them as `points`."
)

# Raises an error that names the first pair whose value passes the test, if any does.
Refuse = Callable[[Test, str], None]


def largest_of(values: Any) -> float:
    """The largest known value; -inf if none is."""
    return float(np.fmax.reduce(values, axis=None, initial=-np.inf))


def convert_similarities(
    values: Floats, largest: float, diagonal: Floats, options: ReadingOptions, refuse: Refuse
) -> float:
    """Turn similarities into dissimilarities, in place. Returns the similarity that became zero."""
    ceiling = 1.0 if options.similarity == "correlation" else options.similarity_max
    if ceiling is None:
        if np.isnan(diagonal).all():
            raise InputError(
                "similarity=complement needs `similarity_max`, the similarity of an object to itself, since "
                "the data has no diagonal to take it from.",
                field="similarity_max",
            )
        ceiling = max(largest, largest_of(diagonal))
    allowed = ceiling + ROUNDING * abs(ceiling)
    if largest > allowed:
        name = "1, as no correlation is" if options.similarity == "correlation" else "`similarity_max`"
        refuse(lambda block: block > allowed, f"is above {name}.")
    with np.errstate(over="ignore"):
        np.subtract(ceiling, values, out=values)
    np.maximum(values, 0, out=values)
    if options.similarity == "correlation":
        np.sqrt(values, out=values)
    return ceiling
