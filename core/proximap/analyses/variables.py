"""How each variable relates to the map, and to the dissimilarities."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from proximap.analyses.solved import Noted, Solved
from proximap.analyses.tested import notices_of_few_orders
from proximap.arrays import Floats, Integers
from proximap.errors import quoted
from proximap.inputs.containers import Variable
from proximap.inputs.design import strata_of, tested_variables, values_of
from proximap.inputs.limits import MEDIANS
from proximap.inputs.problem import Problem
from proximap.options import AnalysisOptions, solver_options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_dense
from proximap.results import Notice, VariableFit
from proximap.runtime.run import Run
from proximap.statistics.grouping import Grouping
from proximap.statistics.medians import Medians
from proximap.statistics.pairwise import MOST_CATEGORIES, pairwise_tests
from proximap.statistics.permuting import TIE, Permutations
from proximap.statistics.variables import Sample, fit_categories, fit_numbers


def analyse(solved: Solved) -> Noted:
    return fits_of(
        solved.problem, solved.dissimilarities, solved.result.coordinates, solved.options, solved.run
    )


def fits_of(
    problem: Problem, pairs: PairSet | None, coordinates: Floats, options: AnalysisOptions, run: Run
) -> Noted:
    """Fit and test each variable alone, against the map and against the dissimilarities.

    All get the same seed, so that no p depends on which other variables are sent.
    """
    dense = None if pairs is None or pairs.is_sparse else as_dense(pairs)
    strata = strata_of(problem.variables, options.strata, problem.size)
    permuted_pairs: dict[str, Floats] = {}

    @lru_cache(1)  # Most variables have the same objects.
    def medians_of(known: bytes) -> Medians | None:
        objects = np.flatnonzero(np.frombuffer(known, bool))
        is_wanted = options.dispersion_centre == "median" and len(objects) <= MEDIANS
        return Medians.of(dense, objects) if dense and is_wanted else None

    def fit(variable: Variable) -> VariableFit:
        objects, values = np.flatnonzero(is_known := variable.is_known), values_of(variable)
        permutations = _permutations(values, strata[objects], options)
        medians = partial(medians_of, is_known.tobytes())
        sample = Sample(objects, coordinates[objects], dense, permutations, medians)
        if not isinstance(values, Grouping):
            return fit_numbers(variable.name, values, sample, run)
        found = fit_categories(variable.name, values, sample, run)
        if not ("pairwise" in options.include and found.permanova and len(values.names) <= MOST_CATEGORIES):
            return found
        tests = pairwise_tests(values, sample, run)
        permuted_pairs.update((f"{each.a} against {each.b}", shares) for each, shares in tests)
        return replace(found, pairwise=[each for each, _ in tests])

    fits = run.in_turn(fit, tested_variables(problem, options.strata))
    # Such a map follows its terms and all that goes with them, even if they are noise. PERMANOVA stays fair.
    if solver_options(options).has_axes_of_terms:
        fits = [replace(each, p=None) for each in fits]
    notices = notices_of_few_orders(permuted_pairs, TIE)
    if "pairwise" in options.include and (
        many := [each for each in fits if len(each.centroids or ()) > MOST_CATEGORIES]
    ):
        message = (
            f"{quoted(many[0].name)} has over {MOST_CATEGORIES} categories, too many for `pairwise` tests."
        )
        notices.append(Notice("untested", message))
    return Noted(fits, notices)


def _permutations(values: Floats | Grouping, strata: Integers, options: AnalysisOptions) -> Permutations:
    codes = values.codes if isinstance(values, Grouping) else values
    chosen = Permutations.of(options.permutations, options.seed, strata, codes)
    if chosen.between and isinstance(values, Grouping) and len(values.names) == len(np.unique(strata)):
        # Its categories are the strata, which an exchange would only rename.
        return Permutations(options.permutations, options.seed, np.zeros_like(strata))
    return chosen
