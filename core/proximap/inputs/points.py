"""Checking rows of features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proximap.arrays import Integers, Reals
from proximap.errors import InputError, LimitError
from proximap.inputs.column_scales import read_column_scales
from proximap.inputs.features import check_features
from proximap.inputs.geography import check_degrees, latitude_column
from proximap.inputs.matching import Objects
from proximap.inputs.tables import checked_numbers, name_of, names_of, read_numbers, refuse_cell
from proximap.options import BY_TOTAL, COUNT_METRICS, ReadingOptions
from proximap.pairs.cloud import ANGLES, Cloud
from proximap.pairs.preprocessing import are_counts
from proximap.pairs.rarefying import MOST_READS, totals_of
from proximap.results import Notice
from proximap.runtime.run import Run, blocks


def read_cloud(given: Any, objects: Objects, options: ReadingOptions, run: Run, scales: Any = None) -> Cloud:
    points = _read_table(given, objects.labels)
    check_features(objects.features, points.shape[1])
    check_counts(points, objects.labels, options)
    if options.rarefies:
        _check_depth(points, options.depth or 1)
    scales = read_column_scales(scales, points.shape[1], options)
    cloud = Cloud.of(points, options, latitude_column(objects.features), run, scales)
    check_points(cloud, points, objects.labels)
    return cloud


def _read_table(given: Any, labels: Sequence[str] | None) -> Reals:
    """An array of float32 stays one: embeddings come so, and may fill most of the memory."""
    is_table = isinstance(given, np.ndarray) and given.ndim == 2 and not np.ma.isMaskedArray(given)
    if is_table and given.dtype in (np.float16, np.float32):
        return checked_numbers(np.require(given, np.float32, ["C", "A", "E"]), "points", labels)
    return read_numbers(given, "points", labels)


def check_counts(points: Reals, labels: Sequence[str] | None, options: ReadingOptions) -> None:
    """Refuse a row that `preprocess` cannot take."""
    if not options.count_steps:
        return
    if points.min() < 0:
        fault = f"is negative, but preprocess={options.preprocess[0]} is for counts and other amounts."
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
    if cloud.options.metric == "braycurtis" and points.min() < 0:
        _refuse_opposite_rows(points)
    if cloud.options.metric == "haversine":
        check_degrees(points, cloud.latitude, labels)
    if cloud.options.metric in ANGLES:
        _refuse_rows_without_direction(cloud, points, labels)


def _refuse_opposite_rows(points: Reals) -> None:
    seen = {(row + 0.0).tobytes(): index for index, row in enumerate(points) if row.any()}
    for index in seen.values():
        if (opposite := seen.get((0.0 - points[index]).tobytes())) is not None:
            raise InputError(
                f"`points`[{index}] and `points`[{opposite}] sum to zero, so they have no braycurtis "
                "distance. It is meant for counts; choose another metric.",
                field="points",
                cell=(index, 0),
            )


def _refuse_rows_without_direction(cloud: Cloud, points: Reals, labels: Sequence[str] | None) -> None:
    metric = cloud.options.metric
    for first, last in blocks(len(points), cloud.row_cells):
        rows = points[first:last] if cloud.in_float32 else cloud.transformed(points[first:last])
        flat = (rows == (0 if metric == "cosine" else rows[..., :1])).reshape(len(rows), -1).all(axis=1)
        if flat.any():
            row, kind = first + int(flat.argmax()), "zero" if metric == "cosine" else "constant"
            raise InputError(
                f"`points`[{row}] (row {row}, {name_of(row, labels)}) is {kind}, so it has no "
                f"{metric} distance to any other. Leave it out, or choose another metric.",
                field="points",
                cell=(row, 0),
            )


def empty_rows(points: Reals) -> Integers:
    return np.flatnonzero(~points.any(axis=1))


def rows_without_distance(points: Reals, options: ReadingOptions) -> Integers:
    """Return the rows that a step would divide by zero, or that have no direction for the metric."""
    if options.metric == "correlation" and not options.standardize:
        return np.flatnonzero(np.ptp(points, axis=1) == 0)
    needs_length = options.metric == "cosine" and not options.standardize
    return empty_rows(points if needs_length or set(options.preprocess) & set(BY_TOTAL) else points[:0])


def notices_of_empty_rows(points: Reals, labels: Sequence[str] | None, metric: str) -> list[Notice]:
    if metric not in COUNT_METRICS or not len(empty := empty_rows(points)):
        return []
    message = (
        f"All counts are zero for {names_of(empty, labels)}. Under metric={metric} an empty row is at "
        "distance 1 from every row with counts, so its position means nothing, and it distorts the others. "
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
        "Such a row is scaled up and not drawn, so its position is less sure, and it takes no part in tests. "
        "Leave it out, or map with a lower `depth`."
    )
    return [Notice("shallow_objects", message)]
