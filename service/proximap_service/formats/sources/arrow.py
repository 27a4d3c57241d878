"""Parquet files, and Arrow's files (Feather 2) and streams, read by pyarrow."""

import io
import struct
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, BinaryIO

import numpy as np

from proximap.arrays import Integers, Reals
from proximap.errors import InputError, LimitError, quoted
from proximap_service.formats.budget import STRING_BYTES, Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.arrow_arrays import as_numpy, copy_rows
from proximap_service.formats.sources.arrow_sizes import FILE_MAGIC, unpacked_sizes
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.lines import LINE_CELLS
from proximap_service.formats.sources.stored import StoredTable

PARQUET = b"PAR1\x15"
ARROW = (FILE_MAGIC + b"\0", b"\xff\xff\xff\xff")  # A file, and a stream.
SAMPLE_ROWS = 1024
UNNAMED_INDEX = "__index_level_"


def open_parquet(file: BinaryIO, options: FileOptions, budget: Budget) -> StoredTable:
    return _open("parquet", _load_parquet, file, options, budget)


def open_arrow(file: BinaryIO, options: FileOptions, budget: Budget) -> StoredTable:
    return _open("arrow", _load_arrow, file, options, budget)


def _open(
    kind: str, load: Callable[[bytes, Budget], Any], file: BinaryIO, options: FileOptions, budget: Budget
) -> StoredTable:
    import pyarrow as pa

    options.refuse(("encoding", "delimiter", "decimal", "skip_lines", "sheet"), "Parquet or Arrow")
    budget.reserve(file.seek(0, io.SEEK_END))
    file.seek(0)
    try:
        table = _stored(load(file.read(), budget), options, budget)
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
    ):
        raise UnreadableError(f"The {kind.title()} file is damaged, cut short or encrypted.") from None
    pa.default_memory_pool().release_unused()
    return table


def _load_parquet(content: bytes, budget: Budget) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(content))
    _check_shape(metadata.num_rows, metadata.num_columns, budget)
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
        if any("DICTIONARY" in name for name in used) and not any("DELTA" in name for name in used)
    ]
    parquet = pq.ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=shared)
    return parquet.read(use_threads=False)


