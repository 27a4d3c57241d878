"""Checking a list of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from proximap.arrays import Floats, Integers
from proximap.data import Pairs
from proximap.errors import InputError, quoted
from proximap.options import ReadingOptions
from proximap.pairs.listed import Listed
from proximap.reading import values as rules
from proximap.reading.shapes import ROUNDING, read_alike
from proximap.reading.tables import Test, as_flat, name_of


def index_pairs(
    first: Sequence[str], second: Sequence[str], distance: ArrayLike, labels: Sequence[str] | None = None
) -> tuple[Pairs, list[str]]:
    """Pairs by index, and the labels that they index: those given, else the names as they first appear."""
    values = as_flat(distance, "pairs.distance")
    if not len(first) == len(second) == len(values):
        raise InputError(
            f"`pairs` has {len(first)} `from`, {len(second)} `to` and {len(values)} `distance`. "
            "They must be as many.",
            field="pairs",
        )
    names = list(
        dict.fromkeys(chain.from_iterable(zip(first, second, strict=True))) if labels is None else labels
    )
    places = {name: place for place, name in enumerate(names)}
    try:
        sides = [np.fromiter(map(places.__getitem__, side), np.int64, len(side)) for side in (first, second)]
    except KeyError as error:
        raise InputError(
            f"`pairs` names {quoted(error.args[0])}, which `labels` lacks.", field="pairs"
        ) from None
    return Pairs(sides[0], sides[1], values), names


@dataclass(frozen=True)
class _Column:
    """A number for each listed pair."""

    field: str
    values: Floats
    pairs: Pairs
    labels: Sequence[str] | None

    def refuse(self, test: Test, fault: str) -> None:
        if (hits := test(self.values)).any():
            entry = int(hits.argmax())
            first, second = (
                name_of(side[entry], self.labels) for side in (self.pairs.first, self.pairs.second)
            )
            message = f"`{self.field}`[{entry}] ({first} and {second}) {fault}"
            raise InputError(message, field=self.field.partition(".")[0], cell=(entry, 2))

    def averaged(self, entries: Integers, starts: Integers, scale: float, forced: bool) -> Floats:
        """One value for each run of `entries`, which list the same pair."""
        values = self.values[entries]
        if len(starts) == len(entries):
            return values
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        gaps = high / 2 - low / 2
        if gaps.max() > ROUNDING * scale / 2 and not forced:
            worst = entries[starts[gaps.argmax()]]
            self.refuse(lambda column: np.arange(len(column)) == worst, rules.ASYMMETRIC)
        counts = np.diff(starts, append=len(values))
        return np.where(gaps > 0, np.add.reduceat(values / counts.repeat(counts), starts), low)


def read_pairs(
    pairs: Pairs, size: int, labels: Sequence[str] | None, given_weights: Any, options: ReadingOptions
) -> tuple[Listed, float | None]:
    """Each known pair once, and the similarity that became zero."""
    column = _Column("pairs.distance", as_flat(pairs.distance, "pairs.distance").copy(), pairs, labels)
    values, itself = column.values, pairs.first == pairs.second
    weights = None
    if given_weights is not None:
        weights = _Column("weights", np.asarray(read_alike(given_weights, "weights", values)), pairs, labels)
        weights.refuse(lambda weight: np.isinf(weight) & ~itself, rules.INFINITE)
        weights.refuse(lambda weight: (weight < 0) & ~itself, rules.NEGATIVE)
        weights.refuse(lambda weight: np.isnan(weight) & ~np.isnan(values) & ~itself, rules.NO_WEIGHT)
        values[(weights.values == 0) & ~itself] = np.nan
    column.refuse(np.isinf, rules.INFINITE)
    scale = rules.largest_of(np.abs(values))
    if not options.similarity:
        column.refuse(lambda value: itself & (value > ROUNDING * scale), rules.NOT_ZERO)
        column.refuse(lambda value: value < np.where(itself, -ROUNDING * scale, 0), rules.NEGATIVE)

    entries = np.flatnonzero(~itself & ~np.isnan(values))
    keys = (
        np.maximum(pairs.first, pairs.second)[entries] * size + np.minimum(pairs.first, pairs.second)[entries]
    )
    order = np.argsort(keys, kind="stable")
    entries, keys = entries[order], keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    means = column.averaged(entries, starts, scale, options.symmetrize)
    ceiling = None
    if options.similarity:
        ceiling = rules.convert_similarities(
            means, rules.largest_of(means), values[itself], options, column.refuse
        )
    mean_weights = (
        None
        if weights is None
        else weights.averaged(entries, starts, rules.largest_of(weights.values[entries]), options.symmetrize)
    )
    first, second = np.divmod(keys[starts], size)
    return Listed.of(size, first, second, means, mean_weights), ceiling
