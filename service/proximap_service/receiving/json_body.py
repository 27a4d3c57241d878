"""A JSON body, read field by field as its route's form describes."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, BinaryIO

import msgspec

from proximap.errors import InputError, quoted
from proximap_service.limits import Limits
from proximap_service.receiving.forms import PROJECTION, Form
from proximap_service.receiving.json_numbers import read_table, read_vector
from proximap_service.receiving.json_stream import NOT_FINITE, STRING, WINDOW, JsonStream

PAIR_FIELDS = ("from", "to", "distance")
BARE_NOT_FINITE = re.compile(b"(%s)|%s" % (STRING, NOT_FINITE.pattern))
TABLE_START = re.compile(rb"\[\s*\[")


def read_json(file: BinaryIO, form: Form, limits: Limits, reserve: Callable[[int], None]) -> dict[str, Any]:
    """The fields that are not null: data as arrays and lists of strings, options as they were sent."""
    stream = JsonStream(file, limits.label_length, reserve)
    if stream.next_byte() == b"[":
        raise InputError('The body must be a JSON object that names its data, as in {"distances": [...]}.')
    names = [*form.parts, *(declared.name for declared in fields(form.options))]
    given = {}
    try:
        for name in stream.keys():  # noqa: SIM118
            if name not in names:
                raise unknown_name("field or option", name, names)
            given[name] = _read_field(stream, name, form, limits)
    except InputError as error:
        raise _with_labels(error, file) from None
    stream.expect(b"")
    return {name: value for name, value in given.items() if value is not None}


def unknown_name(kind: str, name: str, known: list[str]) -> InputError:
    hint = "".join(f" Did you mean `{near}`?" for near in get_close_matches(name[:60], known, 1))
    return InputError(f"Unknown {kind} {quoted(name)}.{hint or ' /docs lists those of this route.'}")


def _read_field(stream: JsonStream, name: str, form: Form, limits: Limits) -> Any:
    if name not in form.parts:
        value = stream.value(name)
        # JSON has one kind of number, and some writers add ".0" to every one.
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
    shape = form.parts[name].shape
    if shape == "id":
        if not isinstance(value := stream.value(name), str | None):
            raise InputError(f"`{name}` must be a job's id, as a string.", field=name)
        return value
    if not _opens(stream, name, b"{" if shape == "pairs" else b"["):
        return None
    if shape == "pairs":
        return _read_pairs(stream, limits)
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


def _opens(stream: JsonStream, name: str, bracket: bytes) -> bool:
    """Whether the value ahead is the list or object it should be. The only alternative is null."""
    first = stream.next_byte()
    if first != bracket and (first in (b"[", b"{") or stream.value(name) is not None):
        wanted = "a list" if bracket == b"[" else "an object with the lists `from`, `to` and `distance`"
        raise InputError(f"`{name}` must be {wanted}.", field=name)
    return first == bracket


def _read_pairs(stream: JsonStream, limits: Limits) -> tuple[Any, ...]:
    columns: dict[str, Any] = {}
    for key in stream.keys():  # noqa: SIM118
        if key not in PAIR_FIELDS:
            raise unknown_name("field of `pairs`", key, list(PAIR_FIELDS))
        name = f"pairs.{key}"
        if not _opens(stream, name, b"["):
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
