"""Checking rows of features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.tables import name_of, read_numbers
from proximap.options import ReadingOptions
from proximap.pairs.cloud import ANGLES, Cloud
from proximap.runtime.run import blocks


def read_cloud(given: Any, labels: Sequence[str] | None, options: ReadingOptions) -> Cloud:
    cloud = Cloud.of(read_numbers(given, "points", labels), options)
    check_points(cloud, cloud.points, labels)
    return cloud


def check_points(cloud: Cloud, points: Floats, labels: Sequence[str] | None) -> None:
    """Refuse a row whose distance to another is not defined under the cloud's metric."""
    if cloud.options.metric == "braycurtis" and points.min() < 0:
        _refuse_opposite_rows(points)
    if cloud.options.metric in ANGLES:
        _refuse_rows_without_direction(cloud, points, labels)


def _refuse_opposite_rows(points: Floats) -> None:
    seen = {(row + 0.0).tobytes(): index for index, row in enumerate(points) if row.any()}
    for index in seen.values():
        if (opposite := seen.get((0.0 - points[index]).tobytes())) is not None:
            raise InputError(
                f"`points`[{index}] and `points`[{opposite}] sum to zero, so they have no braycurtis "
                "distance. It is meant for counts; choose another metric.",
                field="points",
                cell=(index, 0),
            )


def _refuse_rows_without_direction(cloud: Cloud, points: Floats, labels: Sequence[str] | None) -> None:
    metric = cloud.options.metric
    for first, last in blocks(*points.shape):
        rows = cloud.standardized(points[first:last])
        flat = ~rows.any(axis=1) if metric == "cosine" else np.ptp(rows, axis=1) == 0
        if flat.any():
            row, kind = first + int(flat.argmax()), "zero" if metric == "cosine" else "constant"
            raise InputError(
                f"`points`[{row}] (row {row}, {name_of(row, labels)}) is {kind}, so it has no "
                f"{metric} distance to any other. Leave it out, or choose another metric.",
                field="points",
                cell=(row, 0),
            )
