"""How each variable relates to the map, and to the dissimilarities."""

from dataclasses import replace

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.inputs.containers import Variable
from proximap.inputs.problem import Problem
from proximap.options import AnalysisOptions
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_dense
from proximap.results import VariableFit
from proximap.runtime.run import Run
from proximap.statistics.grouping import Grouping
from proximap.statistics.permuting import Permutations
from proximap.statistics.variables import Sample, fit_categories, fit_numbers


def analyse(solved: Solved) -> list[VariableFit]:
    return fits_of(
        solved.problem, solved.dissimilarities, solved.result.coordinates, solved.options, solved.run
    )


def fits_of(
    problem: Problem, pairs: PairSet | None, coordinates: Floats, options: AnalysisOptions, run: Run
) -> list[VariableFit]:
    """Each variable has the same seed, so that its p-values do not depend on which others are sent."""
    variables, dense = problem.variables, None if pairs is None or pairs.is_sparse else as_dense(pairs)
    strata = np.zeros(problem.size, np.int64)
    if options.strata is not None:
        strata = _strata_of(next(each for each in variables if each.name == options.strata))

    def fit(variable: Variable) -> VariableFit:
        objects, values = _known(variable)
        permutations = Permutations(options.permutations, options.seed, strata[objects])
        sample = Sample(objects, coordinates[objects], dense, permutations)
        if isinstance(values, Grouping):
            return fit_categories(variable.name, values, sample, run)
        return fit_numbers(variable.name, values, sample, run)

    # `groups` often repeats a variable, and then needs no permutations of its own.
    keys = [
        variable.name if variable.categories is None else tuple(variable.categories) for variable in variables
    ]
    distinct = dict(zip(keys, variables, strict=True))
    fits = dict(zip(distinct, run.in_turn(fit, list(distinct.values())), strict=True))
    return [replace(fits[key], name=variable.name) for key, variable in zip(keys, variables, strict=True)]


def _known(variable: Variable) -> tuple[Integers, Floats | Grouping]:
    """The objects that have a value, and those values."""
    objects = np.flatnonzero(variable.is_known)
    if variable.numbers is not None:
        return objects, variable.numbers[objects]
    return objects, Grouping.of([category for category in variable.categories or [] if category is not None])


def _strata_of(variable: Variable) -> Integers:
    """An object that lacks the variable is in a stratum of its own, and so is never moved."""
    objects, values = _known(variable)
    size = len(variable.is_known)
    strata = size + np.arange(size)
    strata[objects] = (
        values.codes if isinstance(values, Grouping) else np.unique(values, return_inverse=True)[1]
    )
    return strata
