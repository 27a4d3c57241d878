"""The routes that answer at once and store nothing."""

from typing import Any

from fastapi import APIRouter, Request, Response

import proximap
from proximap.operations.align import ALIGN
from proximap.operations.declaration import Operation
from proximap.operations.embed import EMBED
from proximap.operations.evaluate import EVALUATE
from proximap.operations.project import PROJECT
from proximap_service.formats.models import result_model
from proximap_service.http.access import Owner
from proximap_service.http.bodies import admitted, receive_call
from proximap_service.http.problems import problem_responses
from proximap_service.http.replies import embedding_response, json_response
from proximap_service.http.schemas import EMBEDDING_REQUEST, EMBEDDING_RESPONSE, request_of
from proximap_service.limits import Limits
from proximap_service.pool.admission import pool_of

BODY_PROBLEMS = problem_responses(400, 408, 413, 415, 503, 507)

router = APIRouter(prefix="/v1", tags=["maps"], responses=BODY_PROBLEMS)


def limits_of(request: Request) -> Limits:
    return pool_of(request).settings.request_limits


@router.post(
    "/embeddings",
    responses={200: EMBEDDING_RESPONSE} | problem_responses(404),
    openapi_extra=EMBEDDING_REQUEST,
)
async def create_embedding(request: Request, owner: Owner) -> Response:
    """Map the data now, and store nothing. Send JSON, or a file with the options in the query string."""
    return await _answer(EMBED, request, owner)


@router.post(
    "/evaluations",
    response_model=result_model(proximap.Evaluation),
    responses=problem_responses(404),
    openapi_extra=request_of(EVALUATE),
)
async def create_evaluation(request: Request, owner: Owner) -> Response:
    """Score any coordinates against the data."""
    return await _answer(EVALUATE, request, owner)


@router.post("/alignments", response_model=result_model(proximap.Alignment), openapi_extra=request_of(ALIGN))
async def create_alignment(request: Request) -> Response:
    """Turn, move and scale a map onto known positions (Procrustes)."""
    return await _answer(ALIGN, request, "")


@router.post(
    "/projections",
    response_model=result_model(proximap.Projection),
    responses=problem_responses(404, 409),
    openapi_extra=request_of(PROJECT),
)
async def create_projection(request: Request, owner: Owner) -> Response:
    """Place new objects on a map that stays still. Each is placed independently of the others."""
    return await _answer(PROJECT, request, owner)


async def _answer(operation: Operation[Any], request: Request, owner: str) -> Response:
    async with pool_of(request).turn(request) as turn:
        call = await admitted(turn, await receive_call(turn, operation, limits_of(request)), owner)

        def answer() -> Response:
            result = call.run(threads=turn.threads, progress=turn.check)
            return embedding_response(result, request) if operation is EMBED else json_response(result)

        return await turn.run(answer)
