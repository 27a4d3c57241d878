"""Tables of features: a row for each object, with its label and group in columns of their own."""

from array import array
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.data import Data
from proximap.errors import InputError, quoted
from proximap_service.files.errors import place
from proximap_service.files.limits import Budget
from proximap_service.files.result import FileData
from proximap_service.files.tables.columns import Batch
from proximap_service.files.tables.point_roles import PointRoles

TOTALS = ("total", "totals", "sum", "grand total")


def read_points(roles: PointRoles, budget: Budget) -> FileData:
    values, lines = bytearray(), array("q")  # They grow in place, where joining blocks would take twice.
    texts: dict[int, list[str]] = {column: [] for column in roles.textual}
    for batch in roles.columns.batches(roles.features, list(texts)):
        budget.check_objects(len(lines) + len(batch.lines), points=True)
        budget.take(batch.values.nbytes + 8 * len(batch.lines))
        for column, cells in zip(texts, batch.texts, strict=True):
            budget.take_labels(cells, partial(_place_in, batch, column))
            texts[column] += cells
        values += batch.values.data
        lines.fromlist(batch.lines)
    points = np.frombuffer(values).reshape(len(lines), len(roles.features))
    labels, groups = roles.labels_and_groups(texts)
    _refuse_totals(points, labels or groups, lines[-1])
    data = Data(points=points, labels=labels, groups=groups)
    return FileData(data, lambda row, column: place(lines[row], roles.features[column]))


def _place_in(batch: Batch, column: int, row: int) -> str:
    return f"at {place(batch.lines[row], column)}"


def _refuse_totals(points: Floats, names: list[str] | None, line: int) -> None:
    if names and len(points) > 2 and names[-1].casefold().rstrip(":") in TOTALS:
        with np.errstate(all="ignore"):
            if np.isclose(points[:-1].sum(axis=0), points[-1], rtol=1e-3).any():
                raise InputError(f"Line {line} ({quoted(names[-1])}) adds up the others. Remove it.")
