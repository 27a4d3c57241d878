"""Numbers as float64 arrays, and errors that name their cell."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers, Reals
from proximap.errors import InputError, quoted
from proximap.inputs.containers import Rows
from proximap.options import MAX_DIMENSIONS
from proximap.runtime.run import blocks

# Features and coordinates are at most this large, so that sums of squares stay finite. As a plain float it
# would overflow in a comparison with float32.
LARGEST = np.float64(1e140)
MOST_ROWS = 2**31 - 1  # Lists of pairs hold objects in 32 bits.
NAMED = 5
Test = Callable[[Floats], NDArray[np.bool_]]


def as_flat(given: Any, field: str, row: int | None = None) -> Floats:
    """Return a flat list of numbers as float64, with NaN for None.

    `row` is its place in a table, for errors.
    """
    if isinstance(given, list | tuple) and not set(map(type, given)) <= {int, float, type(None)}:
        array = np.fromiter(given, object, len(given))
    else:
        array = np.asarray(given)
    place = f"`{field}`" if row is None else f"`{field}`[{row}]"
    if array.ndim != 1:
        raise InputError(f"{place} must be a flat list of numbers.", field=field)
    if array.dtype.kind not in "biuf":
        for column, value in enumerate(array):
            if value is not None and (isinstance(value, bool) or not isinstance(value, Real)):
                cell = None if row is None else (row, column)
                raise InputError(f"{place}[{column}] is not a number.", field=field, cell=cell)
    return _as_floats(array if not np.ma.isMaskedArray(given) else given, field)


def as_whole(given: Any, field: str) -> Integers:
    """Return indices or counts as int64.

    Refuse any that is fractional, negative or would wrap around, since the kernels do not check their bounds.
    """
    array = given if type(given) is np.ndarray and given.dtype.kind in "iu" else as_flat(given, field)
    if array.ndim != 1:
        raise InputError(f"`{field}` must be a flat list of numbers.", field=field)
    is_whole = array.dtype.kind != "f" or (array == np.floor(array)).all()
    if not (is_whole and array.min(initial=0) >= 0 and int(min(array.max(initial=0), 2.0**40)) <= MOST_ROWS):
        raise InputError(f"`{field}` must hold whole numbers from 0 to {MOST_ROWS:,}.", field=field)
    return np.ascontiguousarray(array, np.int64)


def as_table(given: Any, field: str) -> Floats | Rows:
    """Return rows of numbers as one float64 array, or as `Rows` if their lengths differ."""
    if not isinstance(given, Rows | list | tuple):
        array = np.asanyarray(given)
        if array.ndim == 2 and array.dtype.kind in "biuf":
            return _as_floats(array, field)
        if array.ndim == 0 or (array.ndim != 2 and array.dtype.kind != "O"):
            hint = " A flat list of distances is `condensed`." if field == "distances" else ""
            raise InputError(f"`{field}` must be rows of numbers.{hint}", field=field)
        given = list(array)
    if not isinstance(given, Rows):
        rows = [as_flat(row, field, index) for index, row in enumerate(given)]
        given = Rows(np.concatenate([np.empty(0), *rows]), np.array([len(row) for row in rows], np.int64))
    values, lengths = as_flat(given.values, f"{field}.values"), as_whole(given.lengths, f"{field}.lengths")
    if lengths.sum() != len(values):
        message = f"The `lengths` of `{field}` add up to {lengths.sum()}, but it has {len(values)} `values`."
        raise InputError(message, field=field)
    if len(lengths) and (lengths != lengths[0]).any():
        return Rows(values, lengths)
    return values.reshape(len(lengths), lengths[0] if len(lengths) else 0)


def read_numbers(
    given: Any, field: str, labels: Sequence[str] | None = None, *, gaps: bool = False
) -> Floats:
    """Return rows of one length as a float64 array. Values must be finite, or missing if `gaps` is set."""
    table = as_table(given, field)
    if isinstance(table, Rows):
        raise ragged(table, np.full(len(table.lengths), np.bincount(table.lengths).argmax()), field)
    return checked_numbers(table, field, labels, gaps=gaps)


def checked_numbers(table: Reals, field: str, labels: Sequence[str] | None, *, gaps: bool = False) -> Reals:
    if not table.size:
        raise InputError(f"`{field}` is empty.", field=field)
    if not -LARGEST <= table.min() <= table.max() <= LARGEST:
        refuse_cell(table, np.isinf, field, "is infinite. Give a finite number.", labels)
        fault = f"is beyond ±{LARGEST:g}, too large to square. Use a larger unit."
        refuse_cell(table, lambda block: np.abs(block) > LARGEST, field, fault, labels)
        if not gaps:
            refuse_cell(table, np.isnan, field, "is missing. Fill it in, or leave out its row.", labels)
    return table


def read_map(given: Any, field: str, labels: Sequence[str] | None = None) -> Floats:
    coordinates = read_numbers(given, field, labels)
    if (columns := coordinates.shape[1]) > MAX_DIMENSIONS:
        raise InputError(f"`{field}` has {columns} columns; {MAX_DIMENSIONS} is the most.", field=field)
    return coordinates


def ragged(table: Rows, expected: NDArray[np.int64], field: str) -> InputError:
    """Return an error about the first row whose length is not the `expected` one."""
    row = int(np.argmax(table.lengths != expected))
    found, wanted = int(table.lengths[row]), int(expected[row])
    message = f"`{field}`[{row}] has {found} values where the other rows call for {wanted}."
    return InputError(message, field=field, cell=(row, min(found, wanted)))


def find_cell(table: Floats, test: Test) -> tuple[int, int] | None:
    """Return the row and column of the first cell for which `test` is true, or None."""
    for first, last in blocks(len(table), table.shape[1]):
        if (hits := test(table[first:last])).any():
            row, column = divmod(int(hits.argmax()), table.shape[1])
            return first + row, column
    return None


def refuse_cell(
    table: Floats, test: Test, field: str, fault: str, labels: Sequence[str] | None = None
) -> None:
    if cell := find_cell(table, test):
        name = f" (of {quoted(labels[cell[0]])})" if labels and cell[0] < len(labels) else ""
        raise InputError(f"`{field}`[{cell[0]}][{cell[1]}]{name} {fault}", field=field, cell=cell)


def name_of(index: int, labels: Sequence[str] | None, kind: str = "object") -> str:
    return f"{kind} {index}" if labels is None else quoted(labels[index])


def names_of(indices: Integers, labels: Sequence[str] | None, kind: str = "object") -> str:
    """Name the first few of these objects for a message, and count the rest."""
    shown = ", ".join(name_of(index, labels, kind) for index in indices[:NAMED])
    return shown if len(indices) <= NAMED else f"{shown} and {len(indices) - NAMED:,} more"


def _as_floats(array: Any, field: str) -> Floats:
    if type(array) is np.ndarray and array.dtype == np.float64 and array.flags.carray:
        return array
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            floats = np.require(
                np.ma.filled(array.astype(np.float64, copy=False), np.nan), np.float64, ["C", "A", "E"]
            )
    except OverflowError:
        raise InputError(f"`{field}` holds a number too large for float64.", field=field) from None
    return floats
