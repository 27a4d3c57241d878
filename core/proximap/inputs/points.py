"""Checking rows of features.

Under gaps=skip, two rows that share too few columns are a missing pair. Where a pair cannot be left out, as
among points too many for a matrix, it gets the table's mean distance.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers, Reals
from proximap.errors import InputError, LimitError
from proximap.inputs.categorical import with_categories
from proximap.inputs.categories import FIRST_CODE, are_codes
from proximap.inputs.column_scales import read_column_scales
from proximap.inputs.data import Data
from proximap.inputs.features import check_features
from proximap.inputs.geography import check_degrees, latitude_column
from proximap.inputs.matching import Objects
from proximap.inputs.phylogeny import read_branches
from proximap.inputs.tables import checked_numbers, name_of, names_of, read_numbers, refuse_cell
from proximap.inputs.values import recoded
from proximap.options import BY_TOTAL, ReadingOptions
from proximap.pairs.cloud import Cloud
from proximap.pairs.gapped import unshared_pairs
from proximap.pairs.preprocessing import are_counts
from proximap.pairs.rarefying import MOST_READS, totals_of
from proximap.results import Notice
from proximap.runtime.run import Run, blocks

SQUARE_SAMPLE = 64  # Rows that are compared with their columns.
SQUARE = (
    "The features are a symmetric square with a zero diagonal, as a distance matrix is. Comparing its rows "
    "gives another map than its own distances do. If they are distances, send them as `distances` "
    "(for a file, input=distances)."
)
GAP = (
    "is missing. Set gaps=zero if that means none, or gaps=skip to compare two rows on the columns that both "
    "have."
)
GAP_SAMPLE = 2000  # The rows of a large table among which pairs without a shared column are looked for.


def read_cloud(data: Data, objects: Objects, options: ReadingOptions, run: Run) -> tuple[Cloud, list[Notice]]:
    """Check the `points` of unpacked data, and return them with any warning about their `tree`."""
    points = read_gaps(_read_table(data.points, objects.labels), objects.labels, options)
    check_features(objects.features, points.shape[1])
    options, categorical = with_categories(options, objects, points.shape[1])
    if options.skips_gaps:
        _refuse_rows_of_gaps(points, objects.labels, options)
    check_counts(points, objects.labels, options)
    if options.rarefies:
        _check_depth(points, options.depth or 1)
    scales = read_column_scales(data.column_scales, points.shape[1], options)
    branches, notices = read_branches(data.tree, points, objects.features, options)
    cloud = Cloud.of(points, options, latitude_column(objects.features), run, scales, categorical, branches)
    check_points(cloud, points, objects.labels)
    return cloud, notices


def _read_table(given: Any, labels: Sequence[str] | None) -> Reals:
    """Return `points` as a checked array of floats, with NaN for gaps.

    An array of float32 stays float32: embeddings come so, and may fill most of the memory.
    """
    is_table = isinstance(given, np.ndarray) and given.ndim == 2 and not np.ma.isMaskedArray(given)
    if is_table and given.dtype in (np.float16, np.float32):
        return checked_numbers(np.require(given, np.float32, ["C", "A", "E"]), "points", labels, gaps=True)
    return read_numbers(given, "points", labels, gaps=True)


def read_gaps(points: Reals, labels: Sequence[str] | None, options: ReadingOptions) -> Reals:
    """Apply `missing_values` and `gaps` to a copy, and refuse a gap that the options do not allow."""
    points = recoded(points, options)
    if options.skips_gaps or not np.isnan(points.min()):
        return points
    if options.gaps != "zero":
        can_skip = options.measure.gapped and not options.step_over_cells
        fault = GAP if can_skip else "is missing. Leave out its row, or set gaps=zero if that means none."
        refuse_cell(points, np.isnan, "points", fault, labels)
    return np.where(np.isnan(points), 0, points)


def _rows_of_gaps(points: Reals, options: ReadingOptions) -> Integers:
    """Return the rows that have too few values to be compared with any other."""
    counts = [(~np.isnan(points[slice(*rows)])).sum(axis=1) for rows in blocks(*points.shape)]
    return np.flatnonzero(np.concatenate(counts) < options.measure.fewest_shared)


def _refuse_rows_of_gaps(points: Reals, labels: Sequence[str] | None, options: ReadingOptions) -> None:
    if len(rows := _rows_of_gaps(points, options)):
        raise InputError(
            f"`points` has too few values for {names_of(rows, labels)} to have a {options.metric} distance "
            "to any other row. Leave out such rows.",
            field="points",
            cell=(int(rows[0]), 0),
        )


def known_pairs(cloud: Cloud) -> Floats | None:
    """Return a square of zeros, with NaN for each pair that shares too few columns. None if none does."""
    if not cloud.options.skips_gaps:
        return None
    marks = unshared_pairs(cloud.points, cloud.options.measure.fewest_shared)
    return None if marks is None else np.where(marks, np.nan, 0.0)


def notices_of_unshared_pairs(cloud: Cloud) -> list[Notice]:
    """Warn if, in a sample of a table too large for a matrix, some pairs share too few columns."""
    if not cloud.options.skips_gaps:
        return []
    sample = cloud.points[:: -(-cloud.size // GAP_SAMPLE)]
    if (marks := unshared_pairs(sample, cloud.options.measure.fewest_shared)) is None:
        return []
    message = (
        f"About {100 * marks.mean():.2g}% of the pairs of rows share too few columns to have a distance, and "
        "were given the mean distance. Leave out the rows with the most gaps."
    )
    return [Notice("missing_pairs", message)]


def check_counts(points: Reals, labels: Sequence[str] | None, options: ReadingOptions) -> None:
    """Refuse a row that `preprocess` or UniFrac cannot take."""
    if not (options.count_steps or options.measure.needs_tree):
        return
    if _has_negatives(points):
        option = f"preprocess={options.preprocess[0]}" if options.count_steps else f"metric={options.metric}"
        fault = f"is negative, but {option} is for counts and other amounts."
        refuse_cell(points, lambda block: block < 0, "points", fault, labels)
    if options.rarefies:
        _check_reads(points, labels)
    dividing = [step for step in options.preprocess if step in BY_TOTAL]
    if dividing and len(empty := empty_rows(points)):
        raise InputError(
            f"All of `points` is zero for {names_of(empty, labels)}, and preprocess={dividing[0]} divides "
            "each row by its sum. Leave out empty rows.",
            field="points",
            cell=(int(empty[0]), 0),
        )


def _has_negatives(points: Reals) -> bool:
    lowest = points.min()
    return bool((np.fmin.reduce(points, axis=None) if np.isnan(lowest) else lowest) < 0)


def _check_reads(points: Reals, labels: Sequence[str] | None) -> None:
    if not are_counts(points):
        fault = "is no whole number, but preprocess=rarefy draws reads. For proportions, use `relative`."
        refuse_cell(points, lambda block: block != np.rint(block), "points", fault, labels)
    if len(deep := np.flatnonzero(totals_of(points) > MOST_READS)):
        raise LimitError(
            f"preprocess=rarefy, the default for counts from BIOM, QIIME 2 and mothur, takes at most "
            f"{MOST_READS:,} reads in a row, and there are more for {names_of(deep, labels)}. Set "
            "preprocess=relative, or preprocess=none.",
            field="preprocess",
        )


def _check_depth(points: Reals, depth: int) -> None:
    if (deepest := totals_of(points).max()) < depth:
        raise InputError(
            f"No row of `points` reaches a `depth` of {depth:,}: the largest sum is {deepest:,.0f}. Lower "
            "it, or set preprocess=none.",
            field="depth",
        )


def check_points(cloud: Cloud, points: Reals, labels: Sequence[str] | None) -> None:
    """Refuse a row whose distance to another is not defined under the cloud's metric."""
    metric = cloud.options.measure
    if metric.divides_by_sum and _has_negatives(points):
        _refuse_opposite_rows(points, cloud.options.metric)
    if metric.takes_degrees:
        check_degrees(points, cloud.latitude, labels)
    if metric.is_angle:
        _refuse_rows_without_direction(cloud, points, labels)
    if cloud.ranges is not None and points is not cloud.points:
        _refuse_text_among_numbers(cloud, points, labels)


