"""From a request to its fields: which reader takes the body, and how the query string joins it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, BinaryIO

from proximap import index_pairs
from proximap.errors import InputError, quoted
from proximap.options import Declared
from proximap_service.files import (
    FileData,
    FileLimits,
    FileOptions,
    TooManyObjectsError,
    read_arrays,
    read_file,
)
from proximap_service.forms import Form
from proximap_service.json_body import read_json
from proximap_service.limits import Limits
from proximap_service.pool import Turn
from proximap_service.problems import UnsupportedBodyError
from proximap_service.query import read_query
from proximap_service.uploads import peek, receive_body

JSON_TYPE = re.compile(r"application/(.+\+)?json")
# Types that clients send without being asked, so they say nothing about the body.
VAGUE_TYPE = re.compile(r"|text/plain|application/(octet-stream|x-www-form-urlencoded|(x-)?gzip)")
FILE_TYPE = re.compile(
    r"text/(?!html|xml).+|application/((x-)?(csv|tsv|npy|npz|numpy|zip(-compressed)?)|vnd\.ms-excel)"
)
JSON_START = re.compile(r"""\s*(\{\s*(["'}]|\w+\s*:|$)|\[\s*\[|$)""")


@dataclass(frozen=True)
class Body:
    """What was sent. `locate` adds a file's line and column to an error about a cell."""

    parts: dict[str, Any]
    options: dict[str, Any]
    locate: Callable[[InputError], InputError] = lambda error: error


async def read_body(turn: Turn, form: Form, limits: Limits) -> Body:
    media_type = turn.request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not any(known.fullmatch(media_type) for known in (JSON_TYPE, VAGUE_TYPE, FILE_TYPE)):
        raise UnsupportedBodyError(
            f"Content-Type {quoted(media_type)} is not supported. Send application/json, or a file itself as "
            "the body, as `curl --data-binary @FILE` does."
        )
    options, given = read_query(turn.request.query_params, form.options, form.file_options)
    file_options = form.file_options.parse(given)
    file = await receive_body(turn, limits)
    if peek(file, 2) == b"PK":
        turn.enlarge()  # A small .npz may unpack to anything.

    def read() -> Body:
        with file:
            if _is_json(media_type, file):
                for name in given:
                    if getattr(file_options, name) != getattr(form.file_options(), name):
                        raise InputError(
                            f"`{name}` in the query is for files, but the body is JSON.", field=name
                        )
                return _json_body(read_json(file, form, limits, turn.reserve), form, options)
            if not isinstance(file_options, FileOptions):
                return Body(_read_arrays(file, form, file_options, limits, turn), options)
            found = _read_file(file, file_options, limits, turn)
            return Body(vars(found.data), options, found.locate)

    body = await turn.run(read)
    for name, part in form.parts.items():
        if part.required and name not in body.parts:
            raise InputError(f"`{name}` is missing. {part.description}", field=name)
    return body


def _is_json(media_type: str, file: BinaryIO) -> bool:
    if not VAGUE_TYPE.fullmatch(media_type):
        return bool(JSON_TYPE.fullmatch(media_type))
    head = peek(file, 1024)
    return bool(JSON_START.match(head.decode(json.detect_encoding(head), "replace")))


def _json_body(given: dict[str, Any], form: Form, from_query: dict[str, Any]) -> Body:
    parts = {name: given.pop(name) for name in form.parts if name in given}
    if "pairs" in parts:
        first, second, distance = parts["pairs"]
        parts["pairs"], parts["labels"] = index_pairs(first, second, distance, parts.get("labels"))
    defaults = {declared.name: declared.default for declared in fields(form.options)}
    for name, value in from_query.items():
        # Generated clients fill the body with defaults, so those give way.
        if given.get(name, value) not in (value, defaults[name], []):
            raise InputError(f"`{name}` differs between the query string and the body. Keep one.", field=name)
    return Body(parts, given | from_query)


def _read_file(file: BinaryIO, options: FileOptions, limits: Limits, turn: Turn) -> FileData:
    try:
        return read_file(file, options, _file_limits(limits, turn))
    except TooManyObjectsError as error:
        limits.check_objects(error.count, points=error.points)  # The same refusal, with the setting's name.
        raise


def _read_arrays(file: BinaryIO, form: Form, options: Declared, limits: Limits, turn: Turn) -> dict[str, Any]:
    """For the routes that take several tables, which only NumPy's files can name."""
    names = [name for name, part in form.parts.items() if part.shape not in ("strings", "pairs", "id")]
    parts: dict[str, Any] = read_arrays(file, names, _file_limits(limits, turn))
    for name, array in parts.items():
        if name not in ("condensed", "weights"):
            limits.check_rows(len(array))
    if "arr_0" in parts:
        parts.setdefault(getattr(options, "input", "coordinates"), parts.pop("arr_0"))
    if job := getattr(options, "from_job", None):
        parts["from_job"] = job
    return parts


def _file_limits(limits: Limits, turn: Turn) -> FileLimits:
    return FileLimits(limits.objects, limits.points, limits.bytes, limits.label_length, turn.reserve)
