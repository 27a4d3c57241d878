"""Splitting arguments such as DataFrames into their values and labels.

pandas' and scikit-bio's objects are known by their attributes, so neither package is imported.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from proximap.errors import InputError, quoted
from proximap.inputs.tables import as_flat, read_numbers

# The labels along an axis. A range is pandas' default index, which may stand for positions only.
Keys = list[str] | range


@dataclass(frozen=True)
class Labelled:
    """A column or a table, with the labels that it came with."""

    values: NDArray[Any]
    rows: Keys
    columns: Keys | None = None
    is_ordered: bool = True  # False for a mapping, which cannot be read by position.

    # A call's cost is estimated from these, whether its tables carry labels or not.
    shape = property(lambda self: self.values.shape)
    size = property(lambda self: self.values.size)
    nbytes = property(lambda self: self.values.nbytes)


def labelled(given: Any, field: str) -> Labelled | None:
    """Split a DataFrame, Series, DistanceMatrix, mapping or result into values and labels.

    Return None for anything else.
    """
    if isinstance(given, Labelled):
        return given
    if is_mapping(given):
        return _of_mapping(given, field)
    if is_frame(given):
        return Labelled(_numbers_of_frame(given, field), row_keys(given), keys_of(given.columns))
    if hasattr(given, "to_numpy") and hasattr(given, "index"):
        return Labelled(cells_of(given), keys_of(given.index))
    if hasattr(given, "redundant_form"):
        return Labelled(given.redundant_form(), list(given.ids), list(given.ids))
    if hasattr(given, "coordinates"):
        return Labelled(given.coordinates, getattr(given, "labels", None) or range(len(given.coordinates)))
    return None


def densified(given: Any) -> Any:
    """Return a sparse matrix as an array, with zeros where nothing is stored, and anything else unchanged."""
    return given.toarray() if is_sparse_matrix(given) else given


def is_sparse_matrix(given: Any) -> bool:
    return hasattr(given, "nnz") and scipy.sparse.issparse(given)  # The first test avoids importing scipy.


def is_mapping(given: Any) -> bool:
    return isinstance(given, Mapping) and not is_sparse_matrix(given)  # scipy's `dok_array` is a dict.


def is_networkx(given: Any) -> bool:
    return hasattr(given, "is_multigraph") and hasattr(given, "edges")


def is_frame(given: Any) -> bool:
    return hasattr(given, "to_numpy") and hasattr(given, "columns")


def is_categorical(column: Any) -> bool:
    """Tell whether a column's dtype is pandas' `category`, or polars' `Categorical` or `Enum`."""
    return str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum"))


def named_columns(frame: Any) -> list[tuple[Any, Any]]:
    """Return a DataFrame's columns with their names, which pandas allows to repeat."""
    return list(frame.items()) if hasattr(frame, "items") else [(name, frame[name]) for name in frame.columns]


def row_keys(frame: Any) -> Keys:
    """Return the labels of a DataFrame's rows. polars has none."""
    return keys_of(frame.index) if hasattr(frame, "index") else range(len(frame))


def keys_of(index: Iterable[Any]) -> Keys:
    """Return an index's labels as text, or as a range if they are 0, 1, 2, …

    Labels are compared as text, since pandas reads a row's 101 as a number and a column's as '101'.
    """
    keys = index.tolist() if hasattr(index, "tolist") else list(index)
    counts_up = all(type(key) is int and key == place for place, key in enumerate(keys))
    return range(len(keys)) if counts_up else list(map(str, keys))


def cells_of(given: Any) -> NDArray[Any]:
    """Return the values of a Series or DataFrame as an array, with None for pandas' `NA`."""
    values = np.asarray(given.to_numpy())
    return np.asarray(np.frompyfunc(_cell, 1, 1)(values)) if values.dtype == object else values


def texts_of(cells: Iterable[Any], field: str) -> list[str]:
    """Return numbers or categories as strings, for use as names. Refuse a missing one."""
    if set(map(type, cells := list(cells))) <= {str}:
        return cells
    names = []
    for place, cell in enumerate(map(_cell, cells)):
        if cell is None or (isinstance(cell, float | np.floating) and np.isnan(cell)):
            raise InputError(f"`{field}`[{place}] is missing. Give it a name.", field=field.partition(".")[0])
        names.append(str(cell))
    return names


def _cell(value: Any) -> Any:
    return None if type(value).__name__ == "NAType" else value


def _numbers_of_frame(frame: Any, field: str) -> NDArray[Any]:
    if (values := cells_of(frame)).dtype.kind in "biuf" or not values.size:
        return values
    named = zip(frame.columns, values.T, strict=True)
    return np.column_stack([numbers_of_column(name, cells, field) for name, cells in named])


def numbers_of_column(name: Any, cells: NDArray[Any], field: str) -> NDArray[Any]:
    """Return a DataFrame's column as floats, with booleans as 0 and 1."""
    if cells.dtype.kind in "biuf":
        return as_flat(cells, field)
    try:
        return as_flat([int(cell) if isinstance(cell, bool) else cell for cell in cells], field)
    except InputError:
        raise InputError(
            f"The column {quoted(name)} of `{field}` does not hold numbers. If it holds labels, make "
            "it the index; else leave it out. A table with two columns of labels is `pairs`.",
            field=field,
        ) from None


def _of_mapping(given: Mapping[Any, Any], field: str) -> Labelled:
    """Read a mapping from labels to single values, to rows, or to further mappings. None is missing."""
    rows, cells, columns = list(map(str, given)), list(given.values()), None
    first: Any = next((cell for cell in cells if cell is not None), None)
    if isinstance(first, str) or not hasattr(first, "__len__"):
        return Labelled(np.fromiter(cells, object, len(cells)), rows, is_ordered=False)
    if all(hasattr(cell, "items") for cell in cells):
        inner = [{str(key): value for key, value in cell.items()} for cell in cells]
        columns = list(dict.fromkeys(chain.from_iterable(inner)))
        cells = [list(map(row.get, columns)) for row in inner]
    cells = [[None] * len(first) if cell is None else cell for cell in cells]
    return Labelled(read_numbers(cells, field, rows, gaps=True), rows, columns, is_ordered=False)
