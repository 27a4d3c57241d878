"""The columns of a linear model, from terms such as `pH` and `dose:week`, coded as R codes them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import LimitError
from proximap.statistics.grouping import Grouping

Term = tuple[str, ...]  # The names of its variables.
Values = Floats | Grouping

MOST_COLUMNS = 2000
ALIASED = 1e-7  # As in R: a column adds nothing if those before it leave less than this share of it.


@dataclass(frozen=True)
class Design:
    """The design matrix of a linear model: centred columns of length 1, or of zeros if constant."""

    terms: Sequence[Term]
    names: list[str]
    columns: Floats
    lengths: Floats  # Of the centred columns before they were scaled.
    owners: Integers  # Each column's term.
    values: Mapping[str, Values]

    @classmethod
    def of(cls, terms: Sequence[Term], values: Mapping[str, Values], size: int) -> Self:
        names: list[str] = []
        blocks, owners = [], []
        for index, term in enumerate(terms):
            own, block = _columns_of(term, terms, values, size, MOST_COLUMNS - len(names))
            names += own
            blocks.append(block)
            owners += [index] * len(own)
        columns = np.hstack(blocks)
        columns -= columns[0]  # So that a constant becomes exactly zero.
        largest = np.abs(columns).max(axis=0, initial=0)
        columns /= np.where(largest, largest, 1)
        columns -= columns.mean(axis=0)
        lengths = np.linalg.norm(columns, axis=0)
        columns /= np.where(lengths, lengths, 1)
        return cls(terms, names, columns, lengths * largest, np.array(owners, np.int64), values)

    @property
    def full_df(self) -> list[int]:
        """Each term's degrees of freedom in a design that has all combinations of categories."""
        counts = {name: len(own.names) - 1 for name, own in self.values.items() if isinstance(own, Grouping)}
        return [math.prod(counts.get(name, 1) for name in term) for term in self.terms]

    def categories_of(self, index: int) -> int:
        """Return how many combinations of categories a term has, or 0 if it has a variable of numbers."""
        codes = [own.codes for name in self.terms[index] if isinstance(own := self.values[name], Grouping)]
        return np.unique(codes, axis=1).shape[1] if len(codes) == len(self.terms[index]) else 0

    def columns_of(self, terms: Sequence[int]) -> Floats:
        """Return the columns of the terms with these indices."""
        return self.columns[:, np.isin(self.owners, terms)]

    def given(self, index: int, *, sequential: bool) -> list[int]:
        """Return the terms that term `index` is tested after.

        These always include the terms that it contains.
        """
        own = set(self.terms[index])
        return [
            other
            for other, term in enumerate(map(set, self.terms))
            if not own <= term and (not sequential or other < index or term < own)
        ]

    def span(self, terms: Sequence[int]) -> tuple[Floats, Integers]:
        """Return an orthonormal basis of these terms, in order, and the columns that added to it."""
        chosen = [column for term in terms for column in np.flatnonzero(self.owners == term)]
        basis = np.empty((min(len(chosen), len(self.columns)), len(self.columns)))
        kept: list[int] = []
        for column in chosen:
            rest, before = self.columns[:, column], basis[: len(kept)]
            for _ in range(2):  # The second round takes off the first one's rounding.
                rest = rest - before @ rest @ before
            if (length := np.linalg.norm(rest)) > ALIASED:
                basis[len(kept)] = rest / length
                kept.append(int(column))
        return basis[: len(kept)].T, np.array(kept, np.int64)


def basis_beyond(columns: Floats, basis: Floats) -> Floats:
    """Return an orthonormal basis of what columns of length at most 1 add to an orthonormal `basis`."""
    for _ in range(2):  # The second round takes off the first one's rounding.
        columns = columns - basis @ (basis.T @ columns)
    left, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(left[:, lengths > ALIASED])


def _columns_of(
    term: Term, terms: Sequence[Term], values: Mapping[str, Values], size: int, most: int
) -> tuple[list[str], Floats]:
    """Return the names and values of a term's columns: one for each combination of categories that occurs.

    A variable's first category is left out if the model has the term without that variable, which covers it.
    """
    product, codes, is_coded = np.ones(size), [np.zeros(size, np.int64)], np.ones(size, bool)
    covered = [set(), *map(set, terms)]
    for name in term:
        if isinstance(own := values[name], Grouping):
            codes.append(own.codes)
            is_coded &= (own.codes > 0) | (set(term) - {name} not in covered)
        else:
            codes.append(codes[0])
            product = product * own
    cells, places = np.unique(np.column_stack(codes[1:])[is_coded], axis=0, return_inverse=True)
    if len(cells) > most:
        raise LimitError(
            f"`terms` may have at most {MOST_COLUMNS:,} columns, one for each category or combination of "
            "them.",
            field="terms",
        )
    block = np.zeros((size, len(cells)))
    block[is_coded, places.ravel()] = product[is_coded]

    def named(name: str, code: int) -> str:
        grouping = values[name]
        return f"{name}={grouping.names[code]}" if isinstance(grouping, Grouping) else name

    return [":".join(map(named, term, cell)) for cell in cells], block