def _refuse_text_among_numbers(cloud: Cloud, points: Reals, labels: Sequence[str] | None) -> None:
    """Refuse new points that have text in a column where the mapped points have numbers."""
    assert cloud.lows is not None
    assert cloud.ranges is not None
    highs = cloud.lows + np.where(np.isinf(cloud.ranges), 0, cloud.ranges)
    fault = "is text, but the mapped objects have numbers in that feature. Give a number, or leave it empty."
    refuse_cell(points, lambda block: are_codes(block) & (highs < FIRST_CODE / 2), "points", fault, labels)


def _refuse_opposite_rows(points: Reals, metric: str) -> None:
    seen = {(row + 0.0).tobytes(): index for index, row in enumerate(points) if row.any()}
    for index in seen.values():
        if (opposite := seen.get((0.0 - points[index]).tobytes())) is not None:
            raise InputError(
                f"`points`[{index}] and `points`[{opposite}] sum to zero, so they have no {metric} "
                "distance. It is meant for counts; choose another metric.",
                field="points",
                cell=(index, 0),
            )


def _refuse_rows_without_direction(cloud: Cloud, points: Reals, labels: Sequence[str] | None) -> None:
    metric, is_centred = cloud.options.metric, cloud.options.measure.form == "profile"
    for first, last in blocks(len(points), cloud.row_cells):
        rows = points[first:last] if cloud.in_float32 else cloud.transformed(points[first:last])
        flat = _are_flat(rows, cloud.options)
        if flat.any():
            row, kind = first + int(flat.argmax()), "constant" if is_centred else "zero"
            raise InputError(
                f"`points`[{row}] (row {row}, {name_of(row, labels)}) is {kind}, so it has no "
                f"{metric} distance to any other. Leave it out, or choose another metric.",
                field="points",
                cell=(row, 0),
            )


