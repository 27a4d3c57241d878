"""Reads a command's files and flags into a call of its operation."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from typing import Any, BinaryIO

from proximap import Data, InputError, Options
from proximap.operations.declaration import Operation, StoredRequest
from proximap.operations.embed import EMBED
from proximap_service.calls import Call, call_of
from proximap_service.cli.flags import file_flags, query_of
from proximap_service.formats.binary.npz import is_numpy
from proximap_service.formats.budget import Budget
from proximap_service.formats.streams import plain_file
from proximap_service.limits import Limits, reserve_nothing
from proximap_service.requests.attachments import attachable
from proximap_service.requests.body import MAIN, read_body
from proximap_service.requests.headers import FileQuery, split_query
from proximap_service.requests.parts import Part
from proximap_service.requests.skipped import about_file
from proximap_service.requests.sniffing import is_json


def read_files(
    operation: Operation[Any], given: dict[str, BinaryIO], flags: dict[str, Any], limits: Limits
) -> Call:
    options, query = split_query(
        operation, query_of(flags, [*fields(operation.options), *file_flags(operation)])
    )
    budget = Budget(limits)
    with ExitStack() as stack:
        parts = {}
        for name, file in given.items():
            try:
                parts[name] = Part(stack.enter_context(plain_file(file, limits, reserve_nothing)))
            except InputError as error:
                raise InputError(f"{getattr(file, 'name', '-')}: {error}") from None
        parts[MAIN], source = parts.pop("file"), parts.pop("source", None)
        with _naming_absent_flags(operation, parts):
            try:
                body = read_body(operation, parts, query, budget)
            except InputError as error:
                if not (source and error.field == "group_column"):
                    raise
                # The mapped objects' groups may be just what is not known of the new ones.
                ungrouped = replace(query, options=query.options | {"group_column": None})
                body = read_body(operation, parts, ungrouped, budget)
        _check_flags_given(operation, body.values)
        if source:
            body.values["source"] = stored = _read_source(source, body.values, query, budget)
            body = replace(body, skipped=[*body.skipped, *about_file("source", stored.data.reading)])
        elif operation.reuses_result and "points" in body.values:
            raise InputError("New `points` need --embedding, and as --source the file that it was made from.")
    return call_of(operation, replace(body, options=body.options | options), {}, limits).resolved()


def _check_flags_given(operation: Operation[Any], values: dict[str, Any]) -> None:
    """Refuse a missing file, or a wrong number of alternative files, by the names of their flags.

    The operation would refuse these too, but in the words of an HTTP route.
    """
    tables = attachable(operation)
    for name, declared in tables.items():
        if declared.required and name not in values:
            raise InputError(f"`{name}` is missing. Give its file as --{name}.")
    flags = [f"--{name}" for name in operation.alternatives if name in tables]
    if flags and sum(name in values for name in operation.alternatives) != 1:
        raise InputError(f"Give exactly one of {' and '.join(flags)}.")


@contextmanager
def _naming_absent_flags(operation: Operation[Any], attached: dict[str, Part]) -> Iterator[None]:
    """Add the flag of a missing required file to any input error of the block.

    Without a required file, FILE is read as a whole request, which the user may not have meant.
    """
    try:
        yield
    except InputError as error:
        for name, declared in attachable(operation).items():
            if declared.required and name not in attached:
                raise InputError(f"Give --{name}, unless FILE is a whole request. As one: {error}") from None
        raise


def _read_source(part: Part, given: dict[str, Any], query: FileQuery, budget: Budget) -> StoredRequest:
    """Read the data and options that the map was made from, in the form in which a job stores them."""
    if not (embedding := given.get("embedding")) or not embedding.get("options"):
        raise InputError("--source needs the whole result as --embedding.")
    options: dict[str, Any] = {}
    if "points" in given and not is_json(part.file):  # It is laid out as the new points are.
        options = ({} if is_numpy(part.file) else query.options) | {"input": "points"}
    elif embedding.get("components") is not None and not is_json(part.file):
        options = {"input": "edges"}
    values = read_body(EMBED, {MAIN: part}, FileQuery(options).under(embedding["options"]), budget).values
    return StoredRequest(Data(**values), Options.parse(embedding["options"]))
