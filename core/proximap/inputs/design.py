"""Which variables are tested, as what, and on which objects."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers
from proximap.errors import quoted
from proximap.inputs.containers import Variable
from proximap.inputs.problem import Problem
from proximap.inputs.variables import categories_of
from proximap.pairs.preprocessing import are_counts
from proximap.pairs.rarefying import totals_of
from proximap.results import Notice
from proximap.statistics.grouping import Grouping
from proximap.statistics.regression import standardized

# Row sums differ with a variable if a test says so, and if they differ by enough to move distances.
SIGNIFICANT, LEAST_RATIO = 0.05, 1.25
FEW_VALUES = 8  # Groups of up to so many different numbers are categories, in a figure too.


def typed_variables(problem: Problem, strata: str | None) -> list[Variable]:
    """Return the problem's variables, each typed as numbers or categories for a model.

    A variable that gives the strata, or a few groups, is categorical. `groups` is left out if it repeats a
    variable.
    """
    given: list[Variable] = problem.checked.get("variables", [])
    groups = [group or None for group in problem.groups or ()]
    originals = [each.name for each in given if groups and categories_of(each) == groups]
    categorical = {strata, *(originals if len(set(groups) - {None}) <= FEW_VALUES else ())}
    return [
        Variable(each.name, categories=categories_of(each)) if each.name in categorical else each
        for each in (given if originals else problem.variables)
    ]


def tested_variables(problem: Problem, strata: str | None) -> list[Variable]:
    """Return the variables for the permutation tests, with no value for rows too shallow to be rarefied."""
    variables = typed_variables(problem, strata)
    is_deep = is_deep_enough(problem)
    return variables if is_deep.all() else [without_objects(each, ~is_deep) for each in variables]


def is_deep_enough(problem: Problem) -> NDArray[np.bool_]:
    """Mark the objects that take part in tests: all but the rows with too few reads to be rarefied."""
    cloud = problem.cloud or problem.table
    return ~np.isin(np.arange(problem.size), cloud.shallow_rows(cloud.points) if cloud else ())


def without_objects(variable: Variable, is_left_out: NDArray[np.bool_]) -> Variable:
    """Return a variable whose values are missing for the marked objects."""
    if variable.numbers is not None:
        return replace(variable, numbers=np.where(is_left_out, np.nan, variable.numbers))
    cells = zip(variable.categories or [], is_left_out, strict=True)
    return replace(variable, categories=[None if is_out else cell for cell, is_out in cells])


def values_of(variable: Variable) -> Floats | Grouping:
    """Return a variable's known values, as numbers or as a `Grouping` of categories."""
    if variable.numbers is not None:
        return variable.numbers[variable.is_known]
    return Grouping.of([category for category in variable.categories or [] if category is not None])


def strata_of(variables: Iterable[Variable], name: str | None, size: int) -> Integers:
    """Return each object's stratum number. An object that lacks the variable is a stratum of its own."""
    if name is None:
        return np.zeros(size, np.int64)
    variable = next(each for each in variables if each.name == name)
    strata, values = size + np.arange(size), values_of(variable)
    strata[variable.is_known] = (
        values.codes if isinstance(values, Grouping) else np.unique(values, return_inverse=True)[1]
    )
    return strata


def notices_of_strata(problem: Problem, variables: list[Variable], name: str | None) -> list[Notice]:
    """Warn of variables that are permuted within strata, although they are constant in most strata.

    One mislabelled object can cause that.
    """
    if name is None:
        return []
    strata = strata_of(problem.variables, name, problem.size)
    if not (names := [each.name for each in variables if _rarely_varies(each, strata[each.is_known])]):
        return []
    message = (
        f"Most strata hold a single value of {', '.join(map(quoted, names[:3]))}. Objects change places only "
        "within strata, so the p-values rest on the few others. If each stratum should have one value, mend "
        "those that differ, and whole strata are compared."
    )
    return [Notice("untested", message)]


def _rarely_varies(variable: Variable, strata: Integers) -> bool:
    values = values_of(variable)
    codes = values.codes if isinstance(values, Grouping) else values
    _, firsts, strata, sizes = np.unique(strata, return_index=True, return_inverse=True, return_counts=True)
    varying = len(np.unique(strata[codes != codes[firsts][strata]]))
    return bool(0 < varying < np.count_nonzero(sizes > 1) / 2)


def notices_of_totals(problem: Problem, variables: list[Variable]) -> list[Notice]:
    """Warn if counts that were not rarefied have row sums that differ with some of the variables."""
    cloud, options = problem.cloud, problem.options
    are_compared_as_counts = options.preprocess or options.measure.is_for_counts
    if not cloud or options.rarefies or not are_compared_as_counts or not are_counts(cloud.points):
        return []
    if cloud.points.max() <= 1:  # The sums of presences are richness, which is no matter of depth.
        return []
    logs = np.log(np.maximum(totals_of(cloud.points), 1))
    if not (names := [each.name for each in variables if _differs(logs[each.is_known], values_of(each))]):
        return []
    more = f" and {len(names) - 3:,} more" * (len(names) > 3)
    message = (
        f"The row sums of `points` differ with {', '.join(map(quoted, names[:3]))}{more}. If they reflect "
        "sequencing depth or sampling effort, that alone can make a test significant, even on proportions. "
        "Then put `rarefy` first in `preprocess`."
    )
    return [Notice("unequal_totals", message)]


def _differs(logs: Floats, values: Floats | Grouping) -> bool:
    """Test by an F test whether the log row sums differ among the categories, or along the numbers."""
    freedom = len(values.names) - 1 if isinstance(values, Grouping) else 1
    if not 0 < freedom < len(logs) - 1:
        return False
    logs = logs - logs.mean()
    if isinstance(values, Grouping):
        fitted = values.means(logs)
    else:
        fitted = (line := standardized(values)) * (line @ logs)
    if np.ptp(fitted) < np.log(LEAST_RATIO):
        return False
    left = max(1 - fitted @ fitted / (logs @ logs), 0)
    return bool(scipy.special.betainc((len(logs) - 1 - freedom) / 2, freedom / 2, left) < SIGNIFICANT)
