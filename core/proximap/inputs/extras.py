"""Whether the data can give the parts that `include` asks for."""

import numpy as np

from proximap.constraints.fixed import free_coordinates
from proximap.errors import InputError, LimitError, quoted
from proximap.inputs import limits
from proximap.inputs.comparison import compared_points
from proximap.inputs.containers import Variable
from proximap.inputs.design import FEW_VALUES, notices_of_strata, notices_of_totals, tested_variables
from proximap.inputs.problem import Problem
from proximap.inputs.tables import name_of
from proximap.inputs.terms import check_named, read_terms, used_by
from proximap.options import REFITS, TESTS, AnalysisOptions, solver_options
from proximap.pairs.listed import as_listed
from proximap.results import Notice, Resampled


def check_extras(problem: Problem) -> None:
    if not isinstance(options := problem.options, AnalysisOptions):
        return
    if "features" in options.include and problem.cloud is None:
        raise InputError("include=features needs `points` (for a file, input=points).", field="include")
    if "drift" in options.include:
        _check_drift(problem)
    _check_tests(problem, options)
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
    """Return what `stability` resamples: sources, features or residuals.

    Latitude and longitude are no sample of features, so they get residuals.
    """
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
    """Refuse `points` whose columns cannot be resampled or shuffled. `use` begins the message."""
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


def _check_tests(problem: Problem, options: AnalysisOptions) -> None:
    """Refuse permutation tests that lack what they need, and warn of what will weaken them."""
    include, has_square = options.include, "compare_to" in problem.checked
    if (
        options.terms
        and "permanova" not in include
        and solver_options(options).constraint in (None, "sphere")
    ):
        message = "`terms` applies only with include=permanova, or with constraint=linear or diagonal."
        raise InputError(message, field="terms")
    if has_square and "mantel" not in include:
        raise InputError("`compare_to` applies only with include=mantel.", field="compare_to")
    if not (wanted := [part for part in TESTS if part in include]):
        return
    if "variables" in wanted and not problem.variables:
        raise InputError("include=variables needs `variables` or `groups`.", field="variables")
    if options.strata is not None:
        check_named([options.strata], problem.variables, "strata")
    if "permanova" in wanted and not options.terms:
        raise InputError("include=permanova needs `terms`, such as `site,pH`.", field="terms")
    if "mantel" in wanted and has_square == bool(options.compare_to_variables):
        raise InputError(
            "include=mantel needs either `compare_to` or `compare_to_variables`.", field="include"
        )
    if options.compare_to_variables:
        compared_points(options.compare_to_variables, problem.variables)
    if (cause := _why_no_matrix(problem)) and wanted != ["variables"]:
        raise InputError(f"include={wanted[-1]} is not possible {cause}", field="include")
    tested = tested_variables(problem, options.strata)
    in_model = used_by(read_terms(options.terms, tested), tested) if "permanova" in wanted else []
    doubted = tested if "variables" in wanted else in_model
    if "variables" in wanted:
        _note_objects_without_values(problem)
    _note_numbers_as_categories(problem, options, doubted)
    problem.notices.extend(
        notices_of_totals(problem, doubted) + notices_of_strata(problem, doubted, options.strata)
    )
    if cause:
        problem.notices.append(Notice("untested", f"`permanova` and `dispersion` are null {cause}"))
    elif "variables" in wanted:
        _note_centroids(problem, options, tested)


def _why_no_matrix(problem: Problem) -> str | None:
    """Say why the tests will not have every dissimilarity, as the end of a sentence."""
    if problem.cloud and problem.size > limits.MATRIX_FROM_POINTS:
        return f"above {limits.MATRIX_FROM_POINTS:,} points. Send their distances, or fewer points."
    if problem.panel:
        return "for `preferences`, which give no dissimilarities between objects."
    if problem.network:
        return "for a graph that falls apart, or has too many nodes for a matrix of its paths."
    if problem.pairs is not None and not problem.options.fills_pairs and (missing := problem.pairs.missing):
        return f"unless all pairs of a variable's objects are known. {missing:,} of the data's are missing."
    return None


def _note_centroids(problem: Problem, options: AnalysisOptions, tested: list[Variable]) -> None:
    sizes = (each.is_known.sum() for each in tested if each.categories)
    if options.dispersion_centre == "median" and max(sizes, default=0) > limits.MEDIANS:
        message = (
            f"Spatial medians are found for at most {limits.MEDIANS:,} objects, so a variable with more has "
            "its `dispersion` tested about centroids. Set dispersion_centre=centroid to ask for that."
        )
        problem.notices.append(Notice("untested", message))


def _note_numbers_as_categories(problem: Problem, options: AnalysisOptions, tested: list[Variable]) -> None:
    """Warn of dates, or numbers with some text among them, that make nearly a category for each object."""
    for variable in tested:
        names = set(variable.categories or ()) - {None}
        is_meant = variable.name in (options.strata, *options.categorical)
        numerals = sum(str(name).lstrip("+-")[:1].isdigit() for name in names)
        if not is_meant and 2 * numerals > max(variable.is_known.sum(), FEW_VALUES):
            message = (
                f"{quoted(variable.name)} has {len(names):,} categories, too many to test well. If it holds "
                "dates or measurements, give them as plain numbers, with a gap for any text."
            )
            problem.notices.append(Notice("untested", message))


def _note_objects_without_values(problem: Problem) -> None:
    """Warn of objects that have no value in any variable.

    Most often their labels are spelled otherwise in the metadata.
    """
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
