"""OpenAPI schemas, derived from the operations' declarations. They validate nothing."""

import json
from collections.abc import Sequence
from dataclasses import Field as Declaration
from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from proximap import Embedding
from proximap.declaring import BOUNDS, Declared
from proximap.inputs.fields import Shape
from proximap.operations.declaration import Operation
from proximap.operations.embed import EMBED
from proximap_service import warning_header
from proximap_service.formats.writers import formats_of
from proximap_service.formats.writers.models import json_type, result_model
from proximap_service.http.examples import EXAMPLES, FILES, MAIN_PARTS
from proximap_service.requests.attachments import attachable
from proximap_service.requests.body import MAIN
from proximap_service.requests.headers import file_options_of
from proximap_service.requests.parts import MULTIPART

REFERENCE = "#/components/schemas/{model}"

Cells = list[float | None]


PAIRS_MODEL = create_model(
    "Pairs",
    __doc__="Parallel lists: `from[k]` and `to[k]` are `distance[k]` apart.",
    __config__=ConfigDict(extra="forbid"),
    first=(list[str], Field(alias="from", description="Each pair's first label.")),
    to=(list[str], Field(description="Its second label.")),
    distance=(Cells, Field(description="Its dissimilarity; null is missing.")),
)
VARIABLE_MODEL = create_model(
    "Variable",
    __doc__="A value for each object: either `numbers` or `categories`.",
    __config__=ConfigDict(extra="forbid"),
    name=(str, Field(description="A unique name.")),
    numbers=(Cells | None, Field(None, description="Measurements; null is missing.")),
    categories=(list[str | None] | None, Field(None, description="Names of classes; null is missing.")),
)
EDGES_MODEL = create_model(
    "Edges",
    __doc__="Parallel lists: an edge joins `from[k]` and `to[k]`. A node without edges is named in `labels`.",
    __config__=ConfigDict(extra="forbid"),
    first=(list[str], Field(alias="from", description="Each edge's first label.")),
    to=(list[str], Field(description="Its second label.")),
    distance=(Cells | None, Field(None, description="Its length; by default all are 1. Null leaves it out.")),
)


def request_name(operation: Operation[Any]) -> str:
    return f"{operation.noun.title()}Request"


@cache
def request_model(operation: Operation[Any]) -> type[BaseModel]:
    parts: dict[str, Any] = {
        name: (
            JSON_TYPES[declared.shape] if declared.required else JSON_TYPES[declared.shape] | None,
            Field(... if declared.required else None, description=declared.description),
        )
        for name, declared in operation.fields.items()
    }
    parts |= {option.name: _option_field(option) for option in fields(operation.options)}
    config = ConfigDict(extra="forbid")
    return create_model(
        request_name(operation), __doc__=operation.request_summary, __config__=config, **parts
    )


def query_model(options: type[Declared]) -> type[BaseModel]:
    parts: dict[str, Any] = {option.name: _option_field(option) for option in fields(options)}
    return create_model(f"{options.__name__}Query", **parts)


def request_of(operation: Operation[Any], more_parameters: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    """Describe an operation's body and query parameters, as its route's `openapi_extra`.

    Routes read their own bodies, since FastAPI would block the event loop.
    """
    named = {"$ref": REFERENCE.format(model=request_name(operation))}
    binary = {"type": "string", "format": "binary", "description": FILES[operation.name]}
    parts = {MAIN: binary | {"description": MAIN_PARTS[operation.name]}} | {
        name: binary | {"description": f"`{name}` as a file, matched by its labels. {declared.description}"}
        for name, declared in attachable(operation).items()
    }
    content = {
        "application/json": {"schema": named, "examples": EXAMPLES[operation.name]},
        "application/octet-stream": {"schema": binary},
        # Last, because generators that take one type of body take the first.
        MULTIPART: {"schema": {"type": "object", "properties": parts}},
    }
    parameters = [*parameters_of(*file_options_of(operation), operation.options), *more_parameters]
    return {"parameters": parameters, "requestBody": {"required": True, "content": content}}


def format_parameter(result: type) -> dict[str, Any]:
    """Describe the query parameter `format` for this class of result.

    The formats are listed in words: as media types of the reply, they would make a generated client return a
    union.
    """
    names = "`, `".join(formats_of(result))
    description = f"The reply's format: `{names}`. It overrides `Accept`. The schema is that of `json`."
    return {"name": "format", "in": "query", "description": description, "schema": {"type": "string"}}


def parameters_of(*declarations: type[Declared]) -> list[dict[str, Any]]:
    """Describe the declared options as OpenAPI query parameters."""
    models = (query_model(options).model_json_schema(ref_template=REFERENCE) for options in declarations)
    return [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema["anyOf"][0]}
        for model in models
        for name, schema in model["properties"].items()
    ]


def _option_field(option: Declaration[Any]) -> tuple[Any, Any]:
    """Return the pydantic type and field of an option.

    The default is told in words: openapi-typescript makes a property with a `default` a required one.
    """
    description, methods = option.metadata["description"], option.metadata["methods"]
    if uses := [*methods, *(f"include={name}" for name in option.metadata["parts"])]:
        description += f" For {', '.join(f'`{use}`' for use in uses)}."
    if option.default not in (None, ()):
        description += f" Default: `{json.dumps(option.default)}`."
    bounds = {key: option.metadata[key] for key in BOUNDS if key in option.metadata}
    return json_type(option) | None, Field(None, description=description, **bounds)


JSON_TYPES: dict[Shape, Any] = {
    "table": list[Cells],
    "partial_table": list[Cells | None],
    "tables": list[list[Cells]],
    "vector": Cells,
    # A union of two kinds of list makes Go and Java clients that do not compile.
    "vector_or_table": list[Any],
    "strings": list[str],
    "pairs": PAIRS_MODEL,
    "edges": EDGES_MODEL,
    "variables": list[VARIABLE_MODEL],
    "text": str,
    "job_id": str,
    "result": result_model(Embedding),
}
WARNING_HEADERS = {
    warning_header.NAME: {
        "description": (
            "For a reply that is not JSON: the result's `warnings`, if it has any, as a JSON list of `code` "
            "and `message` in ASCII. Long messages are cut to keep it within "
            f"{warning_header.MOST_BYTES:,} bytes."
        ),
        "schema": {"type": "string"},
    }
}
EMBEDDING_REQUEST = request_of(EMBED)
EMBEDDING_RESPONSE: dict[str, Any] = {
    "model": result_model(Embedding),
    "description": "The map. With `format` or `Accept`, its coordinates in another format instead.",
    "headers": WARNING_HEADERS,
}
