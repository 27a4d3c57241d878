"""PERMANOVA of several terms in one model, as vegan's `adonis2`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from proximap.analyses.solved import Noted, Solved
from proximap.analyses.tested import complete_objects, notices_of_few_orders, square_of
from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs.design import strata_of, tested_variables
from proximap.inputs.problem import Problem
from proximap.inputs.terms import design_of, read_terms, used_by
from proximap.options import AnalysisOptions
from proximap.pairs.base import PairSet
from proximap.results import ModelTest, Notice, Permuted, TermTest
from proximap.runtime.run import Run
from proximap.statistics.linear_model import (
    Hypothesis,
    Strata,
    basis_of,
    centred_twice,
    explained,
    permuted_shares,
)
from proximap.statistics.permuting import Permutations, p_value
from proximap.statistics.terms import Design

TIE = 1e-10  # Between two shares of a sum of squares.


def analyse(solved: Solved) -> Noted:
    return model_test(solved.problem, solved.dissimilarities, solved.options, solved.run)


def model_test(problem: Problem, pairs: PairSet | None, options: AnalysisOptions, run: Run) -> Noted:
    """Test each of `terms`, on the objects that have a value of every variable in them."""
    terms = read_terms(options.terms, variables := tested_variables(problem, options.strata))
    objects, notices = complete_objects(problem, used_by(terms, variables), "permanova")
    design, gram = design_of(terms, variables, objects), square_of(pairs, objects, "permanova")
    gram *= -gram / 2
    if (total := float(np.trace(centred_twice(gram)))) <= 0:
        raise InputError("include=permanova needs dissimilarities that are not all zero.", field="include")
    model, is_sequential = basis_of(design.columns), options.term_tests == "sequential"
    residual, residual_df = total - explained(gram, model), len(objects) - 1 - model.shape[1]
    hypotheses, tests = [], []
    for index, text in enumerate(options.terms):
        run.report()
        given = design.columns_of(design.given(index, sequential=is_sequential))
        hypotheses.append(hypothesis := Hypothesis.of(given, design.columns_of([index])))
        df, added = hypothesis.own.shape[1], explained(gram, hypothesis.own)
        has_f = df and residual_df and abs(residual) > 1e-13 * total
        tests.append(
            TermTest(
                text, df, added / total, added / df * residual_df / residual if has_f else None, None, None
            )
        )
    notices += _notices_of_freedom(design, tests, residual_df)
    if options.permutations and residual_df:
        strata = Strata(
            np.unique(
                strata_of(problem.variables, options.strata, problem.size)[objects], return_inverse=True
            )[1]
        )
        found = _permuted(gram, design, model, hypotheses, strata, options, run)
        for index, (permuted, shares) in found.items():
            tests[index] = replace(tests[index], p=p_value(shares, TIE), permuted=permuted)
        notices += notices_of_few_orders(
            {options.terms[at]: shares for at, (_, shares) in found.items()}, TIE
        )
        if untested := [test.term for test in tests if test.df and test.p is None]:
            message = (
                f"{_names(untested)} has no p: with the other terms, it leaves nothing of the variation "
                "within or between `strata` to compare it with. Leave out a term, or add strata."
            )
            notices.append(Notice("untested", message))
    return Noted(ModelTest(tests, residual_df, len(objects)), notices)


def _permuted(
    gram: Floats,
    design: Design,
    model: Floats,
    hypotheses: Sequence[Hypothesis],
    strata: Strata,
    options: AnalysisOptions,
    run: Run,
) -> dict[int, tuple[Permuted, Floats]]:
    """Return what was exchanged and each order's statistic, by the index of each term that has a test."""
    found: dict[int, tuple[Permuted, Floats]] = {}

    def test(kind: Permuted, square: Floats, basis: Floats, tested: dict[int, Hypothesis]) -> None:
        codes = strata.codes if kind == "within_strata" else np.zeros(len(square), np.int64)
        if basis.shape[1] < len(square) - codes.max() - 1:
            permutations = Permutations(options.permutations, options.seed, codes)
            rows = permuted_shares(square, basis, list(tested.values()), permutations, run)
            found.update((index, (kind, row)) for index, row in zip(tested, rows, strict=True))

    free, within = {}, {}
    for index, hypothesis in enumerate(hypotheses):
        if not hypothesis.own.size:
            continue
        if strata.count > 1 and (inner := strata.tested_within(hypothesis)).own.size:
            within[index] = inner
        elif strata.count in (1, design.categories_of(index)):
            # If its categories are the strata, an exchange of those would only rename them.
            free[index] = hypothesis
        else:
            centroids, between = strata.tested_between(gram, hypothesis)
            if between.own.size:
                test("strata", centroids, np.hstack(between), {index: between})
    if free:
        test("objects", gram, model, free)
    if within:
        test("within_strata", strata.within(strata.within(gram).T), basis_of(strata.within(model)), within)
    return found


def _notices_of_freedom(design: Design, tests: Sequence[TermTest], residual_df: int) -> list[Notice]:
    """Warn of terms with fewer degrees of freedom than their categories suggest, and of a saturated model."""
    messages = []
    if aliased := [test.term for test in tests if not test.df]:
        messages.append(
            f"{_names(aliased)} is constant, or determined by the terms that it is tested after, and so has "
            "no test. If it is the same for all samples of a subject, name the subjects in `strata` and not "
            "in `terms`."
        )
    expected = zip(tests, design.full_df, strict=True)
    if short := [
        f"{quoted(test.term)} has {test.df} of {full}" for test, full in expected if 0 < test.df < full
    ]:
        messages.append(
            f"{', '.join(short[:3])} degrees of freedom, because some combinations of categories do not "
            "occur, "
            "or other terms determine a part of it. Its test covers the comparisons that are left."
        )
    if not residual_df:
        messages.append("The terms fit every object, so nothing is left to test them against. Use fewer.")
    return [Notice("aliased_terms", " ".join(messages))] if messages else []


def _names(terms: Sequence[str]) -> str:
    return quoted(terms[0]) if len(terms) == 1 else f"Each of {', '.join(map(quoted, terms[:5]))}"
