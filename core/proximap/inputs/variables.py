"""The data field `variables`: what is known of each object beside its dissimilarities."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Integers
from proximap.errors import InputError, LimitError, quoted
from proximap.inputs.containers import Variable
from proximap.inputs.labelled import (
    Keys,
    Labelled,
    is_categorical,
    is_frame,
    is_mapping,
    keys_of,
    named_columns,
    row_keys,
)
from proximap.inputs.matching import ABSENT, Objects
from proximap.inputs.problem import Problem
from proximap.inputs.tables import as_flat

FIELD = "variables"
MOST_VARIABLES = 2000
FORMS = (
    '`variables` must be a list such as [{"name": "pH", "numbers": [...]}, {"name": "site", "categories": '
    "[...]}]. In Python it may also be a DataFrame, or a mapping from names to columns."
)

# A variable as it was given, and the row that each object has in it. None means that they go by position.
Placed = tuple[Variable, Integers | None]


def read_variables(given: Any, problem: Problem) -> list[Variable]:
    return matched_variables(given, problem.objects, problem.size, problem.options.categorical)


def matched_variables(
    given: Any, objects: Objects, size: int, categorical: Container[str] = ()
) -> list[Variable]:
    """Return checked variables in the objects' order. An object that has no row gets missing values.

    The numbers of the variables named in `categorical` become categories.
    """
    variables = []
    for variable, rows in _placed(given, objects, size):
        checked = _checked(variable, rows, size)
        is_coded = checked.name in categorical
        variables.append(Variable(checked.name, categories=categories_of(checked)) if is_coded else checked)
        check_variable_count(len(variables))
    for name, count in Counter(variable.name for variable in variables).most_common(1):
        if count > 1:
            raise InputError(f"{count} of `variables` are named {quoted(name)}. Rename them.", field=FIELD)
    return variables


def check_variable_count(count: int) -> None:
    if count > MOST_VARIABLES:
        raise LimitError(f"`variables` takes at most {MOST_VARIABLES:,}. Leave some out.", field=FIELD)


def _placed(given: Any, objects: Objects, size: int) -> Iterator[Placed]:
    if is_frame(given):
        yield from _of_frame(given, objects, size)
    elif is_mapping(given):
        yield from (_of_column(str(name), column, objects, size) for name, column in given.items())
    elif hasattr(given, "to_numpy") and getattr(given, "name", None) is not None:
        yield _of_column(str(given.name), given, objects, size)
    elif isinstance(given, list | tuple):
        yield from (_of_entry(entry, objects, size) for entry in given)
    else:
        raise InputError(FORMS, field=FIELD)


def _of_frame(frame: Any, objects: Objects, size: int) -> Iterator[Placed]:
    keys, columns = row_keys(frame), named_columns(frame)
    if isinstance(keys, range) and columns and objects.labels:
        # A file that was read without `index_col` still has its labels in the first column.
        first = list(map(str, columns[0][1]))
        names = set(first)
        if len(names) == len(first) and 2 * len(names.intersection(objects.labels)) > min(len(first), size):
            keys, columns = first, columns[1:]
    rows = _rows_of(keys, objects, size)
    return ((_typed(str(name), column, rows), rows) for name, column in columns)


def _of_column(name: str, column: Any, objects: Objects, size: int) -> Placed:
    cells, rows = _cells_and_rows(column, objects, size)
    return _typed(name, cells, rows), rows


def _of_entry(entry: Any, objects: Objects, size: int) -> Placed:
    parts = vars(entry) if isinstance(entry, Variable) else entry
    if not isinstance(parts, Mapping) or not isinstance(name := parts.get("name"), str):
        raise InputError(FORMS, field=FIELD)
    kinds = [key for key, value in parts.items() if key != "name" and value is not None]
    if len(kinds) == 2:  # Generated clients send an empty list for what they leave out.
        kinds = [key for key in kinds if not (isinstance(parts[key], list) and not parts[key])]
    if kinds not in (["numbers"], ["categories"]):
        raise _fault(name, "needs exactly one of `numbers` and `categories`.")
    cells, rows = _cells_and_rows(parts[kinds[0]], objects, size)
    return Variable(name, **{kinds[0]: cells}), rows


def _cells_and_rows(column: Any, objects: Objects, size: int) -> tuple[Any, Integers | None]:
    if is_mapping(column):
        return list(column.values()), _rows_of(list(map(str, column)), objects, size, is_ordered=False)
    if hasattr(column, "to_numpy") and hasattr(column, "index"):
        return column, _rows_of(keys_of(column.index), objects, size)
    return column, None


def _rows_of(keys: Keys, objects: Objects, size: int, *, is_ordered: bool = True) -> Integers:
    numbered = Labelled(np.arange(len(keys), dtype=np.float64), keys, is_ordered=is_ordered)
    return np.asarray(np.nan_to_num(objects.rows(numbered, FIELD, gaps=size), nan=ABSENT), np.int64)


def _typed(name: str, column: Any, rows: Integers | None) -> Variable:
    """Return a column as a variable of numbers, or of categories if its dtype or a value says so."""
    cells = column_cells(name, column)
    if is_categorical(column):
        is_numeric = False
    elif cells.dtype == object:
        kinds = set(map(type, cells if rows is None else cells[rows[rows != ABSENT]])) - {type(None)}
        is_numeric = bool not in kinds and all(issubclass(kind, Real) for kind in kinds)
    else:
        is_numeric = cells.dtype.kind in "iuf"
    parts: dict[str, Any] = {"numbers" if is_numeric else "categories": cells}
    return Variable(name, **parts)


def column_cells(name: str, column: Any) -> NDArray[Any]:
    """Return a column as a flat array, in which a missing value is None or NaN."""
    if isinstance(column, Sequence) and not isinstance(column, str):
        cells = np.fromiter(column, object, len(column))
    elif np.ma.isMaskedArray(column):
        cells = np.where(np.ma.getmaskarray(column), np.array(None), column.data)
    else:
        cells = np.asarray(column)
    if cells.ndim != 1:
        raise _fault(name, "must be a flat list, with a value for each object.")
    if hasattr(column, "isna") and cells.dtype.kind not in "iuf":  # pandas has several marks of its own.
        return np.where(column.isna(), np.array(None), np.asarray(column.astype(object)))
    return cells


def _checked(variable: Variable, rows: Integers | None, size: int) -> Variable:
    name, is_numeric = variable.name, variable.numbers is not None
    cells = column_cells(name, variable.numbers if is_numeric else variable.categories)
    if len(cells if rows is None else rows) != size:
        raise _fault(name, f"has {len(cells):,} values for {size:,} objects.")
    if rows is not None:
        cells = np.where(rows == ABSENT, np.nan if cells.dtype.kind in "iuf" else np.array(None), cells[rows])
    if not is_numeric:
        return Variable(name, categories=[category_of(cell) for cell in cells.tolist()])
    try:
        numbers = as_flat(cells, FIELD)
    except InputError:
        raise _fault(name, "has `numbers` that are none. Give text as `categories`.") from None
    if np.isinf(numbers).any():
        raise _fault(name, "has an infinite value. Give a finite number, or null.")
    return Variable(name, numbers=numbers)


def category_of(cell: Any) -> str | None:
    """Return a cell as the name of a category, or None if it is missing or blank."""
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else str(cell).removesuffix(".0")
    return None if cell is None else str(cell) or None


def categories_of(variable: Variable) -> list[str | None]:
    """Return a variable's categories, or its numbers as text."""
    if variable.numbers is None:
        return variable.categories or []
    return list(map(category_of, variable.numbers))


def _fault(name: str, fault: str) -> InputError:
    return InputError(f"The variable {quoted(name)} {fault}", field=FIELD)
