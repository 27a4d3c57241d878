"""The option `categorical`: which features hold categories, and whether each of its names is known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from proximap.errors import InputError, quoted
from proximap.inputs.matching import Objects
from proximap.inputs.problem import Problem
from proximap.metrics import METRICS
from proximap.options import ReadingOptions

Chosen = TypeVar("Chosen", bound=ReadingOptions)
REMEDY = " or ".join(f"metric={name}" for name in sorted(METRICS) if METRICS[name].takes_categories)


def feature_names(objects: Objects, width: int) -> list[str]:
    """Return the features' names, or else their numbers from 1."""
    return objects.features if isinstance(objects.features, list) else list(map(str, range(1, width + 1)))


def with_categories(options: Chosen, objects: Objects, width: int) -> tuple[Chosen, tuple[int, ...]]:
    """Add a DataFrame's categorical columns to the option `categorical`.

    Return the new options, and the indices of all categorical columns.
    """
    if not (options.categorical or objects.levels):
        return options, ()
    names = feature_names(objects, width)
    levels = dict(zip(names, objects.levels or (), strict=False))
    typed = [name for name, level in levels.items() if level != "number"]
    if typed and not options.measure.takes_categories:
        raise InputError(
            f"The column {quoted(typed[0])} of `points` does not hold numbers. If it holds labels, make it "
            f"the index; if categories, use {REMEDY}.",
            field="points",
        )
    chosen = dict.fromkeys([*options.categorical, *(name for name in typed if levels[name] == "category")])
    columns = tuple(column for column, name in enumerate(names) if name in chosen)
    if columns:
        _check_options(names[columns[0]], options)
    return replace(options, categorical=tuple(chosen)), columns


def _check_options(feature: str, options: ReadingOptions) -> None:
    start = f"The feature {quoted(feature)} holds categories, which"
    if not options.measure.takes_categories:
        raise InputError(f"{start} metric={options.metric} cannot compare. Use {REMEDY}.", field="metric")
    if name := "preprocess" if options.count_steps else "standardize" * options.standardize:
        raise InputError(f"{start} `{name}` would take for amounts. Leave `{name}` out.", field=name)


def categorical_features(categorical: Sequence[str], objects: Objects, width: int) -> tuple[str, ...]:
    """Return the names in `categorical` that are features of a table, and so change its distances."""
    names = set(feature_names(objects, width)) if categorical else ()
    return tuple(name for name in categorical if name in names)


def check_categorical(problem: Problem) -> None:
    """Refuse a name in `categorical` that is neither a feature nor a variable."""
    if not (names := problem.options.categorical):
        return
    cloud = problem.cloud or problem.table
    known = {variable.name for variable in problem.variables}
    known.update(categorical_features(names, problem.objects, cloud.points.shape[1] if cloud else 0))
    if unknown := [name for name in names if name not in known]:
        is_unnamed = cloud is not None and problem.features is None
        raise InputError(
            f"`categorical` names {quoted(unknown[0])}, which is neither a feature nor a variable. "
            + ("Features without names go by their number, from 1." if is_unnamed else "Check its spelling."),
            field="categorical",
        )
