"""Tables of features. Totals are told from objects here, since that takes all the numbers."""

import unicodedata
from dataclasses import replace
from functools import partial

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.inputs.categories import codes_of
from proximap.inputs.data import Data
from proximap_service.formats.errors import place
from proximap_service.formats.plan import PointsPlan
from proximap_service.formats.read.accounts import columns_of, skipped_columns, skipped_row
from proximap_service.formats.read.columns import Gathered, LineNumbers, batches_of
from proximap_service.formats.result import FileData, Role
from proximap_service.formats.sources.cells import NO_CATEGORY
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.table import Batch, Table
from proximap_service.formats.summaries import ADDITIVE, TOTAL, statistic_named, summarises, summary_rows

SUMMARY_ROWS = 8
MOST_TOTALS = 50  # Columns that are checked. Each takes a pass over the sample.
SAMPLE_ROWS = 1000


def read(plan: PointsPlan, table: Table) -> FileData:
    """Read the features, the labels and the groups, and leave out rows and columns of totals."""
    frame, budget = plan.frame, table.budget
    points, lines, texts = _read_rows(plan, table)
    kept, skipped = range(len(points)) if plan.keeps_totals else _without_totals(points, texts), []
    for row in (*range(kept.start), *range(kept.stop, len(points))):
        table.pass_over(lines[row], (name := _name_of(texts, row)) or "sum")
        skipped.append(skipped_row(lines[row], name, TOTAL))
    if skipped:
        rows = slice(kept.start, kept.stop)
        points, lines, texts = points[rows], lines[rows], {at: cells[rows] for at, cells in texts.items()}
    totals = [] if plan.keeps_totals else _columns_of_totals(points, plan)
    features = [column for column in plan.features if column not in totals]
    points = np.take(points, np.searchsorted(plan.features, features), axis=1) if totals else points
    names = [frame.names[column] for column in features] if frame.header else None
    labels, groups = (None if column is None else texts[column] for column in (plan.label, plan.group))
    roles: dict[int | None, Role] = {
        **dict.fromkeys(features, "value"),
        **dict.fromkeys(plan.categories, "category"),
    }
    skipped += skipped_columns(frame, dict.fromkeys(totals, TOTAL))
    found = FileData(
        Data(points=points, labels=labels, groups=groups),
        "points",
        lambda row, at: place(lines[row], features[at]),
        features=names,
        label_column=None if plan.label is None else frame.name(plan.label),
        columns=columns_of(plan, roles | {plan.group: "group", plan.label: "label"}),
        skipped_numbers=[] if plan.keeps_totals is False else skipped,
    )
    if plan.is_turned:
        budget.check_objects(len(features), points=True)
        budget.take_labels(names or [], lambda at: f"of column {features[at] + 1}")
        budget.reserve(points.nbytes)
        found = replace(
            found,
            data=Data(points=np.ascontiguousarray(points.T), labels=names),
            place_of=lambda row, at: place(lines[at], features[row]),
            features=labels,
            label_column=None,
        )
    # Without names that tell the features apart, `categorical` takes their numbers.
    names, places = (
        found.features,
        range(len(points)) if plan.is_turned else np.searchsorted(features, plan.categories),
    )
    are_named = names and all(names) and len(set(names)) == len(names)
    categorical = tuple(names[at] if names and are_named else str(at + 1) for at in places if plan.categories)
    return replace(found, implied={"categorical": categorical}) if categorical else found


def _read_rows(plan: PointsPlan, table: Table) -> tuple[Floats, Integers, dict[int, list[str]]]:
    """Return the features, each row's line, and the cells of the plan's `texts`."""
    points, lines, budget = Gathered(plan.frame.height), LineNumbers(plan.frame), table.budget
    texts: dict[int, list[str]] = {column: [] for column in plan.texts}
    numeric = sorted({*plan.features} - {*plan.categories})
    if not plan.is_turned:
        budget.check_objects(plan.frame.height, points=True)
    budget.take(8 * plan.frame.height * (len(plan.features) + len(plan.texts)))
    for batch in batches_of(plan, table, numeric, plan.texts + plan.categories, labels=plan.label):
        values = batch.values
        if plan.categories:
            codes = np.column_stack(list(map(_codes, batch.texts[len(texts) :])))
            values = np.insert(
                values.astype(np.float64), np.searchsorted(numeric, plan.categories), codes, axis=1
            )
        for column, found in zip(texts, batch.texts, strict=False):
            budget.take_labels(found.words, partial(_place_in, batch, column, found))
            texts[column] += found.cells()
        points.append(values)
        lines.append(batch.lines)
    return points.rows, lines.rows, texts


def _codes(cells: TextColumn) -> Floats:
    words = [
        unicodedata.normalize("NFC", word) if word and word not in NO_CATEGORY else None
        for word in cells.words
    ]
    return codes_of(words)[cells.codes]


def _place_in(batch: Batch, column: int, cells: TextColumn, word: int) -> str:
    return f"at {place(batch.lines[(cells.codes == word).argmax()], column)}"


def _name_of(texts: dict[int, list[str]], row: int) -> str:
    """Return the first text in a row."""
    return next(filter(None, (cells[row] for cells in texts.values())), "")


def _without_totals(points: Floats, texts: dict[int, list[str]]) -> range:
    """Return the rows without the last ones that sum them up, or a first that is their total or mean."""
    names = [_name_of(texts, row) for row in range(len(points))[-SUMMARY_ROWS:]]
    end, first = len(points) - summary_rows(points, names), _name_of(texts, 0)
    has_total = end > 3 and statistic_named(first) in ADDITIVE and summarises(first, points[0], points[1:end])
    return range(has_total, end)


def _columns_of_totals(points: Floats, plan: PointsPlan) -> list[int]:
    """Return the columns that are named as the total or the mean of the others, and are."""
    names = [plan.frame.names[column] for column in plan.features]
    names = ["total" if name[:6].lower() in ("total ", "total_", "total.") else name for name in names]
    named = [at for at, name in enumerate(names) if name and statistic_named(name) in ADDITIVE]
    if not (named := [at for at in named if plan.features[at] not in plan.kept][-MOST_TOTALS:]):
        return []
    sample = points[:SAMPLE_ROWS].T
    totals = [at for at in named if summarises(names[at], sample[at], np.delete(sample, named, axis=0))]
    # One that is no total, such as Media, is among the parts of the others.
    for at in sorted({*named} - {*totals}) if len(named) > 1 else ():
        totals += [at] * summarises(names[at], sample[at], np.delete(sample, [*totals, at], axis=0))
    return [plan.features[at] for at in sorted(totals)]
