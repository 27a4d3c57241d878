"""The routes that draw a job's result."""

from typing import Any

from fastapi import APIRouter, Request, Response

from proximap_service.formats.query import read_query
from proximap_service.http.access import Owner
from proximap_service.http.job_routes import JobId, jobs_of
from proximap_service.http.problems import problem_responses
from proximap_service.http.schemas import parameters_of
from proximap_service.jobs.contents import read_request, read_result
from proximap_service.jobs.errors import NoSuchJobError
from proximap_service.plots.drawing import draw
from proximap_service.plots.options import MEDIA_TYPES, Kind, MapOptions, PlotOptions
from proximap_service.plots.parts import completed
from proximap_service.pool.admission import Turn, pool_of

BYTES_PER_OBJECT = 100  # The working arrays of a map.
# An SVG that is opened by itself is a document of this origin, and it holds the user's text.
HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}
# openapi-python-client drops a response that is only an image, so the same bytes are offered under this type.
BYTES = "application/octet-stream"
IMAGE: dict[str, Any] = {
    "description": f"The image. Its type is `{BYTES}` only if `Accept` names nothing else.",
    "content": {
        media_type: {"schema": {"type": "string", "format": "binary"}}
        for media_type in (*MEDIA_TYPES.values(), BYTES)
    },
}

router = APIRouter(
    prefix="/v1/jobs/{id}/plots",
    tags=["plots"],
    default_response_class=Response,
    responses={200: IMAGE} | problem_responses(404, 409, 413, 503),
)


@router.get("/map", openapi_extra={"parameters": parameters_of(MapOptions)})
async def plot_map(request: Request, owner: Owner, job_id: JobId) -> Response:
    """The objects on two equal axes, coloured by `groups`. Above 20,000, shading shows their density."""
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
    """The eigenvalues of classical scaling, whatever the job's method. 409 if the data has none to show."""
    return await _plot(request, owner, job_id, "scree")


async def _plot(
    request: Request, owner: str, job_id: str, kind: Kind, declared: type[PlotOptions] = PlotOptions
) -> Response:
    options = declared.parse(*read_query(request.query_params.multi_items(), declared))
    jobs, pool = await jobs_of(request), pool_of(request)
    # Only the folder is looked up here, so that a request holds no data while it waits.
    folder = await jobs.call(lambda _: jobs.from_result(owner, job_id, lambda folder: folder))

    def image() -> bytes:
        try:
            result = read_result(folder)
            turn.reserve(BYTES_PER_OBJECT * len(result.coordinates))
            result = completed(
                result, kind, lambda: read_request(jobs.folder.job(job_id)).data, turn.reserve, turn.check
            )
        except FileNotFoundError:
            raise NoSuchJobError from None
        return draw(result, kind, options)

    media_type = BYTES if request.headers.get("accept") == BYTES else MEDIA_TYPES[options.format]
    async with Turn(pool, request, pool.drawing) as turn:
        turn.enlarge()
        return Response(await turn.run(image), headers=HEADERS, media_type=media_type)
