"""How each variable relates to the map, and to the dissimilarities."""

from functools import lru_cache, partial

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.inputs.containers import Variable
from proximap.inputs.design import strata_of, tested_variables, values_of
from proximap.inputs.limits import MEDIANS
from proximap.inputs.problem import Problem
from proximap.options import AnalysisOptions
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_dense
from proximap.results import VariableFit
from proximap.runtime.run import Run
from proximap.statistics.grouping import Grouping
from proximap.statistics.medians import Medians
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
    dense = None if pairs is None or pairs.is_sparse else as_dense(pairs)
    strata = strata_of(problem, options.strata)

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
        if isinstance(values, Grouping):
            return fit_categories(variable.name, values, sample, run)
        return fit_numbers(variable.name, values, sample, run)

    return run.in_turn(fit, tested_variables(problem, options.strata))


def _permutations(values: Floats | Grouping, strata: Integers, options: AnalysisOptions) -> Permutations:
    codes = values.codes if isinstance(values, Grouping) else values
    chosen = Permutations.of(options.permutations, options.seed, strata, codes)
    if chosen.between and isinstance(values, Grouping) and len(values.names) == len(np.unique(strata)):
        # Its categories are the strata, which an exchange would only rename.
        return Permutations(options.permutations, options.seed, np.zeros_like(strata))
    return chosen
