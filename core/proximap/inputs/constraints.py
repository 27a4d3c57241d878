"""Checking `constraint`, `fixed_weight` and `keep_neighbours`, and building the solver's constraint."""

from collections.abc import Iterator

import numpy as np

from proximap.constraints.base import Constraint
from proximap.constraints.box import Box, with_box
from proximap.constraints.linear import Diagonal, Linear
from proximap.constraints.pulled import Pulled
from proximap.constraints.sphere import Sphere
from proximap.errors import InputError, listed, quoted
from proximap.inputs import limits
from proximap.inputs.derived import needs_pivots
from proximap.inputs.design import typed_variables
from proximap.inputs.problem import Problem
from proximap.inputs.tables import names_of
from proximap.inputs.terms import design_of, read_terms, used_by
from proximap.options import Options

NAMES = ("constraint", "fixed_weight", "keep_neighbours")


def constraint_of(problem: Problem, options: Options) -> Constraint | None:
    """Return the constraint on the map's coordinates, in the input's units, or None if it has none."""
    if options.constraint:
        return Sphere() if options.constraint == "sphere" else _made_of_terms(problem, options)
    if problem.fixed and options.fixed_weight:
        return Pulled(problem.fixed, options.fixed_weight, Box.of(options))
    return with_box(problem.fixed, options)


def check_constraints(problem: Problem) -> None:
    """Refuse `constraint`, `fixed_weight` and `keep_neighbours` where they cannot work."""
    if not isinstance(options := problem.options, Options) or options.is_plain_fit:
        return
    for name, clashes, reason in _clashes(problem, options):
        if clashes and getattr(options, name):
            shown = f"constraint={options.constraint}" if name == "constraint" else f"`{name}`"
            raise InputError(f"{shown} {reason}.", field=name)
    if problem.cloud and options.method != "classical" and (options.constraint or options.fixed_weight):
        name = "`constraint`" if options.constraint else "`fixed_weight`"
        limits.refuse(name, limits.MATRIX_FROM_POINTS, problem.size, "points")
    if count := options.keep_neighbours:
        what = "neighbours (objects times `keep_neighbours`)"
        limits.refuse("`keep_neighbours`", limits.KEPT_NEIGHBOURS, problem.size * count, what)
    constraint_of(problem, options)


def _clashes(problem: Problem, options: Options) -> Iterator[tuple[str, object, str]]:
    """Yield an option's name, whether something rules it out, and why."""
    is_too_large = needs_pivots(problem, options)
    for name in NAMES:
        yield name, problem.sources, "does not apply to `sources`. Send their mean as `distances`"
        yield name, problem.panel, "does not apply to `preferences`, which have no distances between objects"
        yield (
            name,
            problem.network or is_too_large,
            "does not apply to a graph of several components, nor to one so large that it is mapped by "
            "pivots",
        )
    is_sphere, is_classical = options.constraint == "sphere", options.method == "classical"
    scans = "dimension_scan" in options.include
    yield (
        "fixed_weight",
        not problem.fixed,
        "needs `fixed` or `fixed_from_job`, with a position for some object",
    )
    yield "constraint", problem.fixed, "sets the map's frame itself, so it takes no `fixed` points"
    yield "constraint", options.origin is not None, "sets the map's centre itself, so it takes no `origin`"
    yield (
        "constraint",
        is_classical and options.constraint != "linear",
        "has no classical form. Use method=auto",
    )
    yield "constraint", is_sphere and options.dimensions < 2, "needs two `dimensions` for a circle, or more"
    yield "constraint", not (is_sphere or options.terms), "needs `terms`, the variables that make the axes"
    yield (
        "constraint",
        scans and options.constraint != "linear",
        "cannot vary its dimensions for `dimension_scan`",
    )
    yield "keep_neighbours", options.constraint, "cannot move objects freely under a `constraint`. Keep one"
    yield "keep_neighbours", options.loss == "robust", "trusts the shortest values, which loss=robust doubts"
    yield "keep_neighbours", scans, "does not seek the lowest stress, which `dimension_scan` compares"


def _made_of_terms(problem: Problem, options: Options) -> Linear:
    """Return the linear or diagonal constraint. A column that repeats earlier ones is left out."""
    terms = read_terms(options.terms, variables := typed_variables(problem, options.strata))
    for variable in used_by(terms, variables):
        if len(absent := np.flatnonzero(~variable.is_known)):
            raise InputError(
                f"The variable {quoted(variable.name)} gives the objects their places, but has no value for "
                f"{names_of(absent, problem.labels)}. Fill those in, or leave the objects or the term out.",
                field="terms",
            )
    design = design_of(terms, variables, np.arange(problem.size))
    for index, text in enumerate(options.terms):
        if not design.lengths[design.owners == index].any():
            raise InputError(f"The term {quoted(text)} is the same for all objects.", field="terms")
    if options.constraint == "linear":
        kept = design.span(range(len(terms)))[1]
        return Linear(
            [design.names[column] for column in kept], design.columns[:, kept], design.lengths[kept]
        )
    if not len(design.names) == len(terms) == options.dimensions:
        raise InputError(
            f"constraint=diagonal needs one term of numbers for each of the {options.dimensions} "
            f"`dimensions`, but `terms` has the columns {listed(design.names[:8])}.",
            field="terms",
        )
    return Diagonal(design.names, design.columns, design.lengths)
