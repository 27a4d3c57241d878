"""JSON lists of numbers as float64, rounded exactly as by Python's `float`. Null becomes NaN.

simdjson fills an array without making a Python object for each number.
"""

import re
from typing import Any

import numpy as np
import simdjson

from proximap.arrays import Floats
from proximap.inputs.containers import Rows

STAND_IN = b" -7e300 "  # simdjson's arrays cannot hold null, so this number takes its place.
LONG_INTEGER = re.compile(rb"(?<![\d.eE+])(?<![eE]-)\d{19,}+(?![.eE])")
SIMDJSON_ERRORS = (ValueError, TypeError, RuntimeError)


def parse_rows(text: bytes, *, null_rows: bool = False) -> Rows | None:
    """Parse a list of lists of numbers, or return None. With `null_rows`, null is an empty row."""
    try:
        rows, values = _parse(text, b"null")
    except SIMDJSON_ERRORS:
        return None
    lengths = np.array([len(row) if isinstance(row, simdjson.Array) else -1 for row in rows], np.int64)
    is_scalar = lengths < 0
    # simdjson flattens lists of any depth, so each bracket must be a row's.
    if np.count_nonzero(np.frombuffer(text, np.uint8) == ord("[")) != 1 + np.count_nonzero(~is_scalar):
        return None
    if not is_scalar.any():
        return Rows(values, lengths)
    outside = np.repeat(is_scalar, abs(lengths))
    return Rows(values[~outside], lengths.clip(0)) if null_rows and np.isnan(values[outside]).all() else None


def parse_cells(cells: bytes, missing: bytes) -> Floats | None:
    """Parse numbers between commas, where `missing` is null. Return None for anything else."""
    if cells[:1] == cells[-1:] == b'"' and cells.count(b'","') == cells.count(b","):
        cells = cells[1:-1].replace(b'","', b",")
    try:
        return None if b"[" in cells else _parse(b"[%b]" % cells, missing)[1]
    except SIMDJSON_ERRORS:
        return None


def _parse(text: bytes, missing: bytes) -> tuple[Any, Floats]:
    filled, count = re.subn(missing, STAND_IN, text) if missing[:1] in text else (text, 0)
    document, values = _flattened(filled)
    if count:
        gaps = np.flatnonzero(values == float(STAND_IN))
        if len(gaps) != count:  # The stand-in is also among the numbers.
            gaps = np.flatnonzero(values != _flattened(text.replace(missing, b" 0 "))[1])
        values[gaps] = np.nan
    return document, values


def _flattened(text: bytes) -> tuple[Any, Floats]:
    document: Any
    try:
        document = simdjson.Parser().parse(text)
    except SIMDJSON_ERRORS:  # It refuses integers beyond 64 bits, and JavaScript writes 1e20 as one.
        document = simdjson.Parser().parse(LONG_INTEGER.sub(rb"\g<0>.0", text))
    if not isinstance(document, simdjson.Array):
        raise TypeError("Not a list.")
    return document, np.frombuffer(document.as_buffer(of_type="d"))
