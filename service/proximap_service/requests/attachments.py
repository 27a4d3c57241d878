"""Files that hold one data field each, and come beside a request's main file."""

import io
import re
from dataclasses import fields, replace
from functools import cache
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, LimitError
from proximap.inputs.data import SOURCES
from proximap.inputs.fields import NUMERIC_SHAPES, DataField
from proximap.inputs.labelled import Keys, Labelled
from proximap.operations.declaration import Operation
from proximap.results import Alignment, Embedding, Projection, Reading
from proximap_service.formats.binary.npz import is_numpy, read_arrays
from proximap_service.formats.binary.qiime import ARTIFACTS, unpack_artifact
from proximap_service.formats.budget import Budget
from proximap_service.formats.encodings import detect_encoding
from proximap_service.formats.json.stream import JsonStream
from proximap_service.formats.metadata.reader import read_metadata
from proximap_service.formats.metadata.values import METADATA_FIELDS
from proximap_service.formats.opening import open_table
from proximap_service.formats.options import FileOptions, Purpose
from proximap_service.formats.reader import read_file
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.archives import archive_kind
from proximap_service.formats.streams import peek
from proximap_service.formats.writers.map_csv import label_of_cell
from proximap_service.limits import Limits
from proximap_service.requests.headers import FileQuery
from proximap_service.requests.json.body import READERS
from proximap_service.requests.parts import Part
from proximap_service.requests.sniffing import is_json, is_json_object
from proximap_service.requests.unknown import unknown_name
from proximap_service.requests.weights import as_weights

MAP_FIELDS = [part.name for result in (Embedding, Alignment, Projection) for part in fields(result)]
FIRST_NAME = re.compile(rb'(?:\xef\xbb\xbf)?"?(?:(?P<label>label)|x1)"?[,;\t]', re.IGNORECASE)
NUMBERS_FIRST = (
    "The first column has a whole number for each row, so it could hold labels or values. Name it `label` or "
    "`x1` in a header."
)


def takes_data(operation: Operation[Any]) -> bool:
    """Tell whether the operation takes what a matrix file, a pair list or a table of features holds."""
    return "condensed" in operation.fields


@cache
def attachable(operation: Operation[Any]) -> dict[str, DataField]:
    """Return the fields that can come in files of their own: tables that the main file does not hold."""
    main = SOURCES if takes_data(operation) else operation.unnamed
    return {
        name: declared
        for name, declared in operation.fields.items()
        if (declared.shape in (*NUMERIC_SHAPES, "result", "text") or name in METADATA_FIELDS)
        and name not in main
    }


def read_attachment(
    operation: Operation[Any], name: str, part: Part, options: FileOptions, budget: Budget
) -> tuple[Any, Reading | None]:
    """Read one field from JSON, NumPy or any table. Return its value, and a table's reading.

    The value keeps its labels, to be matched by them.
    """
    file, declared, budget = part.file, operation.fields[name], budget.renewed()
    if name in ARTIFACTS and archive_kind(file) == "qza":
        with unpack_artifact(file, ARTIFACTS[name], budget)[1] as inner:
            return read_attachment(operation, name, Part(inner, charset="utf-8"), options, budget)
    if declared.shape == "text":
        return _read_text(part, budget), None
    if is_json(file):
        options.refuse(("sheet",), "JSON")
        is_map = declared.shape in NUMERIC_SHAPES and is_json_object(file)
        stream = JsonStream(file, budget.limits.label_length, budget.reserve)
        value = (_read_map if is_map else READERS[declared.shape])(stream, name, declared, budget.limits)
        stream.expect(b"")
        return value, None
    if declared.shape == "result":
        raise InputError("This must be a whole result as JSON. A table of positions is `coordinates`.")
    if is_numpy(file):
        options.refuse(("sheet",), "a NumPy file")
        return read_arrays(file, {name: declared}, name, budget).get(name), None
    if name in METADATA_FIELDS:
        return read_metadata(open_table(file, options, budget, part.charset)), None
    if name in ("weights", "compare_to") and takes_data(operation):
        return _read_pair_values(part, declared, budget)
    found = _read_table(part, declared, options, budget)
    return _labelled(found, declared), found.data.reading


