"""Parquet files, and Arrow's files (Feather 2) and streams, read by pyarrow."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import Any, BinaryIO

import numpy as np

from proximap.arrays import Reals
from proximap.errors import InputError, LimitError, quoted
from proximap.inputs.containers import objects_of
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.arrow_arrays import as_numpy, copy_rows
from proximap_service.formats.sources.arrow_sizes import FILE_MAGIC, stated_size
from proximap_service.formats.sources.arrow_texts import (
    INTERVAL,
    PARQUET_INTERVAL,
    PERIOD,
    text_column,
    unwrapped,
)
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.lines import LINE_CELLS
from proximap_service.formats.sources.sample import WIDEST_LIST
from proximap_service.formats.sources.stored import StoredTable

PARQUET = b"PAR1\x15"
ARROW = (FILE_MAGIC + b"\0", b"\xff\xff\xff\xff")  # A file, and a stream.
LISTED_BYTES = 32  # What a row of a list takes once it is read.
MARGIN_ROWS = 64  # Rows that may be no objects, such as totals.
FEATURE_ROWS = re.compile(r"#OTU[ _]?ID", re.IGNORECASE)  # The name above features whose samples are columns.
LONG_CHUNK = 1 << 17
INDEX_BYTES = 4  # The most that a value takes in a chunk that only refers to its dictionary.
UNNAMED_INDEX = "__index_level_"


def open_parquet(file: BinaryIO, options: FileOptions, budget: Budget) -> StoredTable:
    """Read a Parquet file as columns of numbers and of text."""
    return _open("parquet", _load_parquet, file, options, budget)


def open_arrow(file: BinaryIO, options: FileOptions, budget: Budget) -> StoredTable:
    """Read an Arrow file or stream as columns of numbers and of text."""
    return _open("arrow", _load_arrow, file, options, budget)


def _open(
    kind: str,
    load: Callable[[bytes, FileOptions, Budget], Any],
    file: BinaryIO,
    options: FileOptions,
    budget: Budget,
) -> StoredTable:
    """Load a table with `load` and convert it. Any failure of pyarrow's is a refusal that names `kind`."""
    import pyarrow as pa

    options.refuse(("encoding", "delimiter", "decimal", "skip_lines", "sheet"), "Parquet or Arrow")
    budget.reserve(file.seek(0, io.SEEK_END))
    file.seek(0)
    try:
        table = _stored(load(file.read(), options, budget), options, budget)
    except InputError:
        raise
    except (
        pa.ArrowException,
        OSError,
        struct.error,
        ValueError,
        LookupError,
        TypeError,
        OverflowError,
        EOFError,
        AssertionError,  # From the types of pandas, if that is imported.
    ):
        raise UnreadableError(f"The {kind.title()} file is damaged, cut short or encrypted.") from None
    pa.default_memory_pool().release_unused()
    return table


def _load_parquet(content: bytes, options: FileOptions, budget: Budget) -> Any:
    """Load a Parquet file as an Arrow table, once the sizes in its footer are within the limits."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(content))
    _check_shape(metadata.num_rows, metadata.num_columns, budget)
    _check_rows(metadata.num_rows, metadata.schema.to_arrow_schema(), options, budget)
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    budget.hold(
        max(8 * metadata.num_rows * metadata.num_columns, sum(each.total_byte_size for each in groups))
    )
    listed = 0
    encodings: dict[int, set[str]] = {}
    for index, column in _texts_and_lists(content, metadata).items():
        for chunk in (group.column(index) for group in groups):
            listed += chunk.num_values if column.max_repetition_level else 0
            if column.physical_type == "BYTE_ARRAY":
                encodings.setdefault(index, set()).update(chunk.encodings)
    budget.hold(8 * listed)
    # Kept in a dictionary, a string that many rows share is not copied for each.
    shared = [
        index
        for index, used in encodings.items()
        if any("DICTIONARY" in name for name in used)
        and not any("DELTA" in name for name in used)
        and not _is_better_plain(content, metadata, index, budget)
    ]
    parquet = pq.ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=shared)
    return _with_intervals_marked(parquet.read(use_threads=False), metadata.schema)


def _is_better_plain(content: bytes, metadata: Any, index: int, budget: Budget) -> bool:
    """Tell whether a column's strings mostly differ, as labels do, and are short enough to copy for each row.

    A writer gives up its dictionary for such a column, and to build one again takes most of the reading.
    """
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    column = metadata.schema.column(index)
    chunks = [metadata.row_group(group).column(index) for group in range(metadata.num_row_groups)]
    size, rows = sum(chunk.total_uncompressed_size for chunk in chunks), metadata.num_rows
    if column.path != column.name or rows < LONG_CHUNK * len(chunks) or size <= INDEX_BYTES * rows:
        return False
    parquet = pq.ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=[index])
    copied = 0
    for group, chunk in enumerate(chunks):  # The first row of a group comes with its whole dictionary.
        for batch in islice(parquet.iter_batches(1, [group], [column.path], use_threads=False), 1):
            if batch.num_columns != 1 or not pa.types.is_dictionary(batch[0].type):
                return False
            copied += chunk.num_values * (pc.max(pc.binary_length(batch[0].dictionary)).as_py() or 0)
    if copied > min(4 * size, budget.limits.bytes):
        return False
    budget.reserve(copied)
    return True


def _with_intervals_marked(table: Any, schema: Any) -> Any:
    """Name the type of Parquet's intervals, which pyarrow gives as mere bytes, as an extension's is named."""
    import pyarrow as pa

    if pa.binary(12) not in table.schema.types:
        return table
    names = {column.path for column in schema if column.converted_type == "INTERVAL"}
    mark = {"ARROW:extension:name": PARQUET_INTERVAL}
    fields = [field.with_metadata(mark) if field.name in names else field for field in table.schema]
    return pa.Table.from_arrays(table.columns, schema=pa.schema(fields, table.schema.metadata))


def _texts_and_lists(content: bytes, metadata: Any) -> dict[int, Any]:
    """Return the columns whose size the shape does not tell, by index. Their chunks are safe to look at.

    On a damaged description of a chunk, `RowGroupMetaData.column` aborts the process. A reader that buffers
    ahead parses those of all row groups for its first row, and raises an error instead.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {
        index: column
        for index, column in enumerate(map(metadata.schema.column, range(metadata.num_columns)))
        if column.physical_type == "BYTE_ARRAY" or column.max_repetition_level
    }
    if columns:
        parquet = pq.ParquetFile(pa.BufferReader(content), metadata=metadata, pre_buffer=True)
        paths = [column.path for column in columns.values()]
        next(parquet.iter_batches(1, columns=paths, use_threads=False), None)
    return columns


