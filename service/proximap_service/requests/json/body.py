"""A JSON body, read field by field as its operation declares."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any, BinaryIO

import msgspec
import numpy as np

from proximap.errors import InputError, LimitError, quoted
from proximap.inputs.data import SOURCES
from proximap.inputs.fields import PAIR_SHAPES, DataField, Shape
from proximap.inputs.pair_forms import COLUMNS, index_pairs
from proximap.operations.declaration import Operation
from proximap_service.formats.json.numbers import read_table, read_vector
from proximap_service.formats.json.stream import NOT_FINITE, STRING, WINDOW, JsonStream
from proximap_service.limits import Limits, Reserve
from proximap_service.requests.json.frame import FRAME_FIELDS, read_frame_field, with_frame
from proximap_service.requests.json.result import read_result
from proximap_service.requests.json.tables import read_tables
from proximap_service.requests.json.variables import read_variables
from proximap_service.requests.unknown import MOST_LISTED, unknown_fields, unknown_name

BARE_NOT_FINITE = re.compile(b"(%s)|%s" % (STRING, NOT_FINITE.pattern))
TABLE_START = re.compile(rb"\[\s*\[")
TABLES_START = re.compile(rb"\[\s*\[\s*\[")


def read_json(
    file: BinaryIO, operation: Operation[Any], limits: Limits, reserve: Reserve, holds: str = "distances"
) -> dict[str, Any]:
    """Read a JSON request, and return its fields that are not null.

    Data becomes arrays and lists of strings, and options stay as they were sent. `holds` is the field that a
    table from pandas stands for.
    """
    stream = JsonStream(file, limits.label_length, reserve)
    if stream.next_byte() == b"[":
        raise InputError('The body must be a JSON object that names its data, as in {"distances": [...]}.')
    try:
        given = _read_fields(stream, operation, limits, holds)
    except InputError as error:
        raise _with_labels(error, file) from None
    stream.expect(b"")
    if any(name in given for name in FRAME_FIELDS):
        return with_frame(given, holds, are_new="condensed" not in operation.fields)
    if holds != "distances":
        raise InputError(
            "`input` is for files and pandas' tables, but the body is JSON that names its data.",
            field="input",
        )
    for name, declared in operation.fields.items():
        if declared.shape in PAIR_SHAPES and name in given:  # Only now, since `labels` may follow them.
            first, second, distance = given[name]
            given[name], given["labels"] = index_pairs(first, second, distance, given.get("labels"), name)
    return given


def _read_fields(stream: JsonStream, operation: Operation[Any], limits: Limits, holds: str) -> dict[str, Any]:
    """Read each member of the body by its declaration, and refuse all unknown names at once."""
    names = [*operation.fields, *(declared.name for declared in fields(operation.options))]
    given: dict[str, Any] = {}
    unknown: list[str] = []
    try:
        for name in stream.keys():  # noqa: SIM118
            if declared := operation.fields.get(name):
                given[name] = READERS[declared.shape](stream, name, declared, limits)
            elif name in names:
                given[name] = stream.option(name)
            elif name in FRAME_FIELDS and holds in operation.fields and stream.next_byte() == b"[":
                given[name] = read_frame_field(stream, name, holds, limits)
            else:
                unknown.append(name)
                if len(unknown) > MOST_LISTED:
                    break
                stream.skip()
    except LimitError:
        raise
    except InputError:
        if not unknown:  # Report unknown names first: the body may be another program's output.
            raise
    if unknown:
        raise unknown_fields(unknown, names, [name for name in SOURCES if name in given])
    return {name: value for name, value in given.items() if value is not None}


def _read_table(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    if not stream.opens(name, b"["):
        return None
    check_shape = partial(limits.check_field, declared.limit)
    return read_table(stream, name, check_shape, null_rows=declared.shape == "partial_table")


def _read_tables(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    if not stream.opens(name, b"[", "a list of square matrices"):
        return None
    return read_tables(stream, name, partial(limits.check_field, declared.limit))


def _read_vector(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    if not stream.opens(name, b"["):
        return None
    return read_vector(stream, name, partial(limits.check_field, declared.limit))


def _read_vector_or_table(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    """Read a flat list, a table or several tables. Only tables are held to the limit on rows."""
    if stream.next_byte() == b"[" and TABLES_START.match(stream.window()):
        return _read_tables(stream, name, declared, limits)
    if stream.next_byte() == b"[" and TABLE_START.match(stream.window()):
        return _read_table(stream, name, declared, limits)
    return _read_vector(stream, name, replace(declared, limit=None), limits)


def _read_strings(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    if not stream.opens(name, b"["):
        return None
    return stream.strings(name, partial(limits.check_field, declared.limit))


def _read_job_id(stream: JsonStream, name: str, _declared: DataField, _limits: Limits) -> Any:
    if not isinstance(value := stream.value(name), str | None):
        raise InputError(f"`{name}` must be a job's id, as a string.", field=name)
    return value


def _read_pairs(stream: JsonStream, name: str, declared: DataField, limits: Limits) -> Any:
    """Read the lists `from`, `to` and `distance`. Edges without lengths get a length of 1."""
    are_edges = declared.shape == "edges"
    if not stream.opens(name, b"{", "an object with the lists `from`, `to` and `distance`"):
        return None
    columns: dict[str, Any] = {}
    for key in stream.keys():  # noqa: SIM118
        if key not in COLUMNS:
            raise unknown_name(f"field of `{name}`", key, list(COLUMNS))
        if not stream.opens(path := f"{name}.{key}", b"["):
            continue
        if key == "distance":
            columns[key] = read_vector(stream, path, lambda _: None)
        else:
            columns[key] = stream.strings(path, partial(limits.check_objects, points=are_edges))
    if are_edges and "distance" not in columns:
        columns["distance"] = np.ones(len(columns.get("from", ())))
    if len(columns) < len(COLUMNS):
        lists = "lists `from` and `to`" if are_edges else "three lists `from`, `to` and `distance`"
        raise InputError(f"`{name}` needs the {lists}.", field=name)
    return tuple(columns[key] for key in COLUMNS)


# Each reads the value ahead, and gives None for null.
READERS: dict[Shape, Callable[[JsonStream, str, DataField, Limits], Any]] = {
    "table": _read_table,
    "partial_table": _read_table,
    "tables": _read_tables,
    "vector": _read_vector,
    "vector_or_table": _read_vector_or_table,
    "strings": _read_strings,
    "text": lambda stream, name, _declared, _limits: stream.text(name),
    "pairs": _read_pairs,
    "edges": _read_pairs,
    "variables": lambda stream, name, _, limits: read_variables(stream, name, limits),
    "job_id": _read_job_id,
    "result": lambda stream, name, _, limits: read_result(stream, name, limits),
}


class _Labelled(msgspec.Struct):
    labels: list[str]
    distances: list[list[msgspec.Raw]]


def _with_labels(error: InputError, file: BinaryIO) -> InputError:
    """Name a bad cell of a small square matrix by its labels too, which may follow it in the text."""
    if error.field == "distances" and error.cell:
        file.seek(0)
        text = BARE_NOT_FINITE.sub(lambda found: found[1] or b"0", file.read(WINDOW))
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError, IndexError):
            body = msgspec.json.decode(text, type=_Labelled)
            if all(len(row) == len(body.labels) for row in body.distances):
                first, second = (quoted(body.labels[index]) for index in error.cell)
                return InputError(f"Between {first} and {second}: {error}", field=error.field)
    return error
