"""From data and options to a checked problem."""

from dataclasses import replace
from typing import Any

from proximap.errors import InputError
from proximap.inputs.box import check_box
from proximap.inputs.categorical import check_categorical
from proximap.inputs.constraints import check_constraints
from proximap.inputs.containers import Pairs
from proximap.inputs.data import DATA_FIELDS, Data
from proximap.inputs.extras import check_extras
from proximap.inputs.kinds import kind_of
from proximap.inputs.problem import Problem
from proximap.inputs.spellings import check_listed_spellings, check_spellings
from proximap.inputs.unpacking import unpacked
from proximap.objectives.weighting import POWERS
from proximap.options import ModelOptions, Options
from proximap.results import Notice
from proximap.runtime.run import Run

ONLY_FOR_POINTS = ("preprocess", "standardize", "metric", "gaps")
NOT_FOR_POINTS = {
    "similarity": "; choose a `metric`",
    "triangle": ", whose rows are features",
    "ignore_diagonal": ", whose rows are features",
    "negatives": ", whose features may be negative",
}


def prepare(
    data: Data, options: ModelOptions, *, threads: int | None = None, overwrite: bool = False
) -> Problem:
    """Check the data and options, and return them as a `Problem`. This costs a pass or two over the data.

    Args:
        data: The data. A clean float64 matrix is not copied.
        options: `Options` for a problem to solve; `ModelOptions` are enough for one to score.
        threads: The most cores to use.
        overwrite: Whether a matrix that needs mending, such as symmetrizing, may be changed in place.
    """
    data, objects = unpacked(data)
    _check_reading_options(data, options)
    with Run(threads) as run:
        problem = kind_of(data).read(data, objects, options, overwrite, run)
    if data.reading:  # A triangle's size may depend on options, so the file's reader may have miscounted it.
        problem = replace(problem, reading=replace(data.reading, objects=problem.size))
        problem.notices[:0] = notices_of_skipped(data.reading.skipped_numbers)
    _check_magnitude(problem)
    if isinstance(options, Options):
        _check_method(data, problem, options)
    if checked := _read_other_fields(data, problem):
        problem = replace(problem, checked=checked)
    if not data.is_accepted:
        check_categorical(problem)
        _check_spellings(data, problem)
    kind_of(data).check(problem)
    check_box(problem)
    check_constraints(problem)
    check_extras(problem)
    return problem


def notices_of_skipped(skipped_numbers: list[str]) -> list[Notice]:
    """Return the one warning about all that a file's reader passed over."""
    return [Notice("skipped_numbers", " ".join(skipped_numbers))] if skipped_numbers else []


def _read_other_fields(data: Data, problem: Problem) -> dict[str, Any]:
    return {
        name: declared.read(given, problem)
        for name, declared in DATA_FIELDS.items()
        if declared.read and (given := getattr(data, name)) is not None
    }


def _check_reading_options(data: Data, options: ModelOptions) -> None:
    for name, reason in NOT_FOR_POINTS.items():
        if data.points is not None and getattr(options, name):
            raise InputError(f"`{name}` does not apply to `points`{reason}.", field=name)
    for name in ONLY_FOR_POINTS:
        if data.points is None and getattr(options, name) != getattr(ModelOptions, name):
            raise InputError(f"`{name}` applies only to `points` (for a file, input=points).", field=name)
    if data.points is not None and options.missing_values and not (options.gaps or options.skips_gaps):
        raise InputError(
            "`missing_values` makes gaps in `points`. Say how to read them with `gaps`.", field="gaps"
        )
    if options.edge_values and data.edges is None:
        raise InputError(
            "`edge_values` applies only to `edges` (for a file, input=edges).", field="edge_values"
        )
    if not data.sources and options.differences != ModelOptions.differences:
        raise InputError("`differences` applies only to `sources`.", field="differences")


def _check_spellings(data: Data, problem: Problem) -> None:
    """Refuse two spellings of a name in a file. Programs write JSON and arrays, and mean each spelling."""
    if data.reading is None or data.reading.format == "npz":
        return
    check_spellings(problem.groups or (), "There are the groups", "groups", problem.options)
    given = {
        "pairs": [data.pairs],
        "edges": [data.edges],
        "sources": data.sources.members if data.sources else [],
    }
    for field, members in given.items():
        if problem.labels and (lists := [member for member in members if isinstance(member, Pairs)]):
            check_listed_spellings(lists, problem.labels, field, problem.options)


def _check_method(data: Data, problem: Problem, options: Options) -> None:
    if options.method != "classical":
        return
    if data.weights is not None:
        raise InputError("method=classical takes no `weights`. Use method=auto.", field="weights")
    if options.origin is not None and options.origin >= problem.size:
        raise InputError(f"`origin` is a 0-based index, and must be below {problem.size}.", field="origin")


def _check_magnitude(problem: Problem) -> None:
    length, weight = problem.length, problem.pairs.weight if problem.pairs else 1.0
    if length < 1e-140:
        raise InputError("The distances are all below 1e-140, too small to square. Use a smaller unit.")
    power = POWERS.get(problem.options.weighting, 0)
    if not (length < 1e145 and weight * length ** (2 - power) * problem.size**2 < 1e300):
        raise InputError(
            "The distances or weights are so large that stress would overflow. Use a larger unit."
        )
