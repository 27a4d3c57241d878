"""Arrow's columns that hold no numbers, as the text that a CSV file of the same table has."""

import json
import struct
from datetime import timedelta
from typing import Any
from uuid import UUID

import numpy as np

from proximap_service.formats.budget import STRING_BYTES, Budget
from proximap_service.formats.sources.arrow_arrays import as_numpy
from proximap_service.formats.sources.column import TextColumn

SAMPLE_ROWS = 1024
BLOCK_ROWS = 1 << 16
PERIOD, INTERVAL, PARQUET_INTERVAL = "pandas.period", "pandas.interval", "parquet.interval"
WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# numpy's units, by the frequencies of pandas' periods, old and new.
UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}

Extension = tuple[str, bytes]  # The name of a column's extension type, and its parameters.


def unwrapped(field: Any, column: Any) -> tuple[Any, Extension]:
    """Return a column as it is stored, and its extension type, whether or not pyarrow knows that."""
    import pyarrow as pa

    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        parameters = kind.__arrow_ext_serialize__() if isinstance(kind, pa.ExtensionType) else b""
        stored = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
        return stored, (kind.extension_name, parameters)
    given = field.metadata or {}
    return column, (
        given.get(b"ARROW:extension:name", b"").decode(),
        given.get(b"ARROW:extension:metadata", b""),
    )


def text_column(column: Any, extension: Extension, budget: Budget) -> TextColumn:
    """Return a column as text, in which null is empty and what recurs is one string.

    A type without a text raises `ArrowInvalid` or `ArrowNotImplementedError`.
    """
    import pyarrow as pa

    is_string = column.type in (pa.string(), pa.large_string())
    if (is_string or pa.types.is_temporal(column.type) or extension[0] == PERIOD) and _recurs(column):
        column = column.dictionary_encode()
    if not pa.types.is_dictionary(column.type):
        return TextColumn(_strings(column, extension, budget), np.arange(len(column)))
    words, codes = [""], np.empty(len(column), np.int64)
    dictionary, start, row = None, 0, 0
    for chunk in column.chunks:
        if dictionary is None or not chunk.dictionary.equals(dictionary):  # Batches may share one.
            dictionary, start = chunk.dictionary, len(words)
            values = pa.chunked_array([dictionary])
            if isinstance(values.type, pa.BaseExtensionType):
                values, extension = unwrapped(None, values)
            words += _strings(values, extension, budget)
        indices = as_numpy([chunk.indices.cast(pa.int32())], np.int32, -start)
        np.add(indices, np.int64(start), out=codes[row : row + len(chunk)])
        row += len(chunk)
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    if int(lengths.max()) * len(codes) > budget.limits.bytes:
        budget.check(int(lengths[codes].sum()))
    return TextColumn(words, codes)


def _recurs(column: Any) -> bool:
    """Tell whether a value repeats among the first rows."""
    import pyarrow as pa

    return not pa.types.is_interval(column.type) and len(column[:SAMPLE_ROWS].unique()) < SAMPLE_ROWS


def _strings(values: Any, extension: Extension, budget: Budget) -> list[str]:
    """Return the text of each value of a chunked array."""
    import pyarrow as pa

    budget.reserve(STRING_BYTES * len(values) + values.nbytes)
    kind, (name, parameters) = values.type, extension
    if name == PERIOD:
        texts = _periods(as_numpy(values.chunks, np.int64, 0), json.loads(parameters)["freq"])
        return [
            text if valid else "" for text, valid in zip(texts, values.is_valid().to_pylist(), strict=True)
        ]
    if name == INTERVAL:
        closed = json.loads(parameters)["closed"]
        opens, closes = (
            "[" if closed in ("left", "both") else "(",
            "]" if closed in ("right", "both") else ")",
        )
        lefts, rights = (_strings(side, ("", b""), budget) for side in values.flatten())
        return [left and f"{opens}{left}, {right}{closes}" for left, right in zip(lefts, rights, strict=True)]
    if pa.types.is_duration(kind):
        seconds = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        counts = values.cast(pa.int64()).to_pylist()
        return ["" if count is None else _span(0, 0, count / seconds) for count in counts]
    if pa.types.is_interval(kind):
        spans = [each and (each.months, each.days, each.nanoseconds / 1e9) for each in values.to_pylist()]
        return [_span(*span) if span else "" for span in spans]
    if pa.types.is_fixed_size_binary(kind):
        return ["" if value is None else _of_bytes(value, name) for value in values.to_pylist()]
    texts = values.cast(pa.large_string())
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        texts = _without_zeros(texts)
    return stripped(texts)


