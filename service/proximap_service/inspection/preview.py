"""The first rows of each kind of data."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.inputs.arrangements import Arrangement, read_condensed, read_rows
from proximap.inputs.categories import FIRST_CODE
from proximap.inputs.containers import Pairs, Rows
from proximap.inputs.data import Data
from proximap.inputs.problem import Problem
from proximap.inputs.tables import as_table
from proximap_service.inspection.result import (
    FIRST_ROWS,
    FIRST_SOURCES,
    FIRST_VALUES,
    Preview,
    PreviewRow,
    clipped,
)


def preview_of(data: Data, problem: Problem, categorical: Collection[str]) -> Preview:
    """Return the first rows of unpacked data, which `problem` was prepared from without changing it."""
    if data.sources is not None:
        return _of_sources(data, problem)
    if data.preferences is not None:
        return _of_table(as_table(data.preferences, "preferences"), data.rater_labels, problem.labels, None)
    if data.points is not None:
        return _of_points(data.points, problem, categorical)
    if data.condensed is not None:
        return _of_matrix(*read_condensed(data.condensed, problem.options), problem)
    return _of_dissimilarities(data.pairs or data.edges or data.distances, problem)


def _of_sources(data: Data, problem: Problem) -> Preview:
    members = data.sources.members
    shown = [_of_dissimilarities(member, problem) for member in members[:FIRST_SOURCES]]
    rows = [
        replace(row, source=clipped(name))
        for name, preview in zip(data.sources.labels, shown, strict=False)
        for row in preview.rows
    ]
    count = sum(len(member.first) if isinstance(member, Pairs) else problem.size for member in members)
    return replace(shown[0], rows=rows, rows_left_out=count - len(rows))


def _of_dissimilarities(given: Any, problem: Problem) -> Preview:
    if isinstance(given, Pairs):
        return _of_pairs(given, problem)
    return _of_matrix(*read_rows(given, problem.size if problem.labels else None, problem.options), problem)


def _of_pairs(pairs: Pairs, problem: Problem) -> Preview:
    rows = [
        PreviewRow(
            label=_name(problem.labels, pairs.first[at]),
            to=_name(problem.labels, pairs.second[at]),
            group=_group(problem.groups, pairs.first[at]),
            values=np.array([pairs.distance[at]], float),
        )
        for at in range(min(FIRST_ROWS, len(pairs.first)))
    ]
    return Preview(["value"], rows, len(pairs.first) - len(rows), 0)


def _of_matrix(table: Floats | Rows, arrangement: Arrangement, problem: Problem) -> Preview:
    size, flat = arrangement.size, table.values if isinstance(table, Rows) else table
    corner = flat.reshape(size, size) if arrangement.form == "square" else _corner(flat.ravel(), arrangement)
    preview = _of_table(corner, problem.labels, problem.labels, problem.groups)
    return replace(
        preview, rows_left_out=size - len(preview.rows), values_left_out=size - len(preview.header)
    )


def _corner(flat: Floats, arrangement: Arrangement) -> Floats:
    """Return the top left of the square that a triangle stands for, without making all of that square."""
    size, diagonal = arrangement.size, int(arrangement.diagonal)
    rows, columns = np.indices((min(size, FIRST_ROWS), min(size, FIRST_VALUES)))
    low, high = np.minimum(rows, columns), np.maximum(rows, columns)
    if arrangement.form == "lower":
        places = high * (high - 1) // 2 + diagonal * high + low
    else:
        places = low * size - low * (low + 1) // 2 - (1 - diagonal) * (low + 1) + high
    corner, is_given = np.full(rows.shape, np.nan), low < high + diagonal
    corner[is_given] = flat[places[is_given]]
    return corner


def _of_points(points: Any, problem: Problem, categorical: Collection[str]) -> Preview:
    table = points if isinstance(points, np.ndarray) else as_table(points, "points")
    preview = _of_table(table, problem.labels, problem.features, problem.groups)
    # A category's text is held as a code of 15 digits, which would mean nothing to the reader.
    for column, name in enumerate(preview.header):
        cells = [row.values[column] for row in preview.rows]
        if name in categorical and any(cell >= FIRST_CODE for cell in cells):
            numbers: dict[float, int] = {}
            for row, cell in zip(preview.rows, cells, strict=True):
                row.values[column] = cell if np.isnan(cell) else numbers.setdefault(cell, len(numbers) + 1)
    return preview


def _of_table(
    table: Any, labels: Sequence[str] | None, header: Sequence[str] | None, groups: Sequence[str] | None
) -> Preview:
    corner = np.array(table[:FIRST_ROWS, :FIRST_VALUES], np.result_type(table, np.float32), order="C")
    rows = [
        PreviewRow(label=_name(labels, at), group=_group(groups, at), values=values)
        for at, values in enumerate(corner)
    ]
    names = [_name(header, at) for at in range(corner.shape[1])]
    return Preview(names, rows, table.shape[0] - len(rows), table.shape[1] - len(names))


def _name(names: Sequence[str] | None, index: int) -> str:
    return str(index + 1) if names is None else clipped(names[index])


def _group(groups: Sequence[str] | None, index: int) -> str | None:
    return clipped(groups[index]) if groups and groups[index] else None
