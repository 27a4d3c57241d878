"""The values of `variables` and `fixed` in the objects' order, and of `taxonomy` in the features'.

Only the objects' own rows are read. So controls, comments and totals change neither a column's type nor
whether the table is accepted.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs.containers import Variable
from proximap.inputs.matching import check_first_numbers
from proximap_service.formats.budget import Budget
from proximap_service.formats.metadata.table import Metadata, Row
from proximap_service.formats.options import MARKS
from proximap_service.formats.sources.cells import (
    ERRORS,
    LINEAGE,
    NO_CATEGORY,
    is_missing,
    is_number,
    zero_padded,
)
from proximap_service.formats.sources.numbers import Numbers

# The terms of the sequence archives (INSDC).
NOT_GIVEN = re.compile(
    r"missing(?::.*)?|not[ _](?:applicable|collected|provided)|restricted[ _]access", re.IGNORECASE
)
NOT_MEASURED = re.compile(r"unknown|unspecified|n\.?[ad]\.?|not (?:available|measured)", re.IGNORECASE)
AS_CATEGORIES = " A `#q2:types` row can make the column categorical."


def read_variables(table: Metadata, labels: Sequence[str], budget: Budget) -> list[Variable]:
    """Return each column as a variable of numbers or categories."""
    table = table.fitted_to(labels)
    if not table.header.line:
        raise InputError(f"Line {table.rows[0].line} is an object's row. Put a header above it.")
    check_first_numbers([row.cell(table.label_column) for row in table.rows], list(labels), "variables")
    rows = table.rows_of(labels)
    columns = table.value_columns(rows)
    budget.reserve(16 * len(rows) * len(columns))
    numeric = [column for column in columns if _is_numeric(table, rows, column)]
    numbers = dict(zip(numeric, _numbers(table, rows, numeric, AS_CATEGORIES), strict=True))
    return [
        Variable(table.name(column), numbers=numbers[column])
        if column in numbers
        else Variable(table.name(column), categories=_categories(table, rows, column, budget))
        for column in columns
    ]


def read_positions(table: Metadata, labels: Sequence[str], budget: Budget) -> Floats:
    """Return the columns of numbers, with NaN for an object without a row. A header may be absent."""
    table = table.fitted_to(labels)
    rows = table.rows_of(labels)
    axes = []
    for column in table.value_columns(rows):
        cells = _given(rows, column)
        if 2 * sum(map(is_number, cells)) >= len(cells) > 0:
            axes.append(column)
    if not axes:
        raise InputError("There is no column of numbers beside the labels.")
    budget.reserve(16 * len(rows) * len(axes))
    return np.column_stack(_numbers(table, rows, axes))


def read_lineages(table: Metadata, features: Sequence[str], budget: Budget) -> list[str]:
    """Return each feature's lineage: the column that is named for it, or else all that hold no numbers."""
    table = table.fitted_to(features)
    rows = table.rows_of(features, "a feature's")
    columns = table.value_columns(rows)
    named = [column for column in columns if LINEAGE.fullmatch(table.name(column))]
    ranks = named[:1] or [column for column in columns if not _is_numeric(table, rows, column)]
    lineages = [";".join(row.cell(column) for column in ranks).strip(";") for row in rows]
    budget.take_labels(lineages, lambda at: f"on line {rows[at].line}")
    return lineages


# The data fields that such a table can stand for.
METADATA_FIELDS: dict[str, Callable[[Metadata, Sequence[str], Budget], Any]] = {
    "variables": read_variables,
    "fixed": read_positions,
    "taxonomy": read_lineages,
}


def _is_numeric(table: Metadata, rows: list[Row], column: int) -> bool:
    declared = table.directive("types", column)
    if declared not in ("", "numeric", "categorical"):
        raise InputError(
            f"The type of {quoted(table.name(column))} is {quoted(declared)}, not numeric or categorical."
        )
    if declared or column in table.text_columns:
        return declared == "numeric"
    cells = _given(rows, column)
    numbers = list(filter(is_number, cells))
    if len(numbers) == len(cells):
        return bool(cells) and not zero_padded(cells)
    # Measurements with a slip, such as <0.1, would otherwise become a category for each value.
    return 2 * sum("." in cell or "," in cell for cell in numbers) > len(cells) > 3


def _given(rows: list[Row], column: int) -> list[str]:
    """Return a column's distinct cells, without those that stand for a missing number."""
    return [cell for cell in {row.cell(column) for row in rows} if not _is_no_number(cell)]


def _is_no_number(cell: str) -> bool:
    return not cell[:1].isdigit() and bool(
        is_missing(cell) or cell in ERRORS or NOT_GIVEN.fullmatch(cell) or NOT_MEASURED.fullmatch(cell)
    )


def _numbers(table: Metadata, rows: list[Row], columns: list[int], advice: str = "") -> list[Floats]:
    # Between tabs, as in QIIME 2's files, a point never groups thousands.
    reader = Numbers(";" if table.delimiter == ";" else ",", MARKS[table.decimal])
    values = []
    try:
        for column in columns:
            cells = ["" if _is_no_number(cell := row.cell(column)) else cell for row in rows]
            values.append(reader.of_cells(cells, partial(_place, table, rows, column)))
        reader.finish()
    except InputError as error:
        if error.field != "decimal":
            raise InputError(f"{error}{advice}") from None
        cause = str(error).rpartition(". ")[0]  # That option is for the data alone.
        raise InputError(f"{cause}. Use one decimal mark, and no thousands separator.") from None
    return values


def _categories(table: Metadata, rows: list[Row], column: int, budget: Budget) -> list[str | None]:
    cells = [row.cell(column) for row in rows]
    distinct = list(dict.fromkeys(filter(None, cells)))
    budget.take_labels(distinct, lambda at: f"at {_place(table, rows, column, cells.index(distinct[at]))}")
    is_literal = table.directive("missing", column) in ("blank", "no-missing")
    categories = {
        cell: unicodedata.normalize("NFC", cell)
        for cell in distinct
        if is_literal or not (cell in NO_CATEGORY or cell in ERRORS or NOT_GIVEN.fullmatch(cell))
    }
    return list(map(categories.get, cells))


def _place(table: Metadata, rows: list[Row], column: int, index: int) -> str:
    return table.place(rows[index], column)
