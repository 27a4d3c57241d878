"""Estimates of the memory that mapping one set of dissimilarities takes."""

import numpy as np

from proximap.inputs.data import Data
from proximap.inputs.limits import (
    LISTED_PAIRS,
    MATRIX_FROM_POINTS,
    draws_of,
    is_pca,
    listing_feature,
    most_paths,
    shape_of,
)
from proximap.options import ModelOptions, solver_options
from proximap.pairs.base import is_sparse
from proximap.solvers.networks.pivots import pivot_count


def solve_bytes(data: Data, size: int, options: ModelOptions) -> int:
    solving = solver_options(options)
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


def derived_bytes(data: Data, size: int, options: ModelOptions) -> int:
    """Estimate the bytes of a solve whose options drop or fill in pairs.

    It holds the known pairs as a graph, and then a matrix or the paths to pivots.
    """
    if data.pairs:
        needed = 200 * len(data.pairs.distance)
    else:
        known = min(size * (size - 1) // 2, size * (options.neighbours or size), LISTED_PAIRS)
        needed = (200 if options.neighbours else 70) * known + 24 * size * shape_of(data.points)[1]
    if data.pairs and not options.fills_pairs:
        return needed + solve_bytes(data, size, options)
    if size > most_paths(data.points is not None):
        return needed + 2**28 + pivot_bytes(size, options)
    return needed + 16 * size**2 + solve_bytes(Data(weights=data.weights), size, options)


def rarefying_bytes(data: Data, options: ModelOptions) -> int:
    """Estimate the bytes that preprocess=rarefy adds.

    Each drawn cell is kept in 4 bytes. Draws after the first are also held as features, in two forms.
    """
    size, columns = shape_of(data.points)
    draws = draws_of(data, options)
    return options.rarefies * size * (300 + columns * (4 * draws + 20 * (draws - 1)))


def tree_bytes(data: Data, options: ModelOptions) -> int:
    """Estimate the bytes that UniFrac adds.

    These are the parsed tree and, for each row of a matrix, two branches per feature, held in two forms.
    """
    if data.tree is None:
        return 0
    size, columns = shape_of(data.points)
    rows = min(size, MATRIX_FROM_POINTS) * draws_of(data, options)
    return 60 * len(data.tree if isinstance(data.tree, str) else "") + 32 * rows * columns


def gap_bytes(data: Data, size: int, options: ModelOptions) -> int:
    """Estimate the bytes that gaps in `points` add.

    Filled gaps take a copy of `points`. Skipped gaps take more forms of the rows, and a square of pairs.
    """
    if data.points is None or not (options.gaps or options.skips_gaps):
        return 0
    columns = shape_of(data.points)[1]
    if not options.skips_gaps:
        return 9 * size * columns
    compared = size if options.neighbours else min(size, MATRIX_FROM_POINTS)
    copied = 9 * size * columns * bool(options.missing_values)
    return copied + 36 * compared * columns + 24 * size**2 * (size <= MATRIX_FROM_POINTS)


def neighbour_bytes(data: Data, size: int, options: ModelOptions) -> int:
    """Estimate what `keep_neighbours` holds: affinities, and among many points their features."""
    if not (count := solver_options(options).keep_neighbours):
        return 0
    is_large = data.points is not None and size > MATRIX_FROM_POINTS
    return size * (250 * count + is_large * (3000 + 16 * shape_of(data.points)[1]))


def pivot_bytes(size: int, options: ModelOptions) -> int:
    """Estimate the bytes of a graph mapped by pivots: each node's paths, and its share of the descent."""
    return size * (4 * pivot_count(size) + 700 + 400 * solver_options(options).dimensions)


def _copied_point_bytes(data: Data, options: ModelOptions) -> int:
    """Estimate the bytes of the working copies of `points`.

    Many points are read in blocks, unless they must be converted or something needs all at once.
    """
    (size, columns), points = shape_of(data.points), data.points
    is_ready = isinstance(points, np.ndarray) and points.dtype in ("f4", "f8") and points.flags.c_contiguous
    in_blocks = is_ready and not is_pca(data, options) and not getattr(options, "include", ())
    return 16 * columns * (min(size, 2 * MATRIX_FROM_POINTS) if in_blocks else size)
