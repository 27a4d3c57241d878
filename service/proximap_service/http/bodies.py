"""From a request to its fields: which reader takes the body, and how the query string joins it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from email.message import Message
from typing import Any, BinaryIO

from proximap import index_pairs
from proximap.errors import InputError, quoted
from proximap.options import Declared
from proximap_service.errors import UnsupportedBodyError
from proximap_service.formats import (
    FileLimits,
    FileOptions,
    TooManyObjectsError,
    read_arrays,
    read_file,
    with_implied,
)
from proximap_service.formats.forms import Form
from proximap_service.formats.json.body import read_json
from proximap_service.formats.query import read_query
from proximap_service.http.uploads import peek, receive_body
from proximap_service.limits import Limits
from proximap_service.pool.admission import Turn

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
    implied: Mapping[str, Any] = field(default_factory=dict)

    def joined(self, options: dict[str, Any]) -> dict[str, Any]:
        """All options: those given beside the body, then its own, then those that a file implies."""
        return with_implied(self.options | options, self.implied)


async def read_body(turn: Turn, form: Form, limits: Limits) -> Body:
    content_type = turn.request.headers.get("content-type", "")
    media_type = _media_type(content_type)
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
            return parse_body(file, content_type, form, file_options, limits, turn.reserve)

    body = await turn.run(read)
    defaults = {declared.name: declared.default for declared in fields(form.options)}
    for name, value in options.items():
        # Generated clients fill the body with defaults, so those give way.
        if body.options.get(name, value) not in (value, defaults[name], []):
            raise InputError(f"`{name}` differs between the query string and the body. Keep one.", field=name)
    for name, part in form.parts.items():
        if part.required and name not in body.parts:
            raise InputError(f"`{name}` is missing. {part.description}", field=name)
    return replace(body, options=body.joined(options))


def parse_body(
    file: BinaryIO,
    content_type: str,
    form: Form,
    file_options: Declared,
    limits: Limits,
    reserve: Callable[[int], None],
) -> Body:
    """Read JSON or a file, with gzip already undone. It blocks."""
    if _is_json(_media_type(content_type), file):
        for name, value in vars(file_options).items():
            if name != "input" and value != getattr(form.file_options, name):
                raise InputError(f"`{name}` is for text and NumPy files, but the body is JSON.", field=name)
        holds = getattr(file_options, "input", "distances")
        return _json_body(read_json(file, form, limits, reserve, holds), form)
    file_limits = FileLimits(limits.objects, limits.points, limits.bytes, limits.label_length, reserve)
    if not isinstance(file_options, FileOptions):
        return Body(_read_arrays(file, form, file_options, limits, file_limits), {})
    try:
        found = read_file(file, file_options, file_limits, _charset(content_type))
    except TooManyObjectsError as error:
        limits.check_objects(error.count, points=error.points)  # The same refusal, with the setting's name.
        raise
    return Body(vars(found.data), {}, found.locate, found.implied)


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _charset(content_type: str) -> str | None:
    # jQuery and others label any body as a form in UTF-8, without a look at it.
    if _media_type(content_type) == "application/x-www-form-urlencoded":
        return None
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset()


def _is_json(media_type: str, file: BinaryIO) -> bool:
    if not VAGUE_TYPE.fullmatch(media_type):
        return bool(JSON_TYPE.fullmatch(media_type))
    head = peek(file, 1024)
    return bool(JSON_START.match(head.decode(json.detect_encoding(head), "replace")))


def _json_body(given: dict[str, Any], form: Form) -> Body:
    parts = {name: given.pop(name) for name in form.parts if name in given}
    if "pairs" in parts:
        first, second, distance = parts["pairs"]
        parts["pairs"], parts["labels"] = index_pairs(first, second, distance, parts.get("labels"))
    return Body(parts, given)


def _read_arrays(
    file: BinaryIO, form: Form, options: Declared, limits: Limits, file_limits: FileLimits
) -> dict[str, Any]:
    """For the routes that take several tables, which only NumPy's files can name."""
    parts: dict[str, Any] = read_arrays(file, form.arrays, file_limits)
    for name, array in parts.items():
        if name not in ("condensed", "weights"):
            limits.check_rows(len(array))
    if "arr_0" in parts:
        parts.setdefault(getattr(options, "input", "coordinates"), parts.pop("arr_0"))
    if job := getattr(options, "from_job", None):
        parts["from_job"] = job
    return parts
