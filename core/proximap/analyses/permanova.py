"""PERMANOVA of several terms in one model, as vegan's `adonis2`.

Degrees of freedom, R² and F equal `adonis2`'s. For p, the residuals of the terms that a term is tested after
are permuted (Freedman and Lane, 1983). Where those terms are strong, p can be smaller than `adonis2`'s.
"""

from collections.abc import Sequence

import numpy as np

from proximap.analyses.solved import Noted, Solved
from proximap.analyses.tested import complete_objects, notices_of_few_orders, square_of
from proximap.errors import InputError, quoted
from proximap.inputs.design import strata_of, tested_variables
from proximap.inputs.problem import Problem
from proximap.inputs.terms import design_of, read_terms, used_by
from proximap.options import AnalysisOptions
from proximap.pairs.base import PairSet
from proximap.results import ModelTest, Notice, TermTest
from proximap.runtime.run import Run
from proximap.statistics.linear_model import Model
from proximap.statistics.permuting import Permutations, p_value
from proximap.statistics.terms import Design

TIE = 1e-10  # Between two shares of a sum of squares.


def analyse(solved: Solved) -> Noted:
    return model_test(solved.problem, solved.dissimilarities, solved.options, solved.run)


def model_test(problem: Problem, pairs: PairSet | None, options: AnalysisOptions, run: Run) -> Noted:
    """Test each of `terms`, on the objects that have a value of every variable in them."""
    terms = read_terms(options.terms, variables := tested_variables(problem, options.strata))
    objects, notices = complete_objects(problem, used_by(terms, variables), "permanova")
    design, square = design_of(terms, variables, objects), square_of(pairs, objects, "permanova")
    if not square.any():
        raise InputError("include=permanova needs dissimilarities that are not all zero.", field="include")
    model = Model.of(square, design, sequential=options.term_tests == "sequential")
    permutations = Permutations(
        options.permutations,
        options.seed,
        strata_of(problem.variables, options.strata, problem.size)[objects],
    )
    has_tests = options.permutations and model.residual_df
    permuted = model.permuted(permutations, run) if has_tests else {}
    tests = []
    for index, text in enumerate(options.terms):
        how, shares = permuted.get(index, (None, np.empty(0)))
        tests.append(TermTest(text, *model.effect_of(index), p_value(shares, TIE), how))
    notices += _notices_of_freedom(design, tests, model.residual_df)
    notices += notices_of_few_orders({options.terms[at]: each for at, (_, each) in permuted.items()}, TIE)
    if has_tests and (untested := [test.term for test in tests if test.df and test.p is None]):
        message = (
            f"{_names(untested)} has no p: with the other terms, it leaves nothing of the variation within "
            "or between `strata` to compare it with. Leave out a term, or add strata."
        )
        notices.append(Notice("untested", message))
    return Noted(ModelTest(tests, model.residual_df, len(objects)), notices)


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
