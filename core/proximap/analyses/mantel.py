"""Whether the dissimilarities correlate with a second set, as vegan's `mantel`.

The p-value is one-sided, and belongs to Pearson's correlation.
"""

import numpy as np
import scipy

from proximap.analyses.solved import Noted, Solved
from proximap.analyses.tested import complete_objects, notices_of_few_orders, square_of
from proximap.arrays import Floats
from proximap.inputs.comparison import compared_points, square_between
from proximap.inputs.design import strata_of
from proximap.inputs.problem import Problem
from proximap.options import AnalysisOptions
from proximap.pairs.base import PairSet
from proximap.results import Mantel
from proximap.runtime.run import Run
from proximap.statistics.mantel import mantel_test
from proximap.statistics.permuting import Permutations, p_value

TIE = 1e-6  # The permuted correlations are summed in float32.
WITHIN_STRATA = (
    " The Mantel test permutes only within strata, so it cannot test what is constant in each. Use "
    "include=permanova for that."
)


def analyse(solved: Solved) -> Noted:
    return correlation_test(solved.problem, solved.dissimilarities, solved.options, solved.run)


def correlation_test(problem: Problem, pairs: PairSet | None, options: AnalysisOptions, run: Run) -> Noted:
    """Run the Mantel test against `compare_to` or `compare_to_variables`, permuting within `strata`."""
    names = options.compare_to_variables
    objects, notices = complete_objects(
        problem, [each for each in problem.variables if each.name in names], "mantel"
    )
    if names:
        other = _condensed(square_between(compared_points(names, problem.variables), names, objects, run))
    else:
        other = problem.checked["compare_to"]
        other = _condensed(other if len(objects) == len(other) else other[np.ix_(objects, objects)])
    own = _condensed(square_of(pairs, objects, "mantel"))
    strata = strata_of(problem.variables, options.strata, problem.size)[objects]
    permutations = Permutations(options.permutations, options.seed, strata)
    if not (found := mantel_test(own, other, permutations, run)):
        return Noted(Mantel(None, None, None, len(objects)), notices)
    pearson, spearman, permuted = found
    notices += notices_of_few_orders({"mantel": permuted}, TIE, WITHIN_STRATA if options.strata else "")
    return Noted(Mantel(pearson, spearman, p_value(permuted, TIE), len(objects)), notices)


def _condensed(square: Floats) -> Floats:
    return scipy.spatial.distance.squareform(square, checks=False)
