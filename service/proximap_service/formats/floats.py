"""JSON lists of numbers as float64, rounded exactly as by Python's `float`. Null becomes NaN.

simdjson makes no Python object for a number, and is three times as fast as msgspec. msgspec decides on what
simdjson refuses: it reads integers beyond 64 bits, and says where a fault is.
"""

import re
import struct
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from proximap.arrays import Floats
from proximap.inputs.containers import Rows

try:
    import simdjson
except ImportError:  # It has no wheels for Python 3.14.
    simdjson = None  # type: ignore[assignment, unused-ignore]

# simdjson's arrays cannot hold null, so this number stands in for it.
STAND_IN = b" -7e300 "
SIMDJSON_ERRORS = (ValueError, TypeError, RuntimeError)

Row = list[float | None]
ROWS = msgspec.json.Decoder(list[Row])
ROWS_OR_NULLS = msgspec.json.Decoder(list[Row | None])
QUOTED_OR_NOT = msgspec.json.Decoder(Row, strict=False)


def parse_rows(text: bytes, decoder: msgspec.json.Decoder[Any]) -> Rows:
    """A list of lists. A null row, if `decoder` allows one, is empty. Raises msgspec's errors."""
    if simdjson:
        with suppress(*SIMDJSON_ERRORS):
            rows, values = _by_simdjson(text, b"null")
            # simdjson flattens lists of any depth, so each bracket must be a row's.
            if np.count_nonzero(np.frombuffer(text, np.uint8) == ord("[")) == len(rows) + 1:
                return Rows(values, np.fromiter(map(len, rows), np.int64))
    lists = [row or [] for row in decoder.decode(text)]
    return Rows(_packed([*chain.from_iterable(lists)]), np.fromiter(map(len, lists), np.int64))


def parse_cells(cells: bytes, missing: bytes) -> Floats | None:
    """Numbers with commas between them, where `missing` is null. None if there is anything else."""
    text = b"[%b]" % cells
    if simdjson and b"[" not in cells:
        with suppress(*SIMDJSON_ERRORS):
            return _by_simdjson(text, missing)[1]
    try:
        return _packed(QUOTED_OR_NOT.decode(text.replace(missing, b"null")))
    except (msgspec.DecodeError, UnicodeError):
        return None


def _by_simdjson(text: bytes, missing: bytes) -> tuple[Any, Floats]:
    filled, count = re.subn(missing, STAND_IN, text) if missing[:1] in text else (text, 0)
    document: Any = simdjson.Parser().parse(filled)
    values = np.frombuffer(document.as_buffer(of_type="d"))
    if count:
        gaps = np.flatnonzero(values == float(STAND_IN))
        if len(gaps) != count:
            raise ValueError("The stand-in for null is also among the numbers.")
        values[gaps] = np.nan
    return document, values


def _packed(numbers: Row) -> Floats:
    try:
        return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # Twice as fast as numpy.
    except struct.error:  # There is a None.
        return np.array(numbers, np.float64)