def read_main_table(
    operation: Operation[Any], name: str, part: Part, options: FileOptions, query: FileQuery, budget: Budget
) -> tuple[dict[str, Any], Reading | None]:
    """Read a main file that is the table `name`, not the data. Return its fields and its reading."""
    if name == "points":
        options = options.for_purpose(Purpose(query.metric, query.categorical))
    found = _read_table(part, operation.fields[name], options, budget)
    if name == "coordinates":
        return {name: _labelled(found, operation.fields[name])}, found.data.reading
    data = found.data
    values: dict[str, Any] = {"points": data.points, "features": data.features}
    if name != "points" and not found.is_counts:  # The header names the mapped objects.
        table = _labelled(found, operation.fields[name])
        values = {name: replace(table, rows=range(len(table.rows)))}
    values["labels"] = data.labels
    return {name: value for name, value in values.items() if value is not None}, data.reading


def _read_map(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    """Read the coordinates and labels of a result in JSON, and pass over its other fields."""
    found: dict[str, Any] = {}
    for key in stream.keys():  # noqa: SIM118
        if key in ("coordinates", "labels"):
            found[key] = READERS["strings" if key == "labels" else declared.shape](
                stream, key, declared, limits
            )
        elif key in MAP_FIELDS:
            stream.skip()
        else:
            raise unknown_name("field of a result", key, MAP_FIELDS)
    coordinates, labels = found.get("coordinates"), found.get("labels")
    if not hasattr(coordinates, "shape") or (labels and len(labels) != len(found["coordinates"])):
        raise InputError("A result needs `coordinates`: rows of one length, one for each label.", field=name)
    return Labelled(found["coordinates"], labels) if labels else coordinates


def _read_text(part: Part, budget: Budget) -> str:
    budget.reserve(3 * part.file.seek(0, io.SEEK_END))
    encoding = detect_encoding(part.file)
    part.file.seek(0)
    return part.file.read().decode(encoding, "replace")


def _read_pair_values(part: Part, declared: DataField, budget: Budget) -> tuple[Any, Reading | None]:
    """Read a value for each pair from a square or a column, or else from any layout of distances."""
    try:
        found = _read_table(part, declared, FileOptions(), budget)
    except LimitError:
        raise
    except InputError:
        pass
    else:
        table = _labelled(found, declared)
        if table.shape[1:] in ((), table.shape[:1]) and found.data.groups is None:
            return table, found.data.reading
    data = _read_file(part, FileOptions().for_purpose(Purpose(is_plain=True)), budget).data
    return as_weights(data, budget), data.reading


def _read_file(part: Part, options: FileOptions, budget: Budget) -> FileData:
    return read_file(part.file, options, budget.limits, part.charset, budget.reserve, budget.spool_dir)


def _read_table(part: Part, declared: DataField, options: FileOptions, budget: Budget) -> FileData:
    """Read a plain table of numbers. Refuse one whose first column could be labels or values."""
    # Features are read as for an embedding. In other tables, a first column named `label` or `x1` tells
    # whether there are row labels.
    is_unsettled = options.row_labels is None and declared.limit != "points"
    if is_unsettled and (first := FIRST_NAME.match(peek(part.file, 16))):
        options = replace(options, row_labels=first["label"] is not None)
        is_unsettled = False
    if declared.limit != "points":
        options = options.for_purpose(Purpose(is_plain=True))
    try:
        found = _read_file(part, replace(options, input="points"), budget)
    except InputError as error:
        raise InputError(NUMBERS_FIRST) if is_unsettled and error.field == "row_labels" else error from None
    table: Any = found.data.points
    if table is None:
        raise InputError(f"This must be a plain table, not a file in the {found.format} format.")
    if is_unsettled and found.features and found.data.labels is None and _may_start_with_labels(table):
        raise InputError(NUMBERS_FIRST)
    return found


def _labelled(found: FileData, declared: DataField) -> Labelled:
    """Return a table with the keys of its rows and columns; one column is flat if the field allows it."""
    table: Any = found.data.points
    rows = _keys(found.data.labels, len(table))
    if declared.shape in ("vector", "vector_or_table") and table.shape[1] == 1:
        return Labelled(table[:, 0], rows)
    return Labelled(table, rows, _keys(found.features, table.shape[1]))


def _may_start_with_labels(table: Floats) -> bool:
    """Tell whether only the first column holds whole numbers, and no two the same."""
    is_whole = (np.isnan(table) | (table == np.round(table))).all(axis=0)
    return bool(is_whole[0] and not is_whole.all() and 2 < len(np.unique(table[:, 0])) == len(table))


def _keys(labels: Any, count: int) -> Keys:
    """Return the labels without the escapes of a map's CSV, or positions if there are none."""
    return range(count) if labels is None else list(map(label_of_cell, labels))
