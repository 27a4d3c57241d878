"""The routes that answer at once and store nothing: one for each operation, and the dry run."""

from typing import Any

from fastapi import APIRouter, Request, Response

from proximap.operations.declaration import Operation
from proximap.operations.embed import EMBED
from proximap.operations.table import OPERATIONS
from proximap.results import Embedding
from proximap_service.formats.writers import formats_of
from proximap_service.formats.writers.models import result_model
from proximap_service.http.access import Owner
from proximap_service.http.delegation import answer_call, inspect_call
from proximap_service.http.problems import problem_responses
from proximap_service.http.schemas import EMBEDDING_RESPONSE, WARNING_HEADERS, format_parameter, request_of
from proximap_service.inspection.result import Inspection

router = APIRouter(
    prefix="/v1", tags=["maps"], responses=problem_responses(400, 406, 408, 413, 415, 503, 507)
)


def _add_route(operation: Operation[Any]) -> None:
    is_map = operation.result is Embedding

    async def route(request: Request, owner: Owner) -> Response:
        return await answer_call(request, owner, operation)

    responses: dict[int | str, dict[str, Any]] = {200: EMBEDDING_RESPONSE} if is_map else {}
    if not is_map and len(formats_of(operation.result)) > 1:
        responses[200] = {"headers": WARNING_HEADERS}
    responses |= problem_responses(404) if operation.reuse else {}
    responses |= (
        problem_responses(409) if operation.reuses_result or "fixed_from_job" in operation.reuse else {}
    )
    router.add_api_route(
        f"/{operation.noun}s",
        route,
        methods=["POST"],
        name=f"create_{operation.noun}",
        description=operation.summary,
        response_model=None if is_map else result_model(operation.result),
        responses=responses,
        openapi_extra=request_of(operation, [format_parameter(operation.result)]),
    )


for _operation in OPERATIONS.values():
    _add_route(_operation)


@router.post(
    "/readings",
    response_model=result_model(Inspection),
    responses=problem_responses(404, 409),
    openapi_extra=request_of(EMBED, [format_parameter(Inspection)]),
)
async def create_reading(request: Request, owner: Owner) -> Response:
    """Show how a request for an embedding is understood, or refuse it as that would be. Nothing is solved."""
    return await inspect_call(request, owner)
