"""A long table, spread out into a row for each object or rater."""

import numpy as np

from proximap.errors import InputError
from proximap.inputs.data import Data
from proximap_service.formats.errors import place
from proximap_service.formats.plan import LongPlan
from proximap_service.formats.read.accounts import columns_of
from proximap_service.formats.read.columns import Gathered, LineNumbers, Numbering, batches_of
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.table import Table


def read(plan: LongPlan, table: Table) -> FileData:
    """Read a long table into a row for each object or rater, and average the repeats of a cell.

    A cell that is listed only as missing stays missing.
    """
    budget, ids = table.budget, [plan.row, plan.column]
    names, indices = [Numbering("label", budget) for _ in ids], [Gathered(plan.frame.height) for _ in ids]
    listed, lines = Gathered(plan.frame.height), LineNumbers(plan.frame)
    budget.take(32 * plan.frame.height)
    for batch in batches_of(plan, table, [plan.value], ids):
        for numbering, found, texts, column in zip(names, indices, batch.texts, ids, strict=True):
            found.append(*numbering.numbers_of([texts], batch.lines, [column]))
        budget.check_objects(len(names[0].names), points=True)
        listed.append(batch.values[:, 0])
        lines.append(batch.lines)
    height, width = (len(each.names) for each in names)
    if not plan.is_stated and plan.frame.height in (height, width):
        raise InputError(
            "One column names each row once, so this is no long table. For features, pass long=none.",
            field="long",
        )
    budget.hold(8 * height * width)
    budget.reserve(8 * height * width)
    cells, values, numbers = indices[0].rows * width + indices[1].rows, listed.rows, lines.rows
    is_known = ~np.isnan(values)
    points = np.bincount(cells, np.where(is_known, values, 0), height * width)
    counts = np.bincount(cells, is_known, height * width)
    np.divide(points, counts, out=points, where=counts > 1)
    points[counts == 0] = plan.unlisted
    points[cells[counts[cells] == 0]] = np.nan
    return FileData(
        Data(points=points.reshape(height, width), labels=names[0].names),
        "long",
        lambda row, column: place(numbers[np.flatnonzero(cells == row * width + column)[0]], plan.value),
        label_column=plan.frame.name(plan.row),
        features=names[1].names,
        columns=columns_of(plan, {plan.row: "row", plan.column: "column", plan.value: "value"}),
    )
