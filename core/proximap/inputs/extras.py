"""Whether the data can give the parts that `include` asks for."""

from proximap.errors import InputError, quoted
from proximap.inputs import limits
from proximap.inputs.problem import Problem
from proximap.options import AnalysisOptions
from proximap.results import Notice


def check_extras(problem: Problem) -> None:
    if not isinstance(options := problem.options, AnalysisOptions):
        return
    if "features" in options.include and problem.cloud is None:
        raise InputError("include=features needs `points` (for a file, input=points).", field="include")
    if "variables" in options.include:
        _check_variables(problem, options)


def _check_variables(problem: Problem, options: AnalysisOptions) -> None:
    if not (names := [variable.name for variable in problem.variables]):
        raise InputError("include=variables needs `variables` or `groups`.", field="variables")
    if options.strata is not None and options.strata not in names:
        raise InputError(
            f"`strata` is {quoted(options.strata)}, but no variable has that name. They are "
            f"{', '.join(map(quoted, names[:10]))}{', ...' if len(names) > 10 else ''}.",
            field="strata",
        )
    if problem.cloud and problem.size > limits.MATRIX_FROM_POINTS:
        cause = f"above {limits.MATRIX_FROM_POINTS:,} points. Send their distances, or fewer points."
    elif problem.pairs is not None and (missing := problem.pairs.missing):
        cause = f"unless all pairs of a variable's objects are known. {missing:,} of the data's are missing."
    else:
        return
    problem.notices.append(Notice("untested", f"`permanova` and `dispersion` are null {cause}"))
