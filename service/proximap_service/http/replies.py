"""Results as JSON or CSV."""

from starlette.requests import Request
from starlette.responses import Response

from proximap.results import Embedding
from proximap_service.formats.map_csv import map_csv
from proximap_service.formats.writers import to_json


def json_response(result: object) -> Response:
    return Response(to_json(result), media_type="application/json")


def embedding_response(embedding: Embedding, request: Request) -> Response:
    if wants_csv(request):
        return Response(b"".join(map_csv(embedding)), headers={"Vary": "Accept"}, media_type="text/csv")
    return Response(to_json(embedding), headers={"Vary": "Accept"}, media_type="application/json")


def wants_csv(request: Request) -> bool:
    """Whether `Accept` ranks CSV above JSON. A tie, as generated clients send, goes to JSON."""
    qualities = {}
    for entry in request.headers.get("accept", "").lower().replace(" ", "").split(","):
        media_type, *parameters = entry.split(";")
        try:
            qualities[media_type] = next((float(each[2:]) for each in parameters if each[:2] == "q="), 1.0)
        except ValueError:
            continue
    csv = qualities.get("text/csv", 0)
    return csv > qualities.get("application/json", 0) and csv >= qualities.get("*/*", 0)
