"""Rows of new objects that a check refuses. They get no position, and do not fail the rest of the batch."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError

Check = Callable[[Floats], object]  # Raises an `InputError` if any row of a table is at fault.


class Faults(NamedTuple):
    rows: Integers
    first: InputError  # What the check says of the whole table.


def set_aside(table: Floats, check: Check) -> tuple[Floats, Faults | None]:
    """Replace each row that `check` refuses by a valid one. Return the table, and the refused rows.

    If no row is sound, the table as a whole is at fault, and the check's error is raised.
    """
    if (error := _error_of(table, check)) is None:
        return table, None
    rows = np.array(_refused(table, check, 0), np.int64)
    if len(rows) in (0, len(table)):
        raise error
    check(table := with_stand_ins(table, rows))
    return table, Faults(rows, error)


def with_stand_ins(table: Floats, rows: Integers) -> Floats:
    """Return a copy of the table in which `rows` are replaced by the first of the other rows."""
    table = table.copy()
    table[rows] = table[np.setdiff1d(np.arange(len(rows) + 1), rows)[0]]
    return table


def _refused(table: Floats, check: Check, first: int) -> list[int]:
    """Find the refused rows by halving, and number them from `first`."""
    if _error_of(table, check) is None:
        return []
    if not (half := len(table) // 2):
        return [first]
    return _refused(table[:half], check, first) + _refused(table[half:], check, first + half)


def _error_of(table: Floats, check: Check) -> InputError | None:
    try:
        check(table)
    except InputError as error:
        return error
    return None