def _load_arrow(content: bytes, options: FileOptions, budget: Budget) -> Any:
    """Load a file or stream as an Arrow table, once the sizes that it states are within the limits."""
    import pyarrow as pa

    rows, size = stated_size(content)
    budget.check(size)
    opener = pa.ipc.open_file if content.startswith(FILE_MAGIC) else pa.ipc.open_stream
    reader = opener(content, options=pa.ipc.IpcReadOptions(use_threads=False))
    _check_shape(rows, len(reader.schema), budget)
    _check_rows(rows, reader.schema, options, budget)
    budget.reserve(size)
    table = reader.read_all()
    table.validate(full=True)  # The reader trusts a file's offsets and indices.
    return table


def _check_rows(rows: int, schema: Any, options: FileOptions, budget: Budget) -> None:
    """Refuse a table whose rows, by the options and its columns, must stand for too many objects.

    The rows of a list of pairs or edges, of a long table, and of features by samples are not objects.
    """
    import pyarrow as pa

    limits, fewest = budget.limits, rows - MARGIN_ROWS
    if len(schema) > 1 and (options.input != "points" or len(options.long) == 3):
        budget.check(LISTED_BYTES * fewest)
    if options.input == "points":
        is_turned = options.objects_in == "columns" or any(map(FEATURE_ROWS.match, schema.names))
        if is_turned or len(options.long) == 3 or fewest <= limits.points:
            return
        try:
            limits.check_objects(rows, points=True)
        except LimitError as error:
            keys = sum(not (pa.types.is_floating(kind) or pa.types.is_nested(kind)) for kind in schema.types)
            hint = " If a row is one cell of a long table, name its columns with `long`."
            raise LimitError(f"{error}{hint * (keys >= 2 and len(schema) >= 3)}") from None
    elif options.input == "distances" and options.layout != "pairs" and not options.names_columns:
        if fewest <= max(limits.points, limits.objects):  # As metadata, it may have a row for each point.
            return
        if len(schema) == 1 and not pa.types.is_nested(schema.types[0]):
            limits.check_objects(objects_of(fewest))
        elif len(schema) > WIDEST_LIST or options.layout == "matrix":
            limits.check_objects(rows)


def _check_shape(rows: int, columns: int, budget: Budget) -> None:
    """Refuse a table that is empty, too wide, or over the limit at 8 bytes a cell."""
    if not rows or not columns:
        raise UnreadableError("The table is empty.")
    if columns > LINE_CELLS:
        raise LimitError(f"The table has more columns than the limit of {LINE_CELLS:,}.")
    budget.check(8 * rows * columns)


