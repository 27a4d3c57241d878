"""A JSON list of matrices, read into one array with three axes."""

import re
from collections.abc import Callable

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.containers import Rows
from proximap.inputs.source_forms import check_source_count
from proximap_service.formats.json.numbers import read_table
from proximap_service.formats.json.stream import JsonStream

MATRIX_START = re.compile(rb"\[\s*(null\s*,\s*)*+\[")  # Its first rows may be null.


def read_tables(stream: JsonStream, name: str, check_shape: Callable[[int, int], None]) -> Floats:
    """Read square matrices of one size. A row may be null, for an object that a source lacks."""
    stream.expect(b"[")
    values, count, size = bytearray(), 0, 0
    while not stream.take(b"]"):
        if count:
            stream.expect(b",")
        if stream.next_byte() != b"[" or not MATRIX_START.match(stream.window()):
            raise InputError(
                f"`{name}` must be a list of square matrices; see its entry {count}.", field=name
            )
        try:
            table = read_table(stream, f"{name}[{count}]", check_shape, null_rows=True, nested=True)
        except InputError as error:
            raise type(error)(str(error), field=name) from None
        rows = len(table.lengths if isinstance(table, Rows) else table)
        if isinstance(table, Rows) or table.shape != (size := size or rows,) * 2:
            raise InputError(
                f"`{name}[{count}]` must have {size or rows:,} rows of as many values. Write null for what "
                "is missing, such as a triangle or an object.",
                field=name,
            )
        values += table.data
        check_source_count(count := count + 1)
    return np.frombuffer(values, np.float64).reshape(count, size, size)
