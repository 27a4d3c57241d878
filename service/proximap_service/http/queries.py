"""Refusing unknown names in a query string, which FastAPI would ignore."""

from fastapi import Request

from proximap_service.formats.unknown import unknown_name


async def refuse_unknown_query(request: Request) -> None:
    """A dependency for routes that do not read their query string themselves."""
    route = request.scope["route"]
    known = [parameter.alias for parameter in route.dependant.query_params]
    described = (route.openapi_extra or {}).get("parameters", [])
    known += [parameter["name"] for parameter in described if parameter["in"] == "query"]
    for name in request.query_params:
        if name not in known:
            raise unknown_name("query parameter", name, known)
