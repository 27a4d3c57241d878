"""Requests that come as several files: a main one, and one for each of some other data fields."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any, BinaryIO

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.data import SOURCES
from proximap.inputs.fields import NUMERIC_SHAPES, DataField
from proximap.inputs.labelled import Keys, Labelled
from proximap.operations.declaration import Operation
from proximap.results import Alignment, Embedding, Projection
from proximap_service.formats.binary.npz import is_numpy, read_arrays
from proximap_service.formats.budget import Budget
from proximap_service.formats.json.body import READERS
from proximap_service.formats.json.stream import JsonStream
from proximap_service.formats.map_csv import label_of_cell
from proximap_service.formats.options import FileOptions
from proximap_service.formats.query import Query, read_query
from proximap_service.formats.reader import read_file
from proximap_service.formats.request import Body, file_options_of, is_json, read_body, takes_data
from proximap_service.formats.streams import peek
from proximap_service.formats.unknown import unknown_name
from proximap_service.limits import Limits, reserve_nothing

MAP_FIELDS = [part.name for result in (Embedding, Alignment, Projection) for part in fields(result)]
FIRST_NAME = re.compile(rb'(?:\xef\xbb\xbf)?"?(?:(?P<label>label)|x1)"?[,;\t]', re.IGNORECASE)
NUMBERS_FIRST = (
    "The first column has a whole number for each row, so it could hold labels or values. Name it `label` or "
    "`x1` in a header."
)


def attachable(operation: Operation[Any]) -> dict[str, DataField]:
    """The fields that can come in files of their own: the tables that the main file does not stand for."""
    main = SOURCES if takes_data(operation) else operation.unnamed
    return {
        name: declared
        for name, declared in operation.fields.items()
        if declared.shape in (*NUMERIC_SHAPES, "result") and name not in main
    }


def read_files(
    operation: Operation[Any], main: BinaryIO, attached: Mapping[str, BinaryIO], query: Query, limits: Limits
) -> Body:
    """All files are seekable and not gzipped. `query` holds the file options of `main`.

    An attached file takes the place of the same field in `main`.
    """
    body = _read_main(operation, main, bool(attached), query, limits)
    for name, file in attached.items():
        with _naming(name):
            body.values[name] = read_attachment(file, name, operation.fields[name], FileOptions(), limits)
    return body


def read_attachment(
    file: BinaryIO, name: str, declared: DataField, options: FileOptions, limits: Limits
) -> Any:
    """One field's value, from JSON, an .npy or delimited text. It keeps its labels, to be matched by them."""
    if is_json(file):
        is_map = declared.shape != "result" and _is_json_object(file, limits)
        stream = JsonStream(file, limits.label_length, reserve_nothing)
        value = (_read_map if is_map else READERS[declared.shape])(stream, name, declared, limits)
        stream.expect(b"")
        return value
    if declared.shape == "result":
        raise InputError("This must be a whole result as JSON. A table of positions is `coordinates`.")
    if is_numpy(file):
        return read_arrays(file, {name: declared}, name, Budget(limits)).get(name)
    return _read_text(file, declared, options, limits)


def _read_main(
    operation: Operation[Any], file: BinaryIO, has_attachments: bool, query: Query, limits: Limits
) -> Body:
    def as_request(declared: Any) -> Body:
        options = declared.parse(*read_query(query, declared))
        return read_body(operation, file, "", options, limits, reserve_nothing)

    is_whole = not has_attachments and (is_json(file) or is_numpy(file))
    if takes_data(operation):
        return as_request(file_options_of(operation) if is_whole else FileOptions)
    options = FileOptions.parse(*read_query(query, FileOptions))
    name = options.input if options.input in operation.unnamed else operation.unnamed[0]
    declared = operation.fields[name]
    # Beside an attachment, a JSON object is a result if a map is needed here, and else the rest of a request.
    if is_whole or is_numpy(file) or (_is_json_object(file, limits) and not declared.required):
        return as_request(file_options_of(operation))
    return Body({name: read_attachment(file, name, declared, options, limits)})


def _is_json_object(file: BinaryIO, limits: Limits) -> bool:
    found = is_json(file) and JsonStream(file, limits.label_length, reserve_nothing).next_byte() == b"{"
    file.seek(0)
    return found


def _read_map(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    """The coordinates of a result, with its labels."""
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


def _read_text(file: BinaryIO, declared: DataField, options: FileOptions, limits: Limits) -> Labelled:
    # Features are read as for an embedding. In other tables, a first column named `label` or `x1` tells
    # whether there are row labels.
    is_unsettled = options.row_labels is None and declared.limit != "points"
    if is_unsettled and (first := FIRST_NAME.match(peek(file, 16))):
        options = replace(options, row_labels=first["label"] is not None)
        is_unsettled = False
    try:
        found = read_file(file, replace(options, input="points"), limits)
    except InputError as error:
        raise InputError(NUMBERS_FIRST) if is_unsettled and error.field == "row_labels" else error from None
    table: Any = found.data.points
    if table is None:
        raise InputError(f"This must be a plain table, not a file in the {found.format} format.")
    if is_unsettled and found.features and found.data.labels is None and _may_start_with_labels(table):
        raise InputError(NUMBERS_FIRST)
    rows = _keys(found.data.labels, len(table))
    if declared.shape in ("vector", "vector_or_table") and table.shape[1] == 1:
        return Labelled(table[:, 0], rows)
    return Labelled(table, rows, _keys(found.features, table.shape[1]))


def _may_start_with_labels(table: Floats) -> bool:
    """Whether only the first column holds whole numbers, and no two the same."""
    is_whole = (np.isnan(table) | (table == np.round(table))).all(axis=0)
    return bool(is_whole[0] and not is_whole.all() and 2 < len(np.unique(table[:, 0])) == len(table))


def _keys(labels: Any, count: int) -> Keys:
    return range(count) if labels is None else list(map(label_of_cell, labels))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"In the file of `{name}`: {error}", field=name) from None
