"""Tables of features: a row for each object, with its label and group in columns of their own."""

from functools import partial

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.inputs.data import Data
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import place
from proximap_service.formats.margins.summaries import ADDITIVE, statistic_named, summarises, summary_rows
from proximap_service.formats.result import FileData
from proximap_service.formats.tables.columns import Batch
from proximap_service.formats.tables.growing import GrowingArray
from proximap_service.formats.tables.point_roles import PointRoles

SUMMARY_ROWS = 8
SAMPLE_ROWS = 1000


def read_points(roles: PointRoles, budget: Budget) -> FileData:
    columns = roles.columns
    points, lines, texts = _read_rows(roles, budget)
    rows = len(points) - summary_rows(points, _last_names(texts))
    for row in range(rows, len(points)):
        columns.sheet.text.pass_over(lines[row], " ".join(cells[row] for cells in texts.values()) or "sum")
    for cells in texts.values():
        del cells[rows:]
    top = _total_above(points[:rows], texts)
    if top:
        columns.sheet.text.pass_over(lines[0], " ".join(cells.pop(0) for cells in texts.values()))
        lines = lines[1:]
    points, features = _without_summary_columns(points[top:rows], roles)
    if roles.is_turned:
        labels = [columns.names[column] for column in features] if columns.header else None
        budget.check_objects(len(features), points=True)
        budget.take_labels(labels or [], lambda at: f"of column {features[at] + 1}")
        budget.reserve(points.nbytes)
        names = roles.feature_names(texts)
        return FileData(
            Data(points=np.ascontiguousarray(points.T), labels=labels),
            "points",
            lambda row, column: place(lines[column], features[row]),
            features=None if names is None else texts[names],
            ignored_columns=columns.others(features if names is None else [*features, names]),
        )
    label, group = roles.label_and_group(texts)
    return FileData(
        Data(
            points=points,
            labels=None if label is None else texts[label],
            groups=None if group is None else texts[group],
        ),
        "points",
        lambda row, column: place(lines[row], features[column]),
        features=[columns.names[column] for column in features] if columns.header else None,
        label_column=None if label is None else columns.name(label),
        group_column=None if group is None else columns.name(group),
        ignored_columns=columns.others([*features, *(each for each in (label, group) if each is not None)]),
    )


def _read_rows(roles: PointRoles, budget: Budget) -> tuple[Floats, Integers, dict[int, list[str]]]:
    points, lines = GrowingArray(), GrowingArray()
    texts: dict[int, list[str]] = {column: [] for column in roles.textual}
    for batch in roles.columns.batches(roles.features, list(texts)):
        if not roles.is_turned:
            budget.check_objects(len(lines) + len(batch.lines), points=True)
        budget.take(batch.values.nbytes + batch.lines.nbytes)
        for column, found in zip(texts, batch.texts, strict=True):
            budget.take_labels(cells := found.cells(), partial(_place_in, batch, column))
            texts[column] += cells
        points.append(batch.values)
        lines.append(batch.lines)
    return points.whole(), lines.whole(), texts


def _place_in(batch: Batch, column: int, row: int) -> str:
    return f"at {place(batch.lines[row], column)}"


def _last_names(texts: dict[int, list[str]]) -> list[str]:
    """The first text in each of the last rows."""
    rows = zip(*(texts[column][-SUMMARY_ROWS:] for column in sorted(texts)), strict=True)
    return [next(filter(None, row), "") for row in rows] or [""]


def _total_above(points: Floats, texts: dict[int, list[str]]) -> int:
    """1 if the first row is named as the total or mean of the others, and is; else 0."""
    name = next((texts[column][0] for column in sorted(texts) if texts[column] and texts[column][0]), "")
    return int(
        len(points) > 3 and statistic_named(name) in ADDITIVE and summarises(name, points[0], points[1:])
    )


def _without_summary_columns(points: Floats, roles: PointRoles) -> tuple[Floats, list[int]]:
    names = [roles.columns.names[column] for column in roles.features]
    named = [at for at, name in enumerate(names) if name and statistic_named(name) in ADDITIVE]
    if not named or roles.columns.sheet.options.row_labels is False:
        return points, roles.features
    sample = points[:SAMPLE_ROWS].T
    parts = np.delete(sample, named, axis=0)
    summaries = [at for at in named if summarises(names[at], sample[at], parts)]
    kept = [at for at in range(len(names)) if at not in summaries]
    return np.take(points, kept, axis=1) if summaries else points, [roles.features[at] for at in kept]
