"""OpenAPI schemas, derived from the core's dataclasses and the routes' forms. They validate nothing."""

import inspect
import json
from dataclasses import Field as Declaration
from dataclasses import fields, is_dataclass
from enum import StrEnum
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.alias_generators import to_pascal

from proximap import Embedding
from proximap.options import BOUNDS, Declared
from proximap_service.formats.forms import EMBEDDING, Form, Shape
from proximap_service.http.examples import EXAMPLES

REFERENCE = "#/components/schemas/{model}"

Cells = list[float | None]


class Pairs(BaseModel):
    """Parallel lists: `from[k]` and `to[k]` are `distance[k]` apart."""

    model_config = ConfigDict(extra="forbid")

    first: list[str] = Field(alias="from", description="Each pair's first label.")
    to: list[str] = Field(description="Its second label.")
    distance: Cells = Field(description="Its dissimilarity; null is missing.")


@cache
def model_of(declared: type) -> type[BaseModel]:
    """The model of one of the core's results, in which every field is always present."""
    parts: dict[str, Any] = {
        part.name: (_json_type(part.type, part.name), Field(description=part.metadata["description"]))
        for part in fields(declared)
    }
    return create_model(declared.__name__, __doc__=inspect.getdoc(declared), **parts)


def request_model(form: Form) -> type[BaseModel]:
    parts: dict[str, Any] = {
        name: (
            SHAPES[part.shape] if part.required else SHAPES[part.shape] | None,
            Field(... if part.required else None, description=part.description),
        )
        for name, part in form.parts.items()
    }
    parts |= {option.name: _option_field(option) for option in fields(form.options)}
    return create_model(form.name, __doc__=form.description, __config__=ConfigDict(extra="forbid"), **parts)


def query_model(options: type[Declared]) -> type[BaseModel]:
    parts: dict[str, Any] = {option.name: _option_field(option) for option in fields(options)}
    return create_model(f"{options.__name__}Query", **parts)


def request_of(form: Form) -> dict[str, Any]:
    """A route's `openapi_extra`. Routes read their own bodies, since FastAPI would block the event loop."""
    named = {"$ref": REFERENCE.format(model=form.name)}
    binary = {"type": "string", "format": "binary", "description": form.files}
    content = {
        "application/json": {"schema": named, "examples": EXAMPLES[form.name]},
        "application/octet-stream": {"schema": binary},
    }
    parameters = parameters_of(form.file_options, form.options)
    return {"parameters": parameters, "requestBody": {"required": True, "content": content}}


def parameters_of(*declarations: type[Declared]) -> list[dict[str, Any]]:
    """Options as OpenAPI's query parameters."""
    models = (query_model(options).model_json_schema(ref_template=REFERENCE) for options in declarations)
    return [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema["anyOf"][0]}
        for model in models
        for name, schema in model["properties"].items()
    ]


def _option_field(option: Declaration[Any]) -> tuple[Any, Any]:
    """The default is told in words: openapi-typescript makes a property with a `default` a required one."""
    description, methods = option.metadata["description"], option.metadata["methods"]
    if methods:
        description += f" For {', '.join(f'`{method}`' for method in methods)}."
    if option.default not in (None, ()):
        description += f" Default: `{json.dumps(option.default)}`."
    bounds = {key: option.metadata[key] for key in BOUNDS if key in option.metadata}
    return _json_type(option.type, option.name) | None, Field(None, description=description, **bounds)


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
    return model_of(kind) if isinstance(kind, type) and is_dataclass(kind) else kind


@cache
def _choice(name: str, values: tuple[str, ...]) -> Any:
    """One named enumeration, so that a generated client has one type for it in the body, query and result."""
    return StrEnum(f"{to_pascal(name)}Choice", {value: value for value in values})


SHAPES: dict[Shape, Any] = {
    "table": list[Cells],
    "partial": list[Cells | None],
    "flat": Cells,
    "weights": list[Any],  # A union of two kinds of list makes Go and Java clients that do not compile.
    "strings": list[str],
    "pairs": Pairs,
    "id": str,
    "result": model_of(Embedding),
}
EMBEDDING_REQUEST = request_of(EMBEDDING)
EMBEDDING_RESPONSE: dict[str, Any] = {
    "model": model_of(Embedding),
    "description": "The map. With `Accept: text/csv`, its labels and coordinates as CSV instead.",
}