def _are_flat(rows: Reals, options: ReadingOptions) -> NDArray[np.bool_]:
    """Mark the rows that have no direction: constant ones if the metric centres them, else empty ones."""
    level: Any = 0
    if options.measure.form == "profile":
        level = np.fmax.reduce(rows, axis=-1, keepdims=True) if options.skips_gaps else rows[..., :1]
    is_level = (rows == level) | np.isnan(rows) if options.skips_gaps else rows == level
    return np.asarray(is_level.reshape(len(rows), -1).all(axis=1))


def empty_rows(points: Reals) -> Integers:
    return np.flatnonzero(~points.any(axis=1))


def rows_without_distance(points: Reals, options: ReadingOptions) -> Integers:
    """Return the rows that a step would divide by zero, that have no direction, or too few values."""
    if options.measure.is_angle and not options.standardize:
        return np.flatnonzero(_are_flat(points, options))
    if options.skips_gaps:
        return _rows_of_gaps(points, options)
    return empty_rows(points if set(options.preprocess) & set(BY_TOTAL) else points[:0])


def notices_of_square(points: Reals) -> list[Notice]:
    """Warn if the table is a symmetric square with a zero diagonal, as a distance matrix is."""
    size = len(points)
    if size < 3 or points.shape != (size, size) or points.diagonal().any() or not points.any():
        return []
    rows = slice(None, None, size // SQUARE_SAMPLE or 1)
    if not np.allclose(points[rows], points[:, rows].T, rtol=1e-6, atol=0, equal_nan=True):
        return []
    return [Notice("suspected_distances", SQUARE)]


def notices_of_empty_rows(
    points: Reals, labels: Sequence[str] | None, options: ReadingOptions
) -> list[Notice]:
    if not options.measure.is_for_counts:
        return []
    empty = np.flatnonzero(_are_flat(points, options)) if options.skips_gaps else empty_rows(points)
    if not len(empty):
        return []
    metric = options.metric
    message = (
        f"All counts are zero for {names_of(empty, labels)}. Under metric={metric} an empty row is far "
        "from every row with counts, so its position means nothing, and it distorts the others. "
        "Leave out empty rows, or add a column of ones if emptiness is a likeness."
    )
    return [Notice("empty_objects", message)]


def notices_of_shallow_rows(
    cloud: Cloud, points: Reals, labels: Sequence[str] | None, among: Integers | None = None
) -> list[Notice]:
    shallow = cloud.shallow_rows(points)
    if not len(shallow := shallow if among is None else np.intersect1d(shallow, among)):
        return []
    message = (
        f"There are fewer reads than the `depth` of {cloud.options.depth:,} for {names_of(shallow, labels)}. "
        "Such a row is scaled up to that depth, so its position is less sure, and it takes no part in tests. "
        "Leave it out, or map with a lower `depth`."
    )
    return [Notice("shallow_objects", message)]