def stripped(texts: Any) -> list[str]:
    """Return strings without the blanks around them. One split is far quicker than a conversion of each."""
    import pyarrow as pa
    import pyarrow.compute as pc

    # Made from buffers, since `pa.scalar` and `pa.array` import pandas if that is installed.
    marks = pa.Array.from_buffers(
        pa.large_string(), 2, [None, pa.py_buffer(struct.pack("=3q", 0, 0, 1)), pa.py_buffer(b"\0")]
    )
    words: list[str] = []
    for chunk in texts.chunks:
        for start in range(0, len(chunk), BLOCK_ROWS):
            block = chunk[start : start + BLOCK_ROWS]
            block.validate(full=True)
            block = pc.utf8_trim_whitespace(block)
            ended = pc.binary_join_element_wise(block, marks[0], marks[1], null_handling="replace")
            _, offsets, data = ended.buffers()
            first, last = np.frombuffer(offsets, np.int64, len(ended) + 1)[[0, -1]]
            split = str(memoryview(data)[first : last - 1], "utf-8").split("\0")
            words += split if len(split) == len(block) else [text or "" for text in block.to_pylist()]
    return words


def _without_zeros(times: Any) -> Any:
    """Drop the fractions of seconds if all are zero, and then the times of day if all are midnight."""
    import pyarrow.compute as pc

    for zeros, kept in ((r"\.0+(Z|[-+]\d+)?$", r"\1"), (" 00:00:00$", "")):
        if pc.all(pc.match_substring_regex(times, zeros)).as_py():
            times = pc.replace_substring_regex(times, zeros, kept)
    return times


def _periods(ordinals: Any, frequency: str) -> list[str]:
    """Write pandas' periods, which count from the one that holds the start of 1970, as pandas does."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit == "Q":
        return [f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}" for ordinal in ordinals.tolist()]
    if unit == "W":
        ends = 7 * ordinals - 4 + WEEKDAYS.index(anchor or "SUN")
        return list(map("{}/{}".format, _periods(ends - 6, "D"), _periods(ends, "D")))
    if unit == "B":
        return _periods((ordinals + 3) // 5 * 7 + (ordinals + 3) % 5 - 3, "D")
    unit = UNITS.get(unit, unit)
    times = ordinals.astype(f"datetime64[{unit}]").astype(f"datetime64[{'m' if unit == 'h' else unit}]")
    return [text.replace("T", " ") for text in np.datetime_as_string(times).tolist()]


def _span(months: int, days: int, seconds: float) -> str:
    """Write a length of time, such as `1 day, 2:30:00`."""
    whole_days, rest = divmod(abs(seconds), 86_400)
    days += int(whole_days if seconds > 0 else -whole_days)
    parts = [
        f"{count} {unit}{'s' * (abs(count) != 1)}"
        for count, unit in ((months, "month"), (days, "day"))
        if count
    ]
    return ", ".join([*parts, f"{'-' * (seconds < 0)}{timedelta(seconds=rest)}"])


def _of_bytes(value: bytes, extension: str) -> str:
    """Write bytes of a fixed length: Parquet's interval, text, a UUID, or else hexadecimal digits."""
    if extension == PARQUET_INTERVAL:
        months, days, milliseconds = struct.unpack("<3I", value)
        return _span(months, days, milliseconds / 1000)
    text = value.decode(errors="surrogateescape").rstrip("\0")
    if extension != "arrow.uuid" and text and text.isprintable():
        return text.strip()
    return str(UUID(bytes=value)) if len(value) == 16 else f"0x{value.hex()}"
