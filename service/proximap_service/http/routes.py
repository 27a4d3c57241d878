"""The routes that answer at once and store nothing."""

from fastapi import APIRouter, Request, Response

import proximap
from proximap import InputError, ModelOptions
from proximap.projection.still_map import missing_part
from proximap_service.formats.forms import ALIGNMENT, EVALUATION, PROJECTION, AlignmentOptions
from proximap_service.http.access import Owner
from proximap_service.http.bodies import read_body
from proximap_service.http.problems import problem_responses
from proximap_service.http.replies import embedding_response, json_response
from proximap_service.http.schemas import EMBEDDING_REQUEST, EMBEDDING_RESPONSE, model_of, request_of
from proximap_service.http.submissions import read_embedding, submission_of
from proximap_service.jobs.service import Jobs
from proximap_service.limits import Limits
from proximap_service.pool.admission import pool_of

BODY_PROBLEMS = problem_responses(400, 408, 413, 415, 503, 507)
# Pairs of objects that a projection may visit, and still count as a small request.
SMALL_PAIRS = 100_000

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
    async with pool_of(request).turn(request) as turn:
        submission = await (await read_embedding(turn, limits_of(request))).resolved(owner)

        def solve() -> Response:
            problem = submission.prepare(turn.threads)
            embedding = proximap.solve(problem, threads=turn.threads, progress=turn.check)
            return embedding_response(embedding, request)

        return await turn.run(solve)


@router.post(
    "/evaluations",
    response_model=model_of(proximap.Evaluation),
    responses=problem_responses(404),
    openapi_extra=request_of(EVALUATION),
)
async def create_evaluation(request: Request, owner: Owner) -> Response:
    """Score any coordinates against the data."""
    limits = limits_of(request)
    async with pool_of(request).turn(request) as turn:
        body = await read_body(turn, EVALUATION, limits)
        submission = await submission_of(turn, limits, body, ModelOptions.parse(body.options)).resolved(owner)

        def score() -> Response:
            problem = submission.prepare(turn.threads)
            coordinates = body.parts["coordinates"]
            return json_response(
                proximap.score(problem, coordinates, threads=turn.threads, progress=turn.check)
            )

        return await turn.run(score)


@router.post("/alignments", response_model=model_of(proximap.Alignment), openapi_extra=request_of(ALIGNMENT))
async def create_alignment(request: Request) -> Response:
    """Turn, move and scale a map onto known positions (Procrustes)."""
    async with pool_of(request).turn(request) as turn:
        body = await read_body(turn, ALIGNMENT, limits_of(request))
        options = AlignmentOptions.parse(body.options)
        turn.reserve(10 * getattr(body.parts["coordinates"], "nbytes", 0))  # Working copies, and the reply.
        return await turn.run(lambda: json_response(proximap.align(**body.parts, **vars(options))))


@router.post(
    "/projections",
    response_model=model_of(proximap.Projection),
    responses=problem_responses(404, 409),
    openapi_extra=request_of(PROJECTION),
)
async def create_projection(request: Request, owner: Owner) -> Response:
    """Place new objects on a map that stays still. Each is placed independently of the others."""
    async with pool_of(request).turn(request) as turn:
        body = await read_body(turn, PROJECTION, limits_of(request))
        parts = body.parts | body.options
        if sum(name in parts for name in ("embedding", "from_job", "coordinates")) != 1:
            raise InputError("Give the map as exactly one of `embedding`, `from_job` and `coordinates`.")
        job = None
        if (job_id := parts.pop("from_job", None)) is not None:
            jobs: Jobs = request.app.state.jobs
            result = await jobs.call(lambda _: jobs.result(owner, job_id))
            parts["embedding"] = vars(result)
            if "points" in parts or missing_part(result):
                job = await jobs.call(lambda _: jobs.source(owner, job_id))
        new = parts.get("distances", parts.get("points"))
        mapped = _rows(parts.get("embedding", parts).get("coordinates"))
        if mapped * (_rows(new) + (mapped if job else 0)) > SMALL_PAIRS:
            turn.enlarge()

        def project() -> Response:
            # The core makes a working copy of the new objects' table. Weights take two more, and a mask.
            copy = getattr(new, "nbytes", 0)
            turn.reserve(3 * copy + _rows(new) * mapped if "weights" in parts else copy)
            if job:
                turn.reserve(proximap.memory_needed(job.data, job.options))
                parts["source"] = proximap.prepare(job.data, job.options, threads=turn.threads)
            return json_response(proximap.project(**parts, threads=turn.threads, progress=turn.check))

        return await turn.run(project)


def _rows(table: object) -> int:
    """Of a table that is neither absent nor ragged, which the core refuses at once."""
    return int(getattr(table, "shape", [0])[0])
