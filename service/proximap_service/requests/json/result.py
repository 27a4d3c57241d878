"""A result that is sent back in a JSON body. Only the fields that a projection uses are read."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from proximap import Embedding, Options, Stress
from proximap.results import FittedTransform, Outliers
from proximap_service.formats.json.numbers import read_table, read_vector
from proximap_service.formats.json.stream import JsonStream
from proximap_service.limits import Limits
from proximap_service.requests.unknown import unknown_name

Reader = Callable[[str], Any]  # Of the value ahead, given its name.


def read_result(stream: JsonStream, name: str, limits: Limits) -> dict[str, Any] | None:
    """Read the fields of an embedding that a projection uses, and pass over the rest."""

    def listed(read: Reader) -> Reader:
        return lambda path: read(path) if stream.opens(path, b"[") else None

    def every_field(declared: type, read: Reader) -> Reader:
        return partial(_read_object, stream, {part.name: read for part in fields(declared)})

    vector = listed(lambda path: read_vector(stream, path, limits.check_rows))
    readers: dict[str, Reader] = {part.name: lambda _: stream.skip() for part in fields(Embedding)}
    readers |= {
        "coordinates": listed(lambda path: read_table(stream, path, lambda rows, _: limits.check_rows(rows))),
        "labels": listed(lambda path: stream.strings(path, limits.check_rows)),
        "options": every_field(Options, stream.option),
        "stress": every_field(Stress, stream.value),
        "converged": stream.value,
        "additive_constant": stream.value,
        "point_stress": vector,
        "gower_offset": vector,
        "components": vector,
        "sources": partial(_is_given, stream),
        "fitted_transform": every_field(FittedTransform, vector),
        "outliers": every_field(
            Outliers, lambda path: stream.value(path) if path.endswith(".scale") else stream.skip()
        ),
    }
    return _read_object(stream, readers, name)


def _is_given(stream: JsonStream, _name: str) -> bool:
    """Pass over the value ahead, and tell whether it was a list."""
    is_list = stream.next_byte() == b"["
    stream.skip()
    return is_list


def _read_object(stream: JsonStream, readers: dict[str, Reader], name: str) -> dict[str, Any] | None:
    """Read each member of an object with the reader of its name. Return None for null."""
    if not stream.opens(name, b"{", "an object, as /v1/embeddings returned it"):
        return None
    found = {}
    for key in stream.keys():  # noqa: SIM118
        if key not in readers:
            raise unknown_name(f"field of `{name}`", key, list(readers))
        found[key] = readers[key](f"{name}.{key}")
    return found
