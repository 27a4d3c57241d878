"""Terms of a linear model for dissimilarities (McArdle and Anderson, 2001), and their permutation tests.

With the Gram matrix G = −½·J·Δ²·J, an orthonormal basis Q explains the sum of squares tr(QᵀGQ). A term is
tested by permuting the residuals of the terms that it follows (Freedman and Lane, 1983). With strata it is
tested on the differences within them if it has any, and otherwise on their centroids, one for each stratum
whatever its size.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.dense import Dense
from proximap.results import Permuted
from proximap.runtime.run import Run, blocks
from proximap.statistics.grouping import Grouping
from proximap.statistics.hypotheses import Hypothesis, Strata, basis_of, centred_twice
from proximap.statistics.permanova import Squares
from proximap.statistics.permuting import Permutations
from proximap.statistics.terms import Design

Tested = dict[
    int, tuple[Permuted, Floats]
]  # By a term's index: what was exchanged, and each order's statistic.


@dataclass(frozen=True)
class Model:
    square: Floats
    gram: Floats
    design: Design
    basis: Floats
    hypotheses: list[Hypothesis]  # One for each term.

    @classmethod
    def of(cls, square: Floats, design: Design, *, sequential: bool) -> Self:
        gram = np.square(square)
        gram /= -2
        hypotheses = [
            Hypothesis.of(design.columns_of(design.given(at, sequential=sequential)), design.columns_of([at]))
            for at in range(len(design.terms))
        ]
        return cls(square, centred_twice(gram), design, basis_of(design.columns), hypotheses)

    @property
    def residual_df(self) -> int:
        return len(self.gram) - 1 - int(self.basis.shape[1])

    def effect_of(self, index: int) -> tuple[int, float, float | None]:
        """Return a term's degrees of freedom, R² and F. F is None if it adds nothing, or leaves nothing."""
        df, r2 = (own := self.hypotheses[index].own).shape[1], self._share_of(own)
        has_f = df and self.residual_df and abs(self._unexplained) > 1e-13
        return df, r2, r2 / df * self.residual_df / self._unexplained if has_f else None

    def permuted(self, permutations: Permutations, run: Run) -> Tested:
        """Return each term's statistic under the permutations that the strata allow.

        A term that leaves no residual to compare with is left out.
        """
        strata, found = Strata(np.unique(permutations.strata, return_inverse=True)[1]), Tested()
        if strata.count == 1 and (grouping := self._only_grouping()):
            return {0: ("objects", self._one_way(grouping, permutations, run))}

        def test(kind: Permuted, gram: Floats, basis: Floats, tested: dict[int, Hypothesis]) -> None:
            codes = strata.codes if kind == "within_strata" else np.zeros(len(gram), np.int64)
            if basis.shape[1] < len(gram) - codes.max() - 1:
                rows = permuted_shares(
                    gram, basis, list(tested.values()), replace(permutations, strata=codes), run
                )
                found.update((index, (kind, row)) for index, row in zip(tested, rows, strict=True))

        free, within = {}, {}
        for index, hypothesis in enumerate(self.hypotheses):
            if not hypothesis.own.size:
                continue
            if strata.count > 1 and (inner := strata.tested_within(hypothesis)).own.size:
                within[index] = inner
            elif strata.count in (1, self.design.categories_of(index)):
                # If its categories are the strata, an exchange of those would only rename them.
                free[index] = hypothesis
            else:
                centroids, between = strata.tested_between(self.gram, hypothesis)
                if between.own.size:
                    test("strata", centroids, np.hstack(between), {index: between})
        if free:
            test("objects", self.gram, self.basis, free)
        if within:
            gram = strata.within(strata.within(self.gram).T)
            test("within_strata", gram, basis_of(strata.within(self.basis)), within)
        return found

    @cached_property
    def _unexplained(self) -> float:
        return 1 - self._share_of(self.basis)

    def _share_of(self, basis: Floats) -> float:
        return float(np.vdot(self.gram @ basis, basis) / np.trace(self.gram))

    def _only_grouping(self) -> Grouping | None:
        values, *others = self.design.values.values()
        return values if isinstance(values, Grouping) and not others and self.basis.size else None

    def _one_way(self, grouping: Grouping, permutations: Permutations, run: Run) -> Floats:
        """Return R² in each order from the sums within categories, which cost less than one column does."""
        size = len(self.square)
        pairs = Dense.of(self.square, 1.0, size * (size - 1) // 2)
        squares = Squares.of(pairs, np.arange(size), grouping.codes, run)
        return permutations.apply(lambda orders: squares.explained_by_groups(grouping, orders, run), run)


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
