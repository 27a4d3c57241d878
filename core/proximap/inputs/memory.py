"""The memory that a solve needs, estimated before its data is checked."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from proximap.inputs.containers import Variable
from proximap.inputs.data import DATA_FIELDS, Data
from proximap.inputs.kinds import kind_of
from proximap.inputs.limits import (
    LISTED_PAIRS,
    MATRIX_FROM_POINTS,
    MEDIANS,
    draws_of,
    shape_of,
)
from proximap.inputs.matching import Objects
from proximap.inputs.unpacking import unpacked
from proximap.inputs.variables import matched_variables
from proximap.options import REFITS, SCANNED, AnalysisOptions, ModelOptions, Options, solver_options
from proximap.pairs.dense import SHARED_FROM
from proximap.runtime.run import MAX_THREADS
from proximap.statistics.permuting import permutation_bytes
from proximap.statistics.terms import MOST_COLUMNS


def memory_needed(data: Data, options: ModelOptions) -> int:
    """Estimate the peak bytes that `prepare`, `solve` and the result as JSON hold beside the data itself.

    Args:
        data: As `prepare` takes it.
        options: `Options` for a solve, or `ModelOptions` for a score.
    """
    return unpacked_bytes(*unpacked(data), options)


def unpacked_bytes(data: Data, objects: Objects, options: ModelOptions) -> int:
    """Estimate the peak bytes as `memory_needed` does, for data that is already unpacked."""
    size = kind_of(data).size(data, options)
    texts = [getattr(data, name) for name, declared in DATA_FIELDS.items() if declared.shape == "strings"]
    needed = kind_of(data).memory(data, size, options) + sum(map(text_bytes, texts))
    if isinstance(options, AnalysisOptions) and (
        options.include or options.terms or data.variables is not None
    ):
        needed += _statistics_bytes(data, objects, size, options)
    return needed


def _statistics_bytes(data: Data, objects: Objects, size: int, options: AnalysisOptions) -> int:
    axes = solver_options(options).dimensions
    variables = [] if data.variables is None else matched_variables(data.variables, objects, size)
    needed = 16 * size * (len(variables) + 4)
    if "features" in options.include and data.points is not None:
        columns = shape_of(data.points)[1]
        needed += columns * (8 * size + 1000 + 120 * axes) + min(32 * size * columns, MAX_THREADS * 2**24)
    needed += 16 * size**2 * ("drift" in options.include and data.distances is not None)
    if options.terms:  # The columns, their basis, and a copy of each.
        needed += 32 * size * min(size, MOST_COLUMNS, _most_columns(options.terms, variables, data.groups))
    if "permanova" in options.include:  # Gram matrices, two bases for each term, and the permuted columns.
        columns = min(size, MOST_COLUMNS, _most_columns(options.terms, variables, data.groups))
        needed += 40 * size**2 + 32 * size * columns * len(options.terms)
        needed += (
            MAX_THREADS * 64 * min(max(10**6, size * columns), size * columns * (options.permutations + 1))
        )
    if "mantel" in options.include:  # Both squares in several forms, and their ranks.
        needed += 96 * size**2 + permutation_bytes(size, options.permutations)
    needed += 16 * size**2 * ("pairwise" in options.include)
    if "quality" in options.include:  # The ranks of a sample of pairs, and a block of rows.
        needed += min(100 * size**2, 2**26) + 40 * size * axes
    if "variables" in options.include:
        texts = [variable.categories for variable in variables] + [data.groups]
        for categories in (list(set(column)) for column in texts if isinstance(column, list)):
            if len(categories) < size:  # Else they get no centroids.
                needed += text_bytes(list(filter(None, categories))) + len(categories) * (600 + 60 * axes**2)
        needed += permutation_bytes(size, options.permutations)
        if options.dispersion_centre == "median":  # The eigenvectors, and later a block for each thread.
            needed += (56 + 8 * MAX_THREADS * (options.strata is not None)) * min(size, MEDIANS) ** 2
        if data.points is not None and options.weighting and size <= MATRIX_FROM_POINTS:
            needed += 8 * size**2
    if isinstance(options, Options) and not set(options.include).isdisjoint(REFITS):
        needed += _refit_bytes(data, size, options)
    return needed


def _most_columns(terms: Sequence[str], variables: list[Variable], groups: Any) -> int:
    """Return a bound on the columns of a model's terms."""
    counts = {each.name: len(set(each.categories or ())) for each in variables}
    counts.setdefault("groups", len(set(groups)) if isinstance(groups, list) else MOST_COLUMNS)
    return sum(
        math.prod(counts.get(name.strip()) or 1 for name in {term, *term.split(":")}) for term in terms
    )


def _refit_bytes(data: Data, size: int, options: Options) -> int:
    """Estimate the bytes of the refits that run at once. Each has its own data and its own solve."""
    cells = 0 if data.points is None else size * shape_of(data.points)[1]
    known = len(data.pairs.distance) if data.pairs and not options.fills_pairs else size * (size - 1) // 2
    if "dimension_scan" in options.include:
        options = replace(options, dimensions=max(options.dimensions, SCANNED))
    lists = 0 if cells and size > MATRIX_FROM_POINTS else 80 * min(known, LISTED_PAIRS)
    each = kind_of(data).memory(data, size, options) + 16 * cells + lists
    covariances = (80 * size * options.dimensions**2 + 2**24) * ("stability" in options.include)
    return (refits_at_once(size, cells * draws_of(data, options)) + 1) * each + covariances


def refits_at_once(size: int, cells: int) -> int:
    """Return how many replicates are solved side by side. `cells` is the size of the table of features."""
    return MAX_THREADS if size < SHARED_FROM and cells <= 10**6 else 1


def text_bytes(names: Any) -> int:
    """Estimate the bytes that a list of names takes while it is written as JSON; 0 for anything else.

    JSON repeats every name, also where equal ones share one string, and its buffer grows by doubling.
    """
    if not isinstance(names, list) or set(map(type, names)) != {str}:
        return 0
    size = sum(map(len, names))
    if not (all(map(str.isascii, names)) and all(map(str.isprintable, names))):
        # A control character is written as six bytes. Python also keeps the UTF-8 form of other text.
        size = sum(
            2 * len(name.encode(errors="replace")) if name.isprintable() else 6 * len(name) for name in names
        )
    return 2 * size + 100 * len(names)
