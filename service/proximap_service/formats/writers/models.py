"""The core's results and options as pydantic types. They describe JSON, and validate nothing."""

import inspect
from dataclasses import Field as Declaration
from dataclasses import fields, is_dataclass
from enum import StrEnum
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, Field, create_model
from pydantic.alias_generators import to_pascal


@cache
def result_model(declared: type) -> type[BaseModel]:
    """Return the model of one of the core's results, in which every field is always present."""
    parts: dict[str, Any] = {
        part.name: (json_type(part), Field(description=part.metadata["description"]))
        for part in fields(declared)
    }
    return create_model(declared.__name__, __doc__=inspect.getdoc(declared), **parts)


def json_type(declared: Declaration[Any]) -> Any:
    """Return the type of an option, or of a field of a result."""
    return _json_type(declared.type, declared.name)


def _json_type(kind: Any, name: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return arguments[1]
    if origin is Literal:
        return _choice(name, arguments)
    if origin in (Union, UnionType):
        return _json_type(arguments[0], name) | None
    if origin in (list, tuple):
        return list[_json_type(arguments[0], name)]  # type: ignore[misc]
    return result_model(kind) if isinstance(kind, type) and is_dataclass(kind) else kind


@cache
def _choice(name: str, values: tuple[str, ...]) -> Any:
    """Return one named enumeration, so that a generated client has one type for it everywhere."""
    return StrEnum(f"{to_pascal(name)}Choice", {value: value for value in values})