def _stored(table: Any, options: FileOptions, budget: Budget) -> StoredTable:
    """Sort the columns into numbers and text. A column of vectors becomes one column per element."""
    import pyarrow as pa

    names: list[str] = []
    numbers: list[Any] = []  # Arrow's columns of floats, and an array for each column of vectors.
    texts: dict[int, TextColumn] = {}
    rows = table.num_rows
    ignored = {name.strip().casefold() for name in options.ignore_columns}
    for name, field, stored, is_label in _columns(table):
        column, extension = unwrapped(field, stored)
        kind, is_time = column.type, extension[0] in (PERIOD, INTERVAL)
        is_number = _is_number(kind) or (pa.types.is_boolean(kind) and options.input == "points")
        is_ignored = not ignored.isdisjoint((name.strip().casefold(), str(len(names) + 1)))
        if pa.types.is_nested(kind) and not is_time and not is_ignored:
            vectors = _vectors(name, column, budget)
            numbers.append(vectors)
            names += (f"{name}[{place}]" for place in range(vectors.shape[1]))
            continue
        if is_number and not (is_label or is_time) and (found := _floats(column)) is not None:
            numbers.append(found)
        else:
            try:
                texts[len(names)] = text_column(column, extension, budget)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                if not is_ignored:
                    raise InputError(
                        f"The column {quoted(name)} holds neither numbers nor text. Name it in "
                        "`ignore_columns`."
                    ) from None
                texts[len(names)] = TextColumn([""], np.zeros(rows, np.int64))
        names.append(name)
    _check_shape(rows, len(names), budget)
    budget.reserve(8 * rows * len(names))
    # Only points are mapped in single precision.
    is_single = options.input == "points" and all(
        part.dtype == np.float32 if isinstance(part, np.ndarray) else part.type == pa.float32()
        for part in numbers
    )
    values: Reals = np.empty((rows, len(names) - len(texts)), np.float32 if is_single else np.float64)
    _fill(values, numbers)
    return StoredTable(names, values, texts)


def _fill(values: Reals, parts: list[Any]) -> None:
    """Copy Arrow's columns and arrays of vectors, in their order, into the columns of `values`."""
    start = 0
    for are_vectors, (*run,) in groupby(parts, lambda part: isinstance(part, np.ndarray)):
        stop = start + (sum(part.shape[1] for part in run) if are_vectors else len(run))
        if are_vectors:
            np.concatenate(run, axis=1, out=values[:, start:stop])
        else:
            copy_rows(run, values[:, start:stop])
        start = stop


def _columns(table: Any) -> Iterator[tuple[str, Any, Any, bool]]:
    """Yield each column's name, field and values, and whether they are names even if they are numbers.

    pandas' index comes first. One without a name is a column without a name, as `to_csv` writes it.
    """
    import pyarrow as pa

    described = dict(table.schema.pandas_metadata or {})
    index = described.get("index_columns", [])
    classes = {
        each["field_name"] for each in described.get("columns", []) if each["pandas_type"] == "categorical"
    }
    for level in index:
        if isinstance(level, dict):  # A range is described, and not stored.
            labels = range(level["start"], level["stop"], level["step"])
            if len(labels) == table.num_rows and (level["name"] or labels != range(len(labels))):
                buffer = pa.py_buffer(np.arange(labels.start, labels.stop, labels.step, dtype=np.int64))
                values = pa.chunked_array([pa.Array.from_buffers(pa.int64(), len(labels), [None, buffer])])
                yield str(level["name"] or ""), pa.field("", pa.int64()), values, bool(level["name"])
        elif level in table.column_names:
            is_named = not level.startswith(UNNAMED_INDEX)
            yield level if is_named else "", table.field(level), table[level], is_named
    for field, column in zip(table.schema, table.columns, strict=True):
        if field.name not in index:
            yield field.name, field, column, field.name in classes


def _is_number(kind: Any) -> bool:
    """Tell whether an Arrow type holds numbers, or nothing at all."""
    from pyarrow import types

    return any(test(kind) for test in (types.is_floating, types.is_integer, types.is_decimal, types.is_null))


def _floats(column: Any) -> Any:
    """Return a column as floats, or None for whole numbers that a float would round, such as long ids."""
    import pyarrow as pa

    try:
        return column if column.type in (pa.float32(), pa.float64()) else column.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _vectors(name: str, column: Any, budget: Budget) -> Reals:
    """Return a column of equally long lists of numbers, such as embeddings, as an array of rows."""
    import pyarrow.compute as pc

    if _is_number(getattr(column.type, "value_type", column.type)) and not column.null_count:
        shortest, longest = pc.min_max(pc.list_value_length(column)).as_py().values()
        budget.hold(8 * len(column) * longest)
        if shortest == longest > 0 and (values := _floats(pc.list_flatten(column))) is not None:
            dtype = np.float32 if values.type.bit_width == 32 else np.float64
            return np.asarray(as_numpy(values.chunks, dtype, np.nan)).reshape(len(column), longest)
    raise InputError(
        f"The column {quoted(name)} holds neither numbers, text, nor lists of numbers of one length. Name "
        "it in `ignore_columns`."
    )
