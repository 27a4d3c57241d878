"""The rules for values, whether they come as a matrix or as a list of pairs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.tables import Test, refuse_cell
from proximap.options import ModelOptions, ReadingOptions
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed

ROUNDING = 1e-6  # The share of the largest value that float32, or six printed digits, may be off by.
NEARLY_ONE = 0.02  # Dividing by n in one place and by n − 1 in another leaves a diagonal this far from 1.

INFINITE = "is infinite. Give a finite number, or null if it is not known."
NEGATIVE = (
    "is negative. If it marks a missing value, list it in `missing_values`; if it is an estimate near zero, "
    "set `negatives=zero`; if the values are similarities, set `similarity`."
)
NEGATIVE_WEIGHT = "is negative. Give zero or more."
NO_WEIGHT = "is missing, though the pair's value is known. Give a weight; 0 leaves the pair out."
ASYMMETRIC = (
    "differs from the same pair the other way round. Mend it; or, if the two triangles hold different "
    "measures, set `triangle` to `lower` or `upper`; or set `symmetrize` to average two of one measure."
)
NOT_ZERO = (
    "is not zero. If the values are similarities, set `similarity` to `complement` or `correlation`; "
    "if they are rows of features, send them as `points`; if the diagonal holds something else, set "
    "`ignore_diagonal`."
)
NOT_ONE = (
    "is not 1, as a correlation with itself is. If the values are covariances, divide each by the standard "
    "deviations of its two objects; if they are other similarities, set `similarity=complement`."
)

# Raises an error that names the first pair whose value passes the test, if any does.
Refuse = Callable[[Test, str], None]


class Dissimilarities(NamedTuple):
    """The checked pairs of a matrix or a list, with what was learned in reading them."""

    pairs: Dense | Listed
    ceiling: float | None  # The similarity that became zero.
    has_zero_diagonal: bool
    skew: Floats | None = None  # As in a `Problem`.

    def resolving(self, options: ModelOptions) -> ModelOptions:
        """Return `options` with the `similarity_max` that was used."""
        if options.similarity != "complement" or self.ceiling is None:
            return options
        return replace(options, similarity_max=self.ceiling)


def is_zero(diagonal: Floats, scale: float) -> bool:
    """Return whether the diagonal has known values, and all of them are zero but for rounding."""
    return 0 <= largest_of(np.abs(diagonal)) <= ROUNDING * scale


def largest_of(values: Any) -> float:
    """Return the largest value that is not NaN, or -inf if there is none."""
    return float(np.fmax.reduce(values, axis=None, initial=-np.inf))


def recode(values: Floats, options: ReadingOptions) -> None:
    """Apply `missing_values` and then `negatives`, in place."""
    if options.missing_values:
        marks = np.array(options.missing_values)
        with np.errstate(over="ignore"):
            narrowed = marks.astype(np.float32)  # Data that was float32 holds -999.9 only roughly.
        marks = np.union1d(marks, narrowed[np.isclose(narrowed, marks, ROUNDING, 0)])
        np.putmask(values, np.isin(values, marks), np.nan)
    if options.negatives:
        np.putmask(values, (values < 0) & np.isfinite(values), 0)


def recoded(values: Floats, options: ReadingOptions) -> Floats:
    """Return `values` after `missing_values` and `negatives`.

    They are copied only if either option is set.
    """
    if options.missing_values or options.negatives:
        recode(values := values.copy(), options)
    return values


def leave_out_weightless(
    values: Floats, weights: Floats, refuse: Callable[[Floats, Test, str], None]
) -> None:
    """Check the weight of each value, and make the values of weight 0 missing, in place."""
    refuse(weights, np.isinf, INFINITE)
    refuse(weights, lambda weight: weight < 0, NEGATIVE_WEIGHT)
    refuse(np.where(np.isnan(values), 0, weights), np.isnan, NO_WEIGHT)
    values[weights == 0] = np.nan


def check_triangle(largest: float, options: ReadingOptions) -> None:
    """Refuse a `triangle` option that picks an empty or all-zero triangle.

    `largest` is the largest magnitude in the triangle that was read.
    """
    if options.triangle and not largest > 0:
        raise InputError(
            f"The {options.triangle} triangle is empty or all zero. Set `triangle` to the other one.",
            field="triangle",
        )


def diagonal_must_be_zero(diagonal: Floats, largest: float, options: ReadingOptions) -> bool:
    """Return whether a diagonal that is not zero is an error under these options.

    With `triangle` it may hold another measure, unless it is the largest value, as for similarities.
    """
    if options.triangle and options.similarity is None:
        return not (diagonal < largest).any()
    return not (options.triangle or options.reads_similarities)


def is_no_self_correlation(diagonal: Floats, options: ReadingOptions) -> NDArray[np.bool_]:
    """Mark the values on a diagonal that rule out correlations. A zero only stands for an empty cell."""
    is_read = options.similarity == "correlation" and not options.triangle
    return np.asarray(is_read & (diagonal != 0) & (np.abs(diagonal - 1) > NEARLY_ONE))


def as_given(dissimilarity: float, options: ReadingOptions) -> float:
    """Convert a dissimilarity back to the value that the data had, under resolved options."""
    if options.similarity == "complement":
        return (options.similarity_max or 0.0) - dissimilarity
    return 1 - dissimilarity**2 if options.similarity == "correlation" else dissimilarity


def ceiling_of(largest: float, diagonal: Floats, options: ReadingOptions) -> float:
    """Return the similarity that becomes a dissimilarity of zero."""
    if options.similarity == "correlation":
        return 1.0
    if options.similarity_max is not None:
        return options.similarity_max
    if np.isnan(diagonal).all():
        raise InputError(
            "similarity=complement needs `similarity_max`, the similarity of an object to itself, since "
            "the data has no diagonal to take it from.",
            field="similarity_max",
        )
    return max(largest, largest_of(diagonal))


def to_dissimilarities(values: Floats, ceiling: float, options: ReadingOptions) -> None:
    """Turn similarities s into `ceiling` − s in place, or into its square root for correlations."""
    with np.errstate(over="ignore"):
        np.subtract(ceiling, values, out=values)
    np.maximum(values, 0, out=values)
    if options.similarity == "correlation":
        np.sqrt(values, out=values)


def convert_similarities(values: Floats, diagonal: Floats, options: ReadingOptions, refuse: Refuse) -> float:
    """Check similarities, turn them into dissimilarities in place, and return the one that became 0."""
    ceiling = ceiling_of(largest := largest_of(values), diagonal, options)
    allowed = ceiling + ROUNDING * abs(ceiling)
    if largest > allowed:
        name = "1, as no correlation is" if options.similarity == "correlation" else "`similarity_max`"
        refuse(lambda block: block > allowed, f"is above {name}.")
    to_dissimilarities(values, ceiling, options)
    return ceiling


def invert_strengths(values: Floats, refuse: Refuse) -> None:
    """Turn each strength s into a length of 1/s, in place. A strength of zero is no tie."""
    values[values == 0] = np.nan
    with np.errstate(over="ignore"):
        np.reciprocal(values, out=values)
    refuse(np.isinf, "is too weak a tie to have a finite length. Use a smaller unit.")


def as_dissimilarities(table: Floats, field: str, options: ReadingOptions) -> Floats:
    """Return new objects' values against mapped ones as dissimilarities, by the map's resolved options.

    `table` is not changed.
    """

    def refuse(test: Test, fault: str) -> None:
        refuse_cell(table, test, field, fault)

    table = recoded(table, options)
    if options.reads_similarities:
        convert_similarities(table := table.copy(), np.empty(0), options, refuse)
    elif not table.min() >= 0:
        refuse(lambda block: block < 0, NEGATIVE)
    if options.edge_values == "strength":
        invert_strengths(table := table.copy(), refuse)
    return table
