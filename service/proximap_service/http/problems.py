"""Errors as HTTP responses, and as a route declares them."""

import logging
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from proximap.errors import InputError
from proximap_service.errors import (
    ClientGoneError,
    NotFoundError,
    WrongMethodError,
    translated,
)
from proximap_service.problem_documents import problem_document

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
MEANINGS = {
    400: "The body cannot be read.",
    401: "No valid key was sent.",
    403: "A service without keys refuses a foreign `Host` or `Origin`.",
    404: "The caller has no such job.",
    406: "`Accept` rules out every type of the reply.",
    408: "The upload stalled.",
    409: "The job is in the wrong state.",
    413: "The input is over a size limit.",
    415: "The body's type or encoding is not supported.",
    422: "The data or an option is invalid.",
    429: "The caller's queue is full.",
    503: "The service is full or unavailable for now.",
    507: "The disk is full.",
}


class AnswerErrors:
    """Middleware that answers whatever a request raises with a problem document."""

    def __init__(self, app: ASGIApp):
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        has_begun = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self.app(scope, receive, send_and_note)
        except Exception as error:
            response = problem_response(error)
            if response.status_code == 500:
                logger.exception("request failed")
            if not has_begun:
                await response(scope, receive, send)


def problem_response(error: Exception) -> Response:
    error = _from_framework(error)
    problem = problem_document(error)
    return Response(problem.model_dump_json(), problem.status, translated(error).headers, MEDIA_TYPE)


def problem_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe these error statuses for a route's `responses` in the OpenAPI document."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
    retry = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
    return {
        status: {"description": MEANINGS[status], "content": content}
        | ({"headers": retry} if status in (429, 503) else {})
        for status in statuses
    }


def _from_framework(error: Exception) -> Exception:
    match error:
        case RequestValidationError():
            first = error.errors()[0]
            place, *_, name = first["loc"]
            reason = first["msg"].removeprefix("Value error, ")
            return InputError(f"`{name}` in the {place}: {reason}.", field=name)
        case HTTPException(status_code=404):
            return NotFoundError("There is no such route. /docs lists them all.")
        case HTTPException(status_code=405):
            return WrongMethodError("This route does not take that method. /docs lists them.")
        case ClientDisconnect():
            return ClientGoneError("The client closed the connection.")
    return error
