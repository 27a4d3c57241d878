"""Terms of a linear model for dissimilarities (McArdle and Anderson, 2001), and their permutation tests.

With the Gram matrix G = −½·J·Δ²·J, an orthonormal basis Q explains the sum of squares tr(QᵀGQ). A term is
tested by permuting the residuals of the model without it (Freedman and Lane, 1983). Strata split the data as
they do in a split-plot ANOVA: a term is tested on the differences within them if it has any, and otherwise on
their centroids, one for each stratum whatever its size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.runtime.run import Run, blocks
from proximap.statistics.permuting import Permutations
from proximap.statistics.terms import ALIASED, basis_beyond


class Hypothesis(NamedTuple):
    """Orthonormal bases of the terms that one is tested after, and of what it adds to them."""

    given: Floats
    own: Floats

    @classmethod
    def of(cls, given: Floats, own: Floats) -> "Hypothesis":
        """Make one from centred columns of length at most 1."""
        return cls(basis := basis_of(given), basis_beyond(own, basis))


def basis_of(columns: Floats) -> Floats:
    return basis_beyond(columns, columns[:, :0])


def centred_twice(square: Floats) -> Floats:
    """Subtract the rows' and the columns' means from a symmetric square, in place."""
    means = square.mean(axis=1)
    square -= means[:, None]
    square -= means - means.mean()
    return square


def explained(gram: Floats, basis: Floats) -> float:
    return float(np.vdot(gram @ basis, basis))


def permuted_shares(
    gram: Floats, model: Floats, hypotheses: Sequence[Hypothesis], permutations: Permutations, run: Run
) -> Floats:
    """Return a row for each hypothesis, with its SS / (SS + residual SS) in each order. That rises with F.

    `model` is an orthonormal basis that spans them all. The residuals of the given terms are never formed, so
    all hypotheses share one product of `gram` with the permuted model.
    """
    (size, width), fitted = model.shape, gram @ model
    within_model, both = model.T @ fitted, np.hstack([model, fitted])
    turns = [model.T @ each.own for each in hypotheses]
    reduced = [(given := model.T @ each.given) @ given.T for each in hypotheses]
    residual_totals = [np.trace(gram) - np.vdot(each, within_model) for each in reduced]
    columns = np.ascontiguousarray(model.T)

    def shares(orders: Integers) -> Floats:
        run.report()
        moved = np.ascontiguousarray(columns[:, orders].swapaxes(0, 1))  # (orders, columns, objects)
        rows = moved.reshape(-1, size)
        squares = (rows @ gram).reshape(moved.shape) @ moved.mT
        overlaps, products = np.split((rows @ both).reshape(len(orders), width, -1), 2, axis=2)
        found = []
        for turn, others, total in zip(turns, reduced, residual_totals, strict=True):
            removed = overlaps @ others
            sums = squares + (removed @ within_model - 2 * products) @ removed.mT
            own = ((sums @ turn) * turn).sum(axis=(1, 2))
            with_residual = own + total - np.trace(sums, axis1=1, axis2=2)
            found.append(own / np.where(np.abs(with_residual) > 1e-12 * abs(total), with_residual, np.inf))
        return np.column_stack(found)

    def in_parts(orders: Integers) -> Floats:
        return np.vstack([shares(orders[slice(*part)]) for part in blocks(len(orders), size * width, 1e6)])

    return permutations.apply(in_parts, run).T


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
        """Return a row for each stratum."""
        return np.asarray(self._averaging @ columns)

    def within(self, columns: Floats) -> Floats:
        """Return the columns less their means in each stratum."""
        return columns - self.means(columns)[self.codes]

    def tested_within(self, hypothesis: Hypothesis) -> Hypothesis:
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
