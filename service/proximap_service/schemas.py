"""OpenAPI schemas, derived from the core's dataclasses and the routes' forms. They validate nothing."""

import inspect
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model

from proximap import Embedding
from proximap.options import BOUNDS, Declared
from proximap_service.examples import EXAMPLES
from proximap_service.forms import EMBEDDING, Form, Shape

Cells = list[float | None]


class Pairs(BaseModel):
    """Parallel lists: `from[k]` and `to[k]` are `distance[k]` apart."""

    model_config = ConfigDict(extra="forbid")

    first: list[str] = Field(alias="from", description="Each pair's first label.")
    to: list[str] = Field(description="Its second label.")
    distance: Cells = Field(description="Its dissimilarity; null is missing.")


SHAPES: dict[Shape, Any] = {
    "table": list[Cells],
    "partial": list[list[float] | None],
    "flat": Cells,
    "weights": list[Cells] | Cells,
    "strings": list[str],
    "pairs": Pairs,
    "id": str,
}


@cache
def model_of(declared: type) -> type[BaseModel]:
    """The model of one of the core's results, in which every field is always present."""
    parts: dict[str, Any] = {
        part.name: (_json_type(part.type), Field(description=part.metadata["description"]))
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
    parts |= _option_fields(form.options)
    return create_model(form.name, __doc__=form.description, __config__=ConfigDict(extra="forbid"), **parts)


def request_of(form: Form) -> dict[str, Any]:
    """A route's `openapi_extra`. Routes read their own bodies, since FastAPI would block the event loop."""
    content = {
        "application/json": {"schema": _reference(form.name), "examples": EXAMPLES[form.name]},
        "application/octet-stream": {
            "schema": {"type": "string", "format": "binary", "description": form.files}
        },
    }
    return {
        "parameters": [*_query_parameters(form.file_options), *_query_parameters(form.options)],
        "requestBody": {"required": True, "content": content},
    }


def _query_parameters(options: type[Declared]) -> list[dict[str, Any]]:
    """Without defaults or null: a client should put into the URL only what its user asked for."""
    model = create_model(options.__name__, **_option_fields(options))
    parameters = []
    for name, schema in model.model_json_schema()["properties"].items():
        plain = schema.get("anyOf", [schema])[0]
        kept = {key: value for key, value in plain.items() if key not in ("default", "title", "description")}
        parameters.append({"name": name, "in": "query", "description": schema["description"], "schema": kept})
    return parameters


def _option_fields(options: type[Declared]) -> dict[str, Any]:
    parts = {}
    for option in fields(options):
        description, methods = option.metadata["description"], option.metadata["methods"]
        if methods:
            description += f" For {', '.join(f'`{method}`' for method in methods)}."
        bounds = {key: option.metadata[key] for key in BOUNDS if key in option.metadata}
        # A factory keeps a list's default out of the schema: generators turn it into a shared mutable one.
        default = {"default_factory": list} if option.default == () else {"default": option.default}
        parts[option.name] = (_json_type(option.type), Field(description=description, **default, **bounds))
    return parts


def _json_type(kind: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return arguments[1]
    if origin in (Union, UnionType):
        return _json_type(arguments[0]) | None
    if origin in (list, tuple):
        return list[_json_type(arguments[0])]  # type: ignore[misc]
    return model_of(kind) if isinstance(kind, type) and is_dataclass(kind) else kind


def _reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


EMBEDDING_REQUEST = request_of(EMBEDDING)
EMBEDDING_RESPONSE: dict[str, Any] = {
    "model": model_of(Embedding),
    "description": "The map. With `Accept: text/csv`, its labels and coordinates as CSV instead.",
}
