"""The size limits of costly features."""

from typing import Any

import numpy as np

from proximap.errors import LimitError
from proximap.inputs.containers import Rows
from proximap.inputs.data import Data
from proximap.inputs.tables import as_flat, as_whole
from proximap.objectives.paths import ALL_PATHS
from proximap.options import ModelOptions, solver_options
from proximap.pairs.rarefying import draw_count

MATRIX_FROM_POINTS = 5000  # Above this many points no matrix is built.
LISTED_PAIRS = 5000 * 4999 // 2  # For features that hold every pair in a list.
SPECTRUM = 3000  # All eigenvalues come from one call that cannot be interrupted.
CORRECTION = 5000
MEDIANS = SPECTRUM  # Spatial medians need all eigenvectors.
KEPT_NEIGHBOURS = 10_000_000
MATRIX_OF_PATHS = 20_000  # Objects of a matrix or a pair list, above which paths go only to pivots.
THINNING = " Keep fewer with `neighbours` or `max_distance`."


def is_pca(data: Data, options: ModelOptions) -> bool:
    solving = solver_options(options)
    is_classical = solving.method == "classical" and not solving.correction
    is_euclidean = data.points is not None and options.has_principal_axes
    return is_classical and is_euclidean and draws_of(data, options) == 1


def draws_of(data: Data, options: ModelOptions) -> int:
    """Return the number of tables over which the distances between `points` are averaged."""
    return draw_count(*shape_of(data.points)) if options.rarefies else 1


def refuse(feature: str, most: int, found: int, what: str = "objects", advice: str = "") -> None:
    """Raise a `LimitError` that names `feature` if `found` exceeds `most`."""
    if found > most:
        raise LimitError(f"{feature} takes at most {most:,} {what}, and this data has {found:,}.{advice}")


def check_source_pairs(known: int) -> None:
    refuse("`sources`", LISTED_PAIRS, known, "known pairs in all (those of 100 sources and 500 objects)")


def most_paths(is_compact: bool) -> int:
    """Return the most objects that get a full matrix of shortest paths.

    `is_compact` means `edges` or `points`. Such data can have far more objects than a matrix can.
    """
    return ALL_PATHS if is_compact else MATRIX_OF_PATHS


def check_limits(data: Data, size: int, known: int, options: ModelOptions) -> None:
    solving = solver_options(options)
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
    if feature := listing_feature(data, size, known, options):
        refuse(feature, LISTED_PAIRS, known, "known pairs (all those of 5,000 objects)")
    if solving.correction:
        refuse("`correction`", CORRECTION, size)
    if "spectrum" in solving.include:
        narrow = is_pca(data, options) and shape_of(data.points)[1] <= SPECTRUM
        refuse("include=spectrum", SPECTRUM, 0 if narrow else size)


def listing_feature(data: Data, size: int, known: int, options: ModelOptions) -> str | None:
    """Name the option that needs all known pairs held in a list, or return None if none does."""
    if options.transform != "ratio":
        return f"transform={options.transform}"
    uneven = data.weights is not None or options.weighting or known < size * (size - 1) // 2
    if solver_options(options).method == "smacof" and uneven:
        return "method=smacof with weights or missing pairs"
    return None


def shape_of(points: Any) -> tuple[int, int]:
    """Return the numbers of rows and features, as far as they can be told before `points` is checked."""
    if isinstance(points, Rows):
        lengths = as_whole(points.lengths, "points.lengths")
        return len(lengths), int(lengths.max(initial=0))
    if isinstance(points, list | tuple):
        return len(points), len(as_flat(points[0], "points", 0)) if points else 0
    shape: tuple[int, ...] = (*np.shape(points), 0, 0)
    return shape[0], shape[1]
