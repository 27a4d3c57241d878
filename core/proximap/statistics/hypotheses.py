"""What a term adds to a model, and how strata divide that as they do in a split-plot ANOVA."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.statistics.terms import ALIASED, basis_beyond


class Hypothesis(NamedTuple):
    """A term's test: orthonormal bases of the terms that it is tested after, and of what it adds to them."""

    given: Floats
    own: Floats

    @classmethod
    def of(cls, given: Floats, own: Floats) -> "Hypothesis":
        """Build a hypothesis from centred columns of length at most 1."""
        return cls(basis := basis_of(given), basis_beyond(own, basis))


def basis_of(columns: Floats) -> Floats:
    return basis_beyond(columns, columns[:, :0])


def centred_twice(square: Floats) -> Floats:
    """Subtract the rows' and the columns' means from a symmetric square, in place."""
    means = square.mean(axis=1)
    square -= means[:, None]
    square -= means - means.mean()
    return square


@dataclass(frozen=True)
class Strata:
    codes: Integers  # For each object, from 0 without gaps.

    @cached_property
    def _averaging(self) -> "scipy.sparse.csr_array[np.float64]":
        weights = 1 / np.bincount(self.codes)[self.codes]
        return scipy.sparse.csr_array((weights, (self.codes, np.arange(len(self.codes)))))

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def means(self, columns: Floats) -> Floats:
        """Return the columns' means, with a row for each stratum."""
        return np.asarray(self._averaging @ columns)

    def within(self, columns: Floats) -> Floats:
        """Return the columns less their means in each stratum."""
        return columns - self.means(columns)[self.codes]

    def tested_within(self, hypothesis: Hypothesis) -> Hypothesis:
        """Return the hypothesis on the differences within strata."""
        return Hypothesis.of(self.within(hypothesis.given), self.within(hypothesis.own))

    def tested_between(self, gram: Floats, hypothesis: Hypothesis) -> tuple[Floats, Hypothesis]:
        """Return the Gram matrix of the centroids, adjusted for the given terms, and the hypothesis on those.

        Of the given terms, only the directions that differ mostly between strata cost the centroids a degree
        of freedom. Otherwise a few missed visits would use them all up.
        """
        given, centroids = hypothesis.given, self.means(gram)
        adjusted = centroids - self.means(given) @ (given.T @ gram)
        adjusted = self.means((adjusted - adjusted @ given @ given.T).T)
        _, lengths, directions = np.linalg.svd(self.within(given), full_matrices=False)
        between = given @ directions[lengths**2 < 0.5].T
        columns = (means - means.mean(axis=0) for means in map(self.means, (between, hypothesis.own)))
        return centred_twice(adjusted), Hypothesis.of(*map(_of_length_one, columns))


def _of_length_one(columns: Floats) -> Floats:
    lengths = np.linalg.norm(columns, axis=0)
    return np.asarray(columns / np.where(lengths > ALIASED**2, lengths, np.inf))
