"""Refusing unknown and repeated names in a query string, which FastAPI would ignore."""

from collections.abc import Iterable

from fastapi import Request

from proximap.errors import InputError
from proximap_service.requests.unknown import unknown_name


async def check_query(request: Request) -> None:
    """Refuse query parameters that are repeated, or that the route does not declare.

    This is a dependency for routes that do not read their query string themselves.
    """
    route = request.scope["route"]
    known = [parameter.alias for parameter in route.dependant.query_params]
    described = (route.openapi_extra or {}).get("parameters", [])
    known += [parameter["name"] for parameter in described if parameter["in"] == "query"]
    for name in request.query_params:
        if name not in known:
            raise unknown_name("query parameter", name, known)
    refuse_repeats(request, request.query_params)


def refuse_repeats(request: Request, names: Iterable[str]) -> None:
    for name in names:
        if len(request.query_params.getlist(name)) > 1:
            raise InputError(f"`{name}` is given twice. Keep one.", field=name)
