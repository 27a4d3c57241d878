"""From a body and a query string to an operation's fields and options."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from email.message import Message
from typing import Any, BinaryIO, Literal

from proximap.errors import InputError, quoted
from proximap.operations.declaration import Operation
from proximap.options import Declared, option
from proximap_service.formats.binary.biom import is_json_biom
from proximap_service.formats.binary.npz import read_arrays
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.json.body import read_json
from proximap_service.formats.options import FileOptions
from proximap_service.formats.query import Query, read_query
from proximap_service.formats.reader import INPUT_FORMATS, read_file
from proximap_service.formats.result import with_implied
from proximap_service.formats.streams import peek
from proximap_service.limits import Limits, Reserve

JSON_TYPE = re.compile(r"application/(.+\+)?json")
# Types that clients send by default, so they say nothing about the body.
VAGUE_TYPE = re.compile(r"|text/plain|application/(octet-stream|x-www-form-urlencoded|(x-)?gzip)")
JSON_START = re.compile(r"""\s*(\{\s*(["'}]|\w+\s*:|$)|\[\s*\[|$)""")


@dataclass(frozen=True, kw_only=True)
class JobReference(Declared):
    from_job: str | None = option(None, "For a NumPy body: the job whose data or map is used.")


@dataclass(frozen=True, kw_only=True)
class ArrayRole(JobReference):
    input: Literal["distances", "points"] = option("distances", "What an .npy body holds.")


@dataclass(frozen=True)
class Body:
    """The data fields and options that a body holds.

    `implied` are the options that its format settles. `locate` adds a line and column to an error about a
    cell.
    """

    values: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)
    implied: Mapping[str, Any] = field(default_factory=dict)
    locate: Callable[[InputError], InputError] = lambda error: error

    def joined(self, query: dict[str, Any], declared: type[Declared]) -> dict[str, Any]:
        """All options: those of the query string, then the body's own, then those that it implies."""
        for name, value in query.items():
            # Generated clients fill the body with defaults, so those give way.
            if self.options.get(name, value) not in (value, getattr(declared, name), []):
                message = f"`{name}` differs between the query string and the body. Keep one."
                raise InputError(message, field=name)
        return with_implied(self.options | query, self.implied)


def takes_data(operation: Operation[Any]) -> bool:
    """Whether the operation takes the data that a matrix file, a pair list or a table of features holds."""
    return "condensed" in operation.fields


def file_options_of(operation: Operation[Any]) -> type[Declared]:
    """The query options that describe a body which is not JSON."""
    if takes_data(operation) and not any(declared.required for declared in operation.fields.values()):
        return FileOptions
    # The other operations need several tables, so the only files that they take are NumPy's.
    if len(operation.unnamed) > 1:
        return ArrayRole
    return JobReference if "from_job" in operation.fields else Declared


def check_headers(
    operation: Operation[Any], content_type: str, query: Query
) -> tuple[dict[str, Any], Declared]:
    """The query's options, and its file options. This needs no body, so it can refuse before an upload."""
    media_type = _media_type(content_type)
    patterns = (JSON_TYPE.pattern, VAGUE_TYPE.pattern, *(each.media_types for each in INPUT_FORMATS))
    if not any(re.fullmatch(pattern, media_type) for pattern in patterns):
        raise UnsupportedError(
            f"Content-Type {quoted(media_type)} is not supported. Send application/json, or a file itself as "
            "the body, as `curl --data-binary @FILE` does."
        )
    file_options = file_options_of(operation)
    options, given = read_query(query, operation.options, file_options)
    return options, file_options.parse(given)


def read_body(
    operation: Operation[Any],
    file: BinaryIO,
    content_type: str,
    file_options: Declared,
    limits: Limits,
    reserve: Reserve,
) -> Body:
    """Read JSON or a file, with gzip already undone."""
    holds = getattr(file_options, "input", None)
    if is_json(file, content_type):
        for declared in fields(file_options):
            if (name := declared.name) != "input" and getattr(file_options, name) != declared.default:
                raise InputError(f"`{name}` is for text and NumPy files, but the body is JSON.", field=name)
        given = read_json(file, operation, limits, reserve, holds or "distances")
        return Body({name: given.pop(name) for name in operation.fields if name in given}, given)
    if isinstance(file_options, FileOptions):
        found = read_file(file, file_options, limits, _charset(content_type), reserve)
        values = {name: value for name, value in vars(found.data).items() if value is not None}
        return Body(values, implied=found.implied, locate=found.locate)
    values = read_arrays(file, operation.fields, holds or operation.unnamed[0], Budget(limits, reserve))
    if job := getattr(file_options, "from_job", None):
        values["from_job"] = job
    return Body(values)


def is_json(file: BinaryIO, content_type: str = "") -> bool:
    """Whether the file is a request, or a field's value, as JSON."""
    if is_json_biom(file):
        return False
    if not VAGUE_TYPE.fullmatch(media_type := _media_type(content_type)):
        return bool(JSON_TYPE.fullmatch(media_type))
    head = peek(file, 1024)
    return bool(JSON_START.match(head.decode(json.detect_encoding(head), "replace")))


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _charset(content_type: str) -> str | None:
    # jQuery and others label any body as a form in UTF-8, without a look at it.
    if _media_type(content_type) == "application/x-www-form-urlencoded":
        return None
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset()
