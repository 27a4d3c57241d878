"""A JSON body, read field by field as its route's form describes."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from typing import Any, BinaryIO

import msgspec

from proximap.errors import InputError, quoted
from proximap_service.errors import UnreadableBodyError
from proximap_service.formats.forms import PROJECTION, SOURCES, Form
from proximap_service.formats.json.frame import FRAME_FIELDS, read_frame_field, with_frame_unpacked
from proximap_service.formats.json.numbers import read_table, read_vector
from proximap_service.formats.json.result import read_result
from proximap_service.formats.json.stream import NOT_FINITE, STRING, WINDOW, JsonStream
from proximap_service.formats.unknown import MOST_LISTED, unknown_fields, unknown_name
from proximap_service.limits import Limits

PAIR_FIELDS = ("from", "to", "distance")
BARE_NOT_FINITE = re.compile(b"(%s)|%s" % (STRING, NOT_FINITE.pattern))
TABLE_START = re.compile(rb"\[\s*\[")


def read_json(
    file: BinaryIO, form: Form, limits: Limits, reserve: Callable[[int], None], holds: str = "distances"
) -> dict[str, Any]:
    """The fields that are not null: data as arrays and lists of strings, options as they were sent.

    `holds` is the field that a table from pandas stands for.
    """
    stream = JsonStream(file, limits.label_length, reserve)
    if stream.next_byte() == b"[":
        raise InputError('The body must be a JSON object that names its data, as in {"distances": [...]}.')
    try:
        given = _read_fields(stream, form, limits, holds)
    except InputError as error:
        raise _with_labels(error, file) from None
    stream.expect(b"")
    if any(name in given for name in FRAME_FIELDS):
        return with_frame_unpacked(given, holds)
    if holds != "distances":
        raise InputError(
            "`input` is for files and pandas' tables, but the body is JSON that names its data.",
            field="input",
        )
    return given


def _read_fields(stream: JsonStream, form: Form, limits: Limits, holds: str) -> dict[str, Any]:
    names = [*form.parts, *(declared.name for declared in fields(form.options))]
    given: dict[str, Any] = {}
    unknown: list[str] = []
    try:
        for name in stream.keys():  # noqa: SIM118
            if name in names:
                given[name] = _read_field(stream, name, form, limits)
            elif name in FRAME_FIELDS and "labels" in form.parts and stream.next_byte() == b"[":
                given[name] = read_frame_field(stream, name, holds, limits)
            else:
                unknown.append(name)
                if len(unknown) > MOST_LISTED:
                    break
                stream.skip()
    except (InputError, UnreadableBodyError):
        if not unknown:  # Else the body is most likely another program's, which is the better thing to say.
            raise
    if unknown:
        raise unknown_fields(unknown, names, [name for name in SOURCES if name in given])
    return {name: value for name, value in given.items() if value is not None}


def _read_field(stream: JsonStream, name: str, form: Form, limits: Limits) -> Any:
    if name not in form.parts:
        return stream.option(name)
    shape = form.parts[name].shape
    if shape == "id":
        if not isinstance(value := stream.value(name), str | None):
            raise InputError(f"`{name}` must be a job's id, as a string.", field=name)
        return value
    if shape == "result":
        return read_result(stream, name, limits)
    if shape == "pairs":
        return _read_pairs(stream, limits)
    if not stream.opens(name, b"["):
        return None
    if shape == "strings":
        return stream.strings(name, limits.check_rows)
    if shape == "flat":
        return read_vector(stream, name, lambda count: limits.check_objects(_objects_of(count), points=False))
    if shape == "weights" and not TABLE_START.match(stream.window()):
        return read_vector(stream, name, lambda _: None)

    def check_shape(rows: int, width: int) -> None:
        if name == "distances" and form is not PROJECTION:
            limits.check_objects(max(rows, width), points=False)
        elif name == "points":
            limits.check_objects(rows, points=True)
        else:
            limits.check_rows(rows)

    return read_table(stream, name, check_shape, null_rows=shape == "partial")


def _read_pairs(stream: JsonStream, limits: Limits) -> tuple[Any, ...] | None:
    if not stream.opens("pairs", b"{", "an object with the lists `from`, `to` and `distance`"):
        return None
    columns: dict[str, Any] = {}
    for key in stream.keys():  # noqa: SIM118
        if key not in PAIR_FIELDS:
            raise unknown_name("field of `pairs`", key, list(PAIR_FIELDS))
        name = f"pairs.{key}"
        if not stream.opens(name, b"["):
            continue
        if key == "distance":
            columns[key] = read_vector(stream, name, lambda _: None)
        else:
            columns[key] = stream.strings(name, lambda count: limits.check_objects(count, points=False))
    if len(columns) < len(PAIR_FIELDS):
        raise InputError("`pairs` needs the three lists `from`, `to` and `distance`.", field="pairs")
    return tuple(columns[key] for key in PAIR_FIELDS)


def _objects_of(pairs: int) -> int:
    return (1 + math.isqrt(1 + 8 * pairs)) // 2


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
