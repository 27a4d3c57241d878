"""The size limits of costly features, and the memory that a solve needs."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.errors import LimitError
from proximap.inputs.arrangements import read_rows
from proximap.inputs.containers import Rows, objects_of
from proximap.inputs.data import DATA_FIELDS, Data
from proximap.inputs.edges import options_for_edges
from proximap.inputs.matching import Objects
from proximap.inputs.pair_forms import CheckedPairs
from proximap.inputs.tables import as_flat, as_whole
from proximap.inputs.unpacking import unpacked
from proximap.inputs.variables import matched_variables
from proximap.objectives.paths import ALL_PATHS
from proximap.options import REFITS, SCANNED, AnalysisOptions, ModelOptions, Options, ReadingOptions
from proximap.pairs.base import is_sparse
from proximap.pairs.dense import SHARED_FROM
from proximap.runtime.run import MAX_THREADS
from proximap.solvers.networks.pivots import pivot_count
from proximap.statistics.permuting import permutation_bytes

MATRIX_FROM_POINTS = 5000  # Above this many points no matrix is built.
LISTED_PAIRS = 5000 * 4999 // 2  # For features that hold every pair in a list.
SPECTRUM = 3000  # All eigenvalues come from one call that cannot be interrupted.
CORRECTION = 5000
MATRIX_OF_PATHS = 20_000  # Objects of a matrix or a pair list, above which paths go only to pivots.
THINNING = " Keep fewer with `neighbours` or `max_distance`."


def is_pca(data: Data, options: ModelOptions) -> bool:
    return (
        data.points is not None
        and isinstance(options, Options)
        and (options.method, options.metric, options.correction) == ("classical", "euclidean", None)
    )


def count_objects(data: Data, options: ReadingOptions) -> int:
    """The number of objects, at little cost and before most checks.

    Args:
        data: As `prepare` takes it.
        options: They settle whether a triangle has its diagonal.
    """
    return size_of(unpacked(data)[0], options)


def size_of(data: Data, options: ReadingOptions) -> int:
    """`count_objects`, for data that is already unpacked."""
    if data.sources:
        first = data.sources.members[0]
        return (
            first.size
            if isinstance(first, CheckedPairs)
            else size_of(Data(first, labels=data.labels), options)
        )
    if data.distances is not None:
        return read_rows(data.distances, None if data.labels is None else len(data.labels), options)[1].size
    if data.condensed is not None:
        return objects_of(len(as_flat(data.condensed, "condensed")))
    if isinstance(listed := data.pairs or data.edges, CheckedPairs):
        return listed.size
    return _shape_of(data.points)[0] if data.preferences is None else _shape_of(data.preferences)[1]


def count_raters(data: Data) -> int:
    return 0 if data.preferences is None else _shape_of(unpacked(data)[0].preferences)[0]


def refuse(feature: str, most: int, found: int, what: str = "objects", advice: str = "") -> None:
    if found > most:
        raise LimitError(f"{feature} takes at most {most:,} {what}, and this data has {found:,}.{advice}")


def check_source_pairs(known: int) -> None:
    refuse("`sources`", LISTED_PAIRS, known, "known pairs in all (those of 100 sources and 500 objects)")


def most_paths(is_compact: bool) -> int:
    """The most objects that get a matrix of paths. Compact data, `edges` or `points`, can be far larger."""
    return ALL_PATHS if is_compact else MATRIX_OF_PATHS


def check_limits(data: Data, size: int, known: int, options: ModelOptions) -> None:
    solving = options if isinstance(options, Options) else Options()
    if data.points is not None and not is_pca(data, options):
        advice = " Only `auto`, unweighted, and `classical` on Euclidean points need no matrix of distances."
        if solving.method != "auto":
            refuse(f"method={solving.method} with these options", MATRIX_FROM_POINTS, size, "points", advice)
        if solving.loss == "robust":
            refuse("loss=robust", MATRIX_FROM_POINTS, size, "points", advice)
        if data.weights is not None:
            refuse("`weights`", MATRIX_FROM_POINTS, size, "points", advice)
        if options.weighting:
            refuse("`weighting`", MATRIX_FROM_POINTS, size, "points", advice)
    if feature := _listing_feature(data, size, known, options):
        refuse(feature, LISTED_PAIRS, known, "known pairs (all those of 5,000 objects)")
    if solving.correction:
        refuse("`correction`", CORRECTION, size)
    if "spectrum" in solving.include:
        narrow = is_pca(data, options) and _shape_of(data.points)[1] <= SPECTRUM
        refuse("include=spectrum", SPECTRUM, 0 if narrow else size)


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
    return (_derived_bytes if data.edges or (options.derives_pairs and not data.sources) else _solve_bytes)(
        data, size, options
    )


def _statistics_bytes(data: Data, objects: Objects, options: AnalysisOptions) -> int:
    size, axes = size_of(data, options), getattr(options, "dimensions", 2)
    variables = [] if data.variables is None else matched_variables(data.variables, objects, size)
    needed = 16 * size * (len(variables) + 4)
    if "features" in options.include and data.points is not None:
        columns = _shape_of(data.points)[1]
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
    cells = 0 if data.points is None else size * _shape_of(data.points)[1]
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
    needed = (200 if listed or options.neighbours else 70) * known + 24 * size * _shape_of(data.points)[1]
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


def _sources_bytes(data: Data, size: int, options: Options) -> int:
    """Their lists, the pooled pairs and their search, and the weights in each descent and as JSON."""
    count, known = len(data.sources.members), source_pairs(data, size, options)
    pooled = min(known, size * (size - 1) // 2)
    matrices = 0 if is_sparse(size, pooled) else 48 * size**2
    per_source = 20_000 + 40 * size + 100 * options.dimensions**2
    parameters = size + count * (options.dimensions if options.differences == "idioscal" else 1)
    per_pair = 100 if options.transform == "ratio" else 200
    return (
        per_pair * known
        + 200 * pooled
        + matrices
        + count * per_source
        + 2000 * parameters * options.dimensions
    )


def _preference_bytes(data: Data, size: int, options: ModelOptions) -> int:
    """Each value is listed, and a few raters get a matrix with the objects."""
    raters = _shape_of(data.preferences)[0]
    square = 0 if is_sparse(size + raters, size * raters) else 24 * (size + raters) ** 2
    return 2**25 + 250 * raters * size + 600 * (raters + size) * getattr(options, "dimensions", 2) + square


def _solve_bytes(data: Data, size: int, options: ModelOptions) -> int:
    solving = options if isinstance(options, Options) else Options()
    if data.sources:
        return _sources_bytes(data, size, Options(**vars(options)) if solving is not options else solving)
    known = size * (size - 1) // 2 if data.pairs is None else len(data.pairs.distance)
    matrices = 1.5 if data.weights is None and not options.weighting else 3
    if solving.method == "classical":
        matrices = 4 if "spectrum" in solving.include else 1
    needed = 512 * size * solving.dimensions + 4096 * min(size, 20_000)
    if data.points is not None:
        needed = min(needed, 2**27 + 64 * size * solving.dimensions) + _copied_point_bytes(data, options)
        if size > MATRIX_FROM_POINTS:
            return needed + 2**27 + 8 * min(size, _shape_of(data.points)[1]) ** 2
    if data.pairs is not None or _listing_feature(data, size, known, options):
        needed += 200 * min(known, max(LISTED_PAIRS, 0 if data.pairs is None else known))
    return needed + (0 if is_sparse(size, known) else int(matrices * 8 * size * size))


def _copied_point_bytes(data: Data, options: ModelOptions) -> int:
    """Many points are read in blocks, unless they must be converted or something needs all at once."""
    (size, columns), points = _shape_of(data.points), data.points
    is_ready = isinstance(points, np.ndarray) and points.dtype in ("f4", "f8") and points.flags.c_contiguous
    in_blocks = is_ready and not is_pca(data, options) and not getattr(options, "include", ())
    return 16 * columns * (min(size, 2 * MATRIX_FROM_POINTS) if in_blocks else size)


def _listing_feature(data: Data, size: int, known: int, options: ModelOptions) -> str | None:
    if options.transform != "ratio":
        return f"transform={options.transform}"
    uneven = data.weights is not None or options.weighting or known < size * (size - 1) // 2
    if isinstance(options, Options) and options.method == "smacof" and uneven:
        return "method=smacof with weights or missing pairs"
    return None


def _shape_of(points: Any) -> tuple[int, int]:
    """Rows and features, as far as they can be told before `points` is checked."""
    if isinstance(points, Rows):
        lengths = as_whole(points.lengths, "points.lengths")
        return len(lengths), int(lengths.max(initial=0))
    if isinstance(points, list | tuple):
        return len(points), len(as_flat(points[0], "points", 0)) if points else 0
    shape: tuple[int, ...] = (*np.shape(points), 0, 0)
    return shape[0], shape[1]