def _texts_and_lists(content: bytes, metadata: Any) -> dict[int, Any]:
    """The columns whose size the table's shape does not tell, by index. Their chunks are safe to look at.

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


def _load_arrow(content: bytes, budget: Budget) -> Any:
    import pyarrow as pa

    budget.hold(sum(unpacked_sizes(content)))
    reader = pa.ipc.open_file if content.startswith(FILE_MAGIC) else pa.ipc.open_stream
    table = reader(content, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
    _check_shape(table.num_rows, table.num_columns, budget)
    table.validate(full=True)  # The reader trusts a file's offsets and indices.
    return table


def _check_shape(rows: int, columns: int, budget: Budget) -> None:
    if not rows or not columns:
        raise UnreadableError("The table is empty.")
    if columns > LINE_CELLS:
        raise LimitError(f"The table has more columns than the limit of {LINE_CELLS:,}.")
    budget.check(8 * rows * columns)


def _stored(table: Any, options: FileOptions, budget: Budget) -> StoredTable:
    import pyarrow as pa

    names: list[str] = []
    numbers: list[Any] = []  # Arrow's columns of floats, and an array for each column of vectors.
    texts: dict[int, TextColumn] = {}
    rows = table.num_rows
    for name, column, is_label in _columns(table):
        kind = column.type
        is_flag = pa.types.is_boolean(kind) and options.input == "points"
        if pa.types.is_nested(kind) and name in options.ignore_columns:
            texts[len(names)] = TextColumn([""], np.zeros(rows, np.int64))
        elif pa.types.is_nested(kind):
            vectors = _vectors(name, column, budget)
            numbers.append(vectors)
            names += (f"{name}[{place}]" for place in range(vectors.shape[1]))
            continue
        elif not is_label and (is_flag or _is_number(kind)) and (found := _floats(column)) is not None:
            numbers.append(found)
        else:
            texts[len(names)] = _texts(name, column, budget)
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
    start = 0
    for are_vectors, (*run,) in groupby(parts, lambda part: isinstance(part, np.ndarray)):
        stop = start + (sum(part.shape[1] for part in run) if are_vectors else len(run))
        if are_vectors:
            np.concatenate(run, axis=1, out=values[:, start:stop])
        else:
            copy_rows(run, values[:, start:stop])
        start = stop


def _columns(table: Any) -> Iterator[tuple[str, Any, bool]]:
    """Each one's name and values, and whether they are names. pandas' index comes first."""
    import pyarrow as pa

    columns = list(zip(table.column_names, table.columns, strict=True))
    described = dict(table.schema.pandas_metadata or {})
    index = described.get("index_columns", [])
    classes = {
        each["field_name"] for each in described.get("columns", []) if each["pandas_type"] == "categorical"
    }
    for level in index:
        if isinstance(level, dict):  # A range is described, and not stored.
            labels = range(level["start"], level["stop"], level["step"])
            if len(labels) == table.num_rows and (level["name"] or labels != range(len(labels))):
                yield str(level["name"] or ""), pa.chunked_array([labels]), True
        elif level in table.column_names:
            is_named = not level.startswith(UNNAMED_INDEX)
            yield level if is_named else "", table[level], is_named
    yield from ((name, column, name in classes) for name, column in columns if name not in index)


def _is_number(kind: Any) -> bool:
    from pyarrow import types

    return any(test(kind) for test in (types.is_floating, types.is_integer, types.is_decimal, types.is_null))


def _floats(column: Any) -> Any:
    """None for whole numbers that a float would round, as long ids are."""
    import pyarrow as pa

    try:
        return column if column.type in (pa.float32(), pa.float64()) else column.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _vectors(name: str, column: Any, budget: Budget) -> Reals:
    """A column of lists of numbers, such as embeddings, as one column for each of their places."""
    import pyarrow.compute as pc

    if _is_number(getattr(column.type, "value_type", column.type)) and not column.null_count:
        shortest, longest = pc.min_max(pc.list_value_length(column)).as_py().values()
        budget.hold(8 * len(column) * longest)
        if shortest == longest > 0 and (values := _floats(pc.list_flatten(column))) is not None:
            dtype = np.float32 if values.type.bit_width == 32 else np.float64
            return np.asarray(as_numpy(values.chunks, dtype, np.nan)).reshape(len(column), longest)
    raise InputError(
        f"The column {quoted(name)} holds neither numbers, text, nor lists of numbers of one length. Remove "
        "it, or name it in `ignore_columns`."
    )


def _texts(name: str, column: Any, budget: Budget) -> TextColumn:
    """Null becomes an empty cell. Text that recurs is one string, which its rows share."""
    import pyarrow as pa

    if column.type in (pa.string(), pa.large_string()) and len(column[:SAMPLE_ROWS].unique()) < SAMPLE_ROWS:
        column = column.dictionary_encode()
    if not pa.types.is_dictionary(column.type):
        return TextColumn(_strings(name, column, budget), np.arange(len(column)))
    words = [""]
    codes: list[Integers] = []
    dictionary, start = None, 0
    for chunk in column.chunks:
        if dictionary is None or not chunk.dictionary.equals(dictionary):  # Batches may share one.
            dictionary, start = chunk.dictionary, len(words)
            words += _strings(name, dictionary, budget)
        codes.append(start + as_numpy([chunk.indices.cast(pa.int64())], np.int64, -start))
    found = TextColumn(words, np.concatenate(codes))
    budget.check(int(np.fromiter(map(len, words), np.int64)[found.codes].sum()))
    return found


def _strings(name: str, values: Any, budget: Budget) -> list[str]:
    import pyarrow as pa

    budget.reserve(STRING_BYTES * len(values) + values.nbytes)
    try:
        return [text.strip() if text else "" for text in values.cast(pa.large_string()).to_pylist()]
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(f"The column {quoted(name)} holds neither numbers nor text. Remove it.") from None
