"""The OpenAPI document: FastAPI's own, with the schemas of the bodies that routes read themselves."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from proximap.operations.table import OPERATIONS
from proximap_service.http.batch_routes import BatchRequest
from proximap_service.http.schemas import REFERENCE, query_model, request_model
from proximap_service.plots.options import MapOptions
from proximap_service.problem_documents import ProblemDocument
from proximap_service.requests.headers import file_options_of

TAGS = [
    {"name": "maps", "description": "Answered at once. Nothing is stored."},
    {"name": "jobs", "description": "Long solves, which survive a restart."},
    {"name": "plots", "description": "Pictures of a job that has succeeded, as SVG, PNG or PDF."},
    {"name": "health", "description": "For probes and monitoring."},
]


def document_of(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title,
        version=app.version,
        description=app.description,
        routes=app.routes,
        tags=TAGS,
        license_info={"name": "MIT", "identifier": "MIT"},
        separate_input_output_schemas=False,
    )
    operations = OPERATIONS.values()
    file_options = dict.fromkeys(options for each in operations for options in file_options_of(each))
    queries = [query_model(MapOptions), *map(query_model, file_options)]
    models: list[type[BaseModel]] = [
        ProblemDocument,
        BatchRequest,
        *map(request_model, operations),
        *queries,
    ]
    _, added = models_json_schema([(model, "validation") for model in models], ref_template=REFERENCE)
    schemas = added["$defs"] | document["components"]["schemas"]
    for query in queries:
        del schemas[query.__name__]  # Only its enumerations are referred to.
    for schema in schemas.values():
        for part in schema.get("properties", {}).values():
            # Generators name an inline type after its title, and these would collide across schemas.
            part.pop("title", None)
            if part.get("default", ...) is None:
                del part["default"]
    document["components"]["schemas"] = dict(sorted(schemas.items()))
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"] = dict(sorted(operation["responses"].items()))
            if "security" in operation:
                operation["security"] = [{"bearer": []}, {}]  # A service without keys asks for none.
    _name_formats(document)
    _name_constants(schemas)
    return document


def _name_constants(schemas: dict[str, Any]) -> None:
    """Give a distinct constant name to each value that several enumerations share.

    A Go client has one namespace for all enumerations.
    """
    taken: set[str] = set()
    choices = {name: schema["enum"] for name, schema in schemas.items() if "enum" in schema}
    for name, values in sorted(choices.items(), key=lambda choice: -len(choice[1])):
        if taken.intersection(values):
            prefix = name.removesuffix("Choice")
            names = [f"{prefix}_{value}" if value in taken else value for value in values]
            schemas[name]["x-enum-varnames"] = [each.upper() for each in names]
        taken.update(values)


def _name_formats(node: Any) -> None:
    """Mark the schemas of numbers as `double`, and those of large integers as `int64`, recursively.

    Without a format, generators take a number for float32 and an integer for int32.
    """
    if isinstance(node, dict):
        if node.get("type") == "number":
            node["format"] = "double"
        elif node.get("type") == "integer" and node.get("maximum", 0) >= 2**31:
            node["format"] = "int64"
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        _name_formats(child)
