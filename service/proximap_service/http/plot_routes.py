"""The routes that draw a job's result."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from proximap_service.formats.writers.models import result_model
from proximap_service.http.access import Owner
from proximap_service.http.delegation import job_details, job_plot
from proximap_service.http.job_routes import JobId
from proximap_service.http.negotiation import accepted_types, preferred_type
from proximap_service.http.problems import problem_responses
from proximap_service.http.queries import check_query
from proximap_service.http.replies import FORMAT, content_response
from proximap_service.http.schemas import WARNING_HEADERS, parameters_of
from proximap_service.plots.listing import MapDetails
from proximap_service.plots.options import MEDIA_TYPES, Kind, MapOptions, PlotOptions
from proximap_service.requests.query import read_query

# An SVG that is opened by itself is a document of this origin, and it holds the user's text.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
HEADERS = {"Content-Security-Policy": POLICY, "Vary": "Accept"}
FORMATS: dict[str, Any] = {media_type: name for name, media_type in MEDIA_TYPES.items()}
# openapi-python-client drops a response that is only an image, so the same bytes are offered under this type.
BYTES = "application/octet-stream"
IMAGE: dict[str, Any] = {
    "description": f"The image. Its type is `{BYTES}` only if `Accept` prefers that.",
    "headers": WARNING_HEADERS,
    "content": {
        media_type: {"schema": {"type": "string", "format": "binary"}}
        for media_type in (*MEDIA_TYPES.values(), BYTES)
    },
}

router = APIRouter(
    prefix="/v1/jobs/{id}/plots",
    tags=["plots"],
    default_response_class=Response,
    responses={200: IMAGE} | problem_responses(404, 406, 409, 413, 503, 507),
)


@router.get("/map", openapi_extra={"parameters": parameters_of(MapOptions)})
async def plot_map(request: Request, owner: Owner, job_id: JobId) -> Response:
    """The objects on two equal axes, with colours, shapes, ellipses and arrows for what is known of them."""
    return await _plot(request, owner, job_id, "map", MapOptions)


@router.get("/shepard", openapi_extra={"parameters": parameters_of(PlotOptions)})
async def plot_shepard(request: Request, owner: Owner, job_id: JobId) -> Response:
    """Distances on the map against the dissimilarities, for up to 5,000 pairs, with the fitted transform."""
    return await _plot(request, owner, job_id, "shepard")


@router.get("/trace", openapi_extra={"parameters": parameters_of(PlotOptions)})
async def plot_trace(request: Request, owner: Owner, job_id: JobId) -> Response:
    """Raw stress through the winning start, coloured by phase."""
    return await _plot(request, owner, job_id, "trace")


@router.get("/scree", openapi_extra={"parameters": parameters_of(PlotOptions)})
async def plot_scree(request: Request, owner: Owner, job_id: JobId) -> Response:
    """An iterative fit's `dimension_scan`, or else the eigenvalues of classical scaling. 409 if none."""
    return await _plot(request, owner, job_id, "scree")


@router.get("/sources", openapi_extra={"parameters": parameters_of(PlotOptions)})
async def plot_sources(request: Request, owner: Owner, job_id: JobId) -> Response:
    """Each source's weights and its stress. 409 unless the data was `sources`."""
    return await _plot(request, owner, job_id, "sources")


@router.get(
    "/details",
    dependencies=[Depends(check_query)],
    response_class=JSONResponse,
    responses={200: {"model": result_model(MapDetails), "description": "The details."}},
)
async def get_map_details(request: Request, owner: Owner, job_id: JobId) -> Response:
    """The variables, edges, fixed objects and captions of the map plot, for a client that draws its own."""
    return content_response(request, await job_details(request, owner, job_id), "application/json", {})


async def _plot(
    request: Request, owner: str, job_id: str, kind: Kind, declared: type[PlotOptions] = PlotOptions
) -> Response:
    options = declared.parse(*read_query(request.query_params.multi_items(), declared))
    own_type = MEDIA_TYPES[options.format]
    if FORMAT in request.query_params:
        media_type = accepted_types(request).best_match([own_type, BYTES], own_type)
    else:
        media_type = preferred_type(request, [*FORMATS, BYTES])
        options = replace(options, format=FORMATS.get(media_type, options.format))
    reply = await job_plot(request, owner, job_id, kind, options)
    return content_response(request, reply.content, media_type, HEADERS | reply.headers)
