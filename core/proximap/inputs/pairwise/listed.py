"""Checking a list of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap.inputs import values as rules
from proximap.inputs.arrangements import read_alike
from proximap.inputs.containers import Pairs
from proximap.inputs.pairwise.asymmetry import NOTABLE, asymmetric_share, notice_of_asymmetry
from proximap.inputs.pairwise.gaps import notices_of_blanks
from proximap.inputs.pairwise.repeats import Repeats
from proximap.inputs.tables import Test, name_of
from proximap.inputs.values import ROUNDING
from proximap.options import ReadingOptions
from proximap.pairs.listed import Listed, pair_keys
from proximap.results import Notice

FORGOTTEN = 0.05  # A list that lacks less than this share of all pairs was probably meant to be complete.
MEASUREMENT_ERROR = 0.15  # The two ways round may typically differ by this share, and count as repeats.


@dataclass(frozen=True)
class Column:
    """A number for each listed pair."""

    field: str
    values: Floats
    pairs: Pairs
    labels: Sequence[str] | None

    def names(self, entry: int) -> str:
        return " and ".join(
            name_of(side[entry], self.labels) for side in (self.pairs.first, self.pairs.second)
        )

    def refuse(self, test: Test, fault: str) -> None:
        if (hits := test(self.values)).any():
            entry = int(hits.argmax())
            message = f"`{self.field}`[{entry}] ({self.names(entry)}) {fault}"
            raise InputError(message, field=self.field.partition(".")[0], cell=(entry, 2))


def read_pairs(
    pairs: Pairs,
    size: int,
    labels: Sequence[str] | None,
    given_weights: Any,
    options: ReadingOptions,
    notices: list[Notice],
) -> rules.Dissimilarities:
    """Check a list of pairs, and return each known pair once, with its repeats averaged."""
    column = Column("pairs.distance", pairs.distance.copy(), pairs, labels)
    values, itself = column.values, pairs.first == pairs.second
    keys = pair_keys(pairs.first, pairs.second, size)
    if options.ignore_diagonal:
        values[itself] = np.nan
    zeros = itself & (values == 0)
    rules.recode(values, options)
    values[zeros] = 0  # Keep a zero diagonal, even if 0 is in `missing_values`.
    if options.triangle:
        values[_other_triangle(pairs, keys, options.triangle)] = np.nan
    weights = None if given_weights is None else _read_weights(given_weights, column, itself)
    column.refuse(np.isinf, rules.INFINITE)
    scale, diagonal = rules.largest_of(np.abs(values)), values[itself]
    if options.triangle:
        rules.check_triangle(rules.largest_of(np.abs(values[~itself])), options)
    if not options.reads_similarities:
        if len(diagonal) and rules.diagonal_must_be_zero(
            diagonal, rules.largest_of(values[~itself]), options
        ):
            column.refuse(lambda value: itself & (value > ROUNDING * scale), rules.NOT_ZERO)
        column.refuse(lambda value: value < np.where(itself, -ROUNDING * scale, 0), rules.NEGATIVE)

    entries = np.flatnonzero(~itself & ~np.isnan(values))
    entries = entries[np.argsort(keys[entries], kind="stable")]
    starts = np.flatnonzero(np.diff(keys := keys[entries], prepend=-1))
    repeats, ceiling = Repeats(entries, starts), None
    shares = None
    if repeats.exist and not options.symmetrize:
        shares = repeats.agreeing(values) * (1.0 if weights is None else weights.values)
        _check_both_ways(column, repeats, shares, ROUNDING * scale)
    means = repeats.means(values, shares)
    if options.reads_similarities:
        column.refuse(lambda value: itself & rules.is_no_self_correlation(value, options), rules.NOT_ONE)
        ceiling = rules.convert_similarities(means, diagonal, options, column.refuse)
    if repeats.exist:
        notices.extend(_notices_of_differences(column, repeats, ceiling, options))
    mean_weights = None if weights is None else repeats.means(weights.values)
    first, second = np.divmod(keys[starts], size)
    listed = Listed.of(size, first, second, means, mean_weights)
    if listed.missing:
        notices.extend(_notices_of_gaps(pairs, listed, weights, options))
    return rules.Dissimilarities(listed, ceiling, rules.is_zero(diagonal, scale))


def _notices_of_gaps(
    pairs: Pairs, known: Listed, weights: Column | None, options: ReadingOptions
) -> list[Notice]:
    """Warn of entries without a value, or else of the few pairs that a nearly complete list has forgotten."""
    is_blank, total = np.isnan(pairs.distance) & (pairs.first != pairs.second), known.known + known.missing
    if blanks := int(np.count_nonzero(is_blank if weights is None else is_blank & (weights.values > 0))):
        return notices_of_blanks(min(blanks, known.missing), len(is_blank), options)
    is_forgetful = known.missing < FORGOTTEN * total and (weights is None or weights.values.all())
    return notices_of_blanks(known.missing, total, options) if is_forgetful else []


def _other_triangle(pairs: Pairs, keys: Integers, triangle: str) -> NDArray[np.bool_]:
    """Mark the entries outside the chosen `triangle`, where `from` is a row and `to` a column."""
    lower, upper = pairs.first > pairs.second, pairs.first < pairs.second
    if not np.isin(keys[lower], keys[upper]).any():
        raise InputError(
            "`triangle` chooses between the two ways round, but `pairs` has no pair both ways. Leave it out.",
            field="triangle",
        )
    return upper if triangle == "lower" else lower


def _read_weights(given: Any, column: Column, itself: NDArray[np.bool_]) -> Column:
    """Return the checked weights, and make the values of pairs with weight 0 missing in `column`."""
    weights = replace(column, field="weights", values=np.asarray(read_alike(given, "weights", column.values)))
    rules.leave_out_weightless(
        column.values,
        np.where(itself, 1, weights.values),
        lambda tested, test, fault: replace(weights, values=tested).refuse(test, fault),
    )
    return weights


def _check_both_ways(column: Column, repeats: Repeats, shares: Floats, rounding: float) -> None:
    """Refuse a list whose two ways round differ by so much that they seem to be different measures."""
    is_lower = column.pairs.first > column.pairs.second
    one, other = (repeats.means(column.values, shares * way) for way in (is_lower, ~is_lower))
    gaps = np.nan_to_num(np.abs(one / 2 - other / 2))
    if not (differs := gaps > rounding / 2).any():
        return
    sizes = np.abs(one[differs] / 4) + np.abs(other[differs] / 4)
    if np.median(gaps[differs] / sizes) > MEASUREMENT_ERROR:
        worst = repeats.entries[repeats.starts[gaps.argmax()]]
        column.refuse(lambda values: np.arange(len(values)) == worst, rules.ASYMMETRIC)


def _notices_of_differences(
    column: Column, repeats: Repeats, ceiling: float | None, options: ReadingOptions
) -> list[Notice]:
    low, high = repeats.extremes(column.values)
    ways = np.stack([low, high])
    if ceiling is not None:
        rules.to_dissimilarities(ways, ceiling, options)
    if (share := asymmetric_share(*ways)) < NOTABLE:
        return []
    worst = (high / 2 - low / 2).argmax()
    names = column.names(repeats.entries[repeats.starts[worst]])
    if options.symmetrize:
        return [notice_of_asymmetry(share, names, low[worst], high[worst])]
    message = (
        f"Repeated measurements were combined, and some differ much. Those of {names} run from "
        f"{low[worst]:g} to {high[worst]:g}. If they are of different measures or times, map each by itself. "
        "If they are several judges', send them as `sources` (for a file, set `source_column`)."
    )
    return [Notice("repeats_differ", message)]
