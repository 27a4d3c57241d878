"""The memory that a solve needs, estimated before its data is checked."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.inputs.data import DATA_FIELDS, Data
from proximap.inputs.edges import options_for_edges
from proximap.inputs.limits import (
    LISTED_PAIRS,
    MATRIX_FROM_POINTS,
    is_pca,
    listing_feature,
    most_paths,
    shape_of,
    size_of,
)
from proximap.inputs.matching import Objects
from proximap.inputs.unpacking import unpacked
from proximap.inputs.variables import matched_variables
from proximap.options import REFITS, SCANNED, AnalysisOptions, ModelOptions, Options
from proximap.pairs.base import is_sparse
from proximap.pairs.dense import SHARED_FROM
from proximap.runtime.run import MAX_THREADS
from proximap.solvers.networks.pivots import pivot_count
from proximap.statistics.permuting import permutation_bytes


def memory_needed(data: Data, options: ModelOptions) -> int:
    """Roughly the most bytes that `prepare`, `solve` and the result as JSON hold beside the data's own.

    Args:
        data: As `prepare` takes it.
        options: `Options` for a solve, or `ModelOptions` for a score.
    """
    data, objects = unpacked(data)
    texts = [getattr(data, name) for name, declared in DATA_FIELDS.items() if declared.shape == "strings"]
    needed = _map_bytes(data, size_of(data, options), options) + sum(map(text_bytes, texts))
    if isinstance(options, AnalysisOptions) and (options.include or data.variables is not None):
        needed += _statistics_bytes(data, objects, options)
    return needed


def _map_bytes(data: Data, size: int, options: ModelOptions) -> int:
    if data.preferences is not None:
        return _preference_bytes(data, size, options)
    if data.sources:
        return _sources_bytes(data, size, options)
    return (_derived_bytes if data.edges or options.derives_pairs else _solve_bytes)(data, size, options)


def _statistics_bytes(data: Data, objects: Objects, options: AnalysisOptions) -> int:
    size, axes = size_of(data, options), getattr(options, "dimensions", 2)
    variables = [] if data.variables is None else matched_variables(data.variables, objects, size)
    needed = 16 * size * (len(variables) + 4)
    if "features" in options.include and data.points is not None:
        columns = shape_of(data.points)[1]
        needed += columns * (8 * size + 1000 + 120 * axes) + min(32 * size * columns, MAX_THREADS * 2**24)
    if "variables" in options.include:
        texts = [variable.categories for variable in variables] + [data.groups]
        for categories in (list(set(column)) for column in texts if isinstance(column, list)):
            if len(categories) < size:  # Else they get no centroids.
                needed += text_bytes(list(filter(None, categories))) + len(categories) * (600 + 60 * axes**2)
        needed += permutation_bytes(size, options.permutations)
        if data.points is not None and options.weighting and size <= MATRIX_FROM_POINTS:
            needed += 8 * size**2
    if isinstance(options, Options) and not set(options.include).isdisjoint(REFITS):
        needed += _refit_bytes(data, size, options)
    return needed


def _refit_bytes(data: Data, size: int, options: Options) -> int:
    """Each refit has its own data and its own solve."""
    cells = 0 if data.points is None else size * shape_of(data.points)[1]
    known = len(data.pairs.distance) if data.pairs and not options.fills_pairs else size * (size - 1) // 2
    if "dimension_scan" in options.include:
        options = replace(options, dimensions=max(options.dimensions, SCANNED))
    lists = 0 if cells and size > MATRIX_FROM_POINTS else 80 * min(known, LISTED_PAIRS)
    each = _map_bytes(data, size, options) + 16 * cells + lists
    covariances = (80 * size * options.dimensions**2 + 2**24) * ("stability" in options.include)
    return (refits_at_once(size, cells) + 1) * each + covariances


def refits_at_once(size: int, cells: int) -> int:
    """The most replicates that are solved side by side. `cells` is the size of a table of features."""
    return MAX_THREADS if size < SHARED_FROM and cells <= 10**6 else 1


def text_bytes(names: Any) -> int:
    """JSON repeats every name, also where equal ones share one string, and its buffer grows by doubling."""
    if not isinstance(names, list) or set(map(type, names)) != {str}:
        return 0
    size = sum(map(len, names))
    if not (all(map(str.isascii, names)) and all(map(str.isprintable, names))):
        # A control character is written as six bytes. Python also keeps the UTF-8 form of other text.
        size = sum(
            2 * len(name.encode(errors="replace")) if name.isprintable() else 6 * len(name) for name in names
        )
    return 2 * size + 100 * len(names)


def _derived_bytes(data: Data, size: int, options: ModelOptions) -> int:
    """Where options derive the pairs: the known ones as a graph, and then a matrix or the paths to pivots."""
    dimensions, listed = getattr(options, "dimensions", 2), data.pairs or data.edges
    known = len(listed.distance) if listed else size * (size - 1) // 2
    known = known if listed else min(known, size * (options.neighbours or size), LISTED_PAIRS)
    needed = (200 if listed or options.neighbours else 70) * known + 24 * size * shape_of(data.points)[1]
    if listed and not (data.edges or options.fills_pairs):
        return needed + _solve_bytes(data, size, options)
    most = most_paths(data.edges is not None or data.points is not None)
    if size > most:
        needed += 2**28 + size * (4 * pivot_count(size) + 700 + 400 * dimensions)
        if not data.edges:  # Only those can have small components too.
            return needed
    square = min(size, most)
    implied = options_for_edges(options) if data.edges else options
    return needed + 16 * square**2 + _solve_bytes(Data(weights=data.weights), square, implied)


def source_pairs(data: Data, size: int, options: ModelOptions) -> int:
    """The most pairs that all `sources` hold, for data that is unpacked."""
    whole = len(data.sources.members) * size * (size - 1) // 2
    return min(
        whole if options.missing_distance is not None else data.sources.most_pairs, whole, LISTED_PAIRS
    )


def _sources_bytes(data: Data, size: int, options: ModelOptions) -> int:
    """Their lists, the pooled pairs and their search, and the weights in each descent and as JSON."""
    count, known = len(data.sources.members), source_pairs(data, size, options)
    pooled, dimensions = min(known, size * (size - 1) // 2), getattr(options, "dimensions", 2)
    matrices = 0 if is_sparse(size, pooled) else 48 * size**2
    per_source = 20_000 + 40 * size + 100 * dimensions**2
    parameters = size + count * (dimensions if options.differences == "idioscal" else 1)
    per_pair = 100 if options.transform == "ratio" else 200
    return per_pair * known + 200 * pooled + matrices + count * per_source + 2000 * parameters * dimensions


def _preference_bytes(data: Data, size: int, options: ModelOptions) -> int:
    """Each value is listed, and a few raters get a matrix with the objects."""
    raters = shape_of(data.preferences)[0]
    square = 0 if is_sparse(size + raters, size * raters) else 24 * (size + raters) ** 2
    return 2**25 + 250 * raters * size + 600 * (raters + size) * getattr(options, "dimensions", 2) + square


def _solve_bytes(data: Data, size: int, options: ModelOptions) -> int:
    solving = options if isinstance(options, Options) else Options()
    known = size * (size - 1) // 2 if data.pairs is None else len(data.pairs.distance)
    matrices = 1.5 if data.weights is None and not options.weighting else 3
    if solving.method == "classical":
        matrices = 4 if "spectrum" in solving.include else 1
    needed = 512 * size * solving.dimensions + 4096 * min(size, 20_000)
    if data.points is not None:
        needed = min(needed, 2**27 + 64 * size * solving.dimensions) + _copied_point_bytes(data, options)
        if size > MATRIX_FROM_POINTS:
            return needed + 2**27 + 8 * min(size, shape_of(data.points)[1]) ** 2
    if data.pairs is not None or listing_feature(data, size, known, options):
        needed += 200 * min(known, max(LISTED_PAIRS, 0 if data.pairs is None else known))
    return needed + (0 if is_sparse(size, known) else int(matrices * 8 * size * size))


def _copied_point_bytes(data: Data, options: ModelOptions) -> int:
    """Many points are read in blocks, unless they must be converted or something needs all at once."""
    (size, columns), points = shape_of(data.points), data.points
    is_ready = isinstance(points, np.ndarray) and points.dtype in ("f4", "f8") and points.flags.c_contiguous
    in_blocks = is_ready and not is_pca(data, options) and not getattr(options, "include", ())
    return 16 * columns * (min(size, 2 * MATRIX_FROM_POINTS) if in_blocks else size)
