"""A DataFrame of features, whose columns may hold text or categories."""

from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.inputs.categories import codes_of
from proximap.inputs.labelled import (
    Labelled,
    is_categorical,
    is_frame,
    keys_of,
    labelled,
    named_columns,
    numbers_of_column,
    row_keys,
)
from proximap.inputs.matching import Level
from proximap.inputs.variables import category_of, column_cells


def labelled_points(given: Any) -> tuple[Labelled | None, list[Level] | None]:
    """Split `points` into values and labels as `labelled` does, with categories coded as numbers.

    Also return whether each column holds numbers, ranks or categories, or None if all hold numbers.
    """
    if not is_frame(given) or all(map(_is_numeric, set(getattr(given, "dtypes", ())))):
        return labelled(given, "points"), None
    columns, levels = zip(*(_coded(name, column) for name, column in named_columns(given)), strict=True)
    found = Labelled(np.column_stack(columns), row_keys(given), keys_of(given.columns))
    return found, None if set(levels) == {"number"} else list(levels)


def _is_numeric(dtype: Any) -> bool:
    return str(dtype).lower().startswith(("float", "int", "uint", "bool"))


def _coded(name: Any, column: Any) -> tuple[Floats, Level]:
    """Return a column as numbers, and what they stand for. Ordered categories are ranks, as in `daisy`."""
    if getattr(column.dtype, "ordered", False):
        ranks = np.asarray(column.cat.codes, np.float64)
        return np.where(ranks < 0, np.nan, ranks), "rank"
    cells = column_cells(str(name), column)
    kinds = set(map(type, cells)) - {type(None)} if cells.dtype.kind in "OU" else set()
    if is_categorical(column) or (kinds and all(issubclass(kind, str) for kind in kinds)):
        return codes_of(list(map(category_of, cells.tolist()))), "category"
    return numbers_of_column(name, cells, "points"), "number"
