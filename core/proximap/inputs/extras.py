"""Whether the data can give the parts that `include` asks for."""

import numpy as np

from proximap.constraints.fixed import free_coordinates
from proximap.errors import InputError, LimitError, quoted
from proximap.inputs import limits
from proximap.inputs.containers import Variable
from proximap.inputs.design import notices_of_strata, notices_of_totals, tested_variables
from proximap.inputs.problem import Problem
from proximap.inputs.tables import name_of
from proximap.options import REFITS, AnalysisOptions, solver_options
from proximap.pairs.listed import as_listed
from proximap.results import Notice, Resampled


def check_extras(problem: Problem) -> None:
    if not isinstance(options := problem.options, AnalysisOptions):
        return
    if "features" in options.include and problem.cloud is None:
        raise InputError("include=features needs `points` (for a file, input=points).", field="include")
    if "drift" in options.include:
        _check_drift(problem)
    if options.terms and solver_options(options).constraint in (None, "sphere"):
        raise InputError("`terms` applies only with constraint=linear or diagonal.", field="terms")
    if "variables" in options.include:
        _check_variables(problem, options)
    check_refits(problem)


def _check_drift(problem: Problem) -> None:
    if problem.skew is None:
        message = "include=drift needs `distances` as a whole square, with a value for each way round."
        raise InputError(message, field="include")
    if problem.options.derives_pairs:
        raise InputError(
            "include=drift shows the measured values, so it takes no option that drops or fills pairs, such "
            "as `neighbours` or `shortest_paths`.",
            field="include",
        )


def check_refits(problem: Problem) -> None:
    for name in getattr(problem.options, "include", ()):
        if name in REFITS:
            _check_refit(problem, name)


def resampled_part(problem: Problem) -> Resampled:
    """What `stability` draws. Latitude and longitude are no sample of features."""
    if problem.sources:
        return "sources"
    has_features = (problem.cloud or problem.table) and not problem.options.measure.takes_degrees
    return "features" if has_features else "residuals"


def _check_refit(problem: Problem, name: str) -> None:
    known = problem.size * (problem.size - 1) // 2
    if problem.pairs is not None and not problem.options.fills_pairs:
        known = problem.pairs.known

    def refuse(cause: str) -> InputError:
        return InputError(f"include={name} {cause}", field="include")

    if name == "dimension_scan" and problem.sources:  # Pairs are left out of each source by itself.
        known = max(member.known for member in problem.sources.members)
    if name == "stability" and problem.sources:
        if len(problem.sources.members) < 2:
            raise refuse("resamples the `sources`, so it needs more than one.")
        return
    if name == "stability" and resampled_part(problem) == "features":
        _check_columns(problem, "include=stability resamples")
        return
    if name == "significance":
        _check_columns(problem, "include=significance shuffles within")
    if known > limits.LISTED_PAIRS:
        raise LimitError(
            f"include={name} takes at most {limits.LISTED_PAIRS:,} known pairs (all those of 5,000 objects), "
            f"and this data has {known:,}."
        )
    if name == "dimension_scan" and problem.fixed:
        raise refuse("tries other dimensions than those of the `fixed` points. Leave one of the two out.")
    if name == "stability" and _has_filled_pairs(problem):
        # In simulation, 95% ellipses held a quarter of the true positions, or 3/4 with the gaps filled anew.
        raise refuse(
            "cannot tell how wrong the pairs are that `shortest_paths`, `missing_distance` or `edges` fill "
            "in. Send the measured distances without these, as `pairs` or with gaps."
        )
    if name == "significance" and problem.is_graph and not problem.is_derived and problem.pairs:
        lengths = as_listed(problem.pairs).values
        if (lengths == lengths[:1]).all():
            raise refuse("shuffles the lengths of `edges`, and these are all equal.")
    freedom = free_coordinates(problem.size, solver_options(problem.options).dimensions, problem.fixed)
    fewest = {"dimension_scan": problem.size + 1, "stability": freedom + 1}.get(name, 3)
    if known < fewest:
        raise refuse(f"needs pairs to spare: at least {fewest:,} here, and the data has {known:,}.")


def _check_columns(problem: Problem, use: str) -> None:
    """Refuse `points` from whose columns no replicates can be made."""
    if problem.cloud and problem.cloud.points.shape[1] < 2:
        raise InputError(f"{use} the columns of `points`, so it needs more than one.", field="include")
    if problem.cloud and problem.pairs and problem.options.derives_pairs:
        raise InputError(
            f"{use} the columns of `points` and chooses each replicate's pairs anew, so it takes no "
            "`weights` with these options, nor rows that share no column.",
            field="include",
        )


def _has_filled_pairs(problem: Problem) -> bool:
    options = problem.options
    has_gaps = problem.pairs.missing if problem.pairs else options.neighbours or options.max_distance
    return options.fills_pairs and bool(has_gaps)


def _check_variables(problem: Problem, options: AnalysisOptions) -> None:
    if not (names := [variable.name for variable in problem.variables]):
        raise InputError("include=variables needs `variables` or `groups`.", field="variables")
    if options.strata is not None and options.strata not in names:
        raise InputError(
            f"`strata` is {quoted(options.strata)}, but no variable has that name. They are "
            f"{', '.join(map(quoted, names[:10]))}{', ...' if len(names) > 10 else ''}.",
            field="strata",
        )
    _note_objects_without_values(problem)
    tested = tested_variables(problem, options.strata)
    problem.notices.extend(
        notices_of_totals(problem, tested) + notices_of_strata(problem, tested, options.strata)
    )
    if problem.cloud and problem.size > limits.MATRIX_FROM_POINTS:
        cause = f"above {limits.MATRIX_FROM_POINTS:,} points. Send their distances, or fewer points."
    elif problem.panel:
        cause = "for `preferences`, which give no dissimilarities between objects."
    elif problem.network:
        cause = "for a graph that falls apart, or has too many nodes for a matrix of its paths."
    elif problem.pairs is not None and not options.fills_pairs and (missing := problem.pairs.missing):
        cause = f"unless all pairs of a variable's objects are known. {missing:,} of the data's are missing."
    else:
        _note_centroids(problem, options, tested)
        return
    problem.notices.append(Notice("untested", f"`permanova` and `dispersion` are null {cause}"))


def _note_centroids(problem: Problem, options: AnalysisOptions, tested: list[Variable]) -> None:
    sizes = (each.is_known.sum() for each in tested if each.categories)
    if options.dispersion_centre == "median" and max(sizes, default=0) > limits.MEDIANS:
        message = (
            f"Spatial medians are found for at most {limits.MEDIANS:,} objects, so a variable with more has "
            "its `dispersion` tested about centroids. Set dispersion_centre=centroid to ask for that."
        )
        problem.notices.append(Notice("untested", message))


def _note_objects_without_values(problem: Problem) -> None:
    """Most often their labels are spelled otherwise in the metadata."""
    has_value = np.zeros(problem.size, bool)
    for variable in problem.checked.get("variables") or problem.variables:
        has_value |= variable.is_known
    if len(absent := np.flatnonzero(~has_value)):
        problem.notices.append(
            Notice(
                "without_variables",
                f"No variable has a value for {len(absent):,} of the {problem.size:,} objects, such as "
                f"{name_of(absent[0], problem.labels)}, so no test includes them. If they have rows in the "
                "metadata, spell their labels alike.",
            )
        )
