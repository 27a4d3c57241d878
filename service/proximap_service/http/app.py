"""The application: its routes and what they share."""

from functools import cache

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

import proximap
from proximap_service.http import batch_routes, health, routes
from proximap_service.http.access import identify
from proximap_service.http.job_routes import router as job_router
from proximap_service.http.monitoring import Monitor, PoolCollector, registry_of
from proximap_service.http.openapi import document_of
from proximap_service.http.origins import CrossOrigin, OriginGuard
from proximap_service.http.plot_routes import router as plot_router
from proximap_service.http.prefix import Prefix
from proximap_service.http.problems import AnswerErrors, problem_response, problem_responses
from proximap_service.jobs.service import Jobs
from proximap_service.page.routes import router as page_router
from proximap_service.pool.admission import Pool
from proximap_service.settings import Settings

DESCRIPTION = """Multidimensional scaling: distances in, a map out.

Every error is an RFC 9457 problem document. Any body may be gzipped. In a request, null means absent."""


def create_app(settings: Settings, *, loopback: bool = True) -> FastAPI:
    """Build the application with its routes and middleware.

    Nothing is started here: `server.Server` does that. `loopback` tells whether only this machine can
    connect.
    """
    app = FastAPIOffline(
        title="proximap",
        version=proximap.__version__,
        description=DESCRIPTION,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={HTTPException: _answer, RequestValidationError: _answer},
    )
    app.state.settings = settings
    app.state.loopback = loopback
    app.state.jobs = Jobs(settings)
    app.state.pool = Pool(settings, app.state.jobs.supervisor.cores)
    app.state.registry = registry_of(PoolCollector(app.state.pool), app.state.jobs.collector)
    _add_middleware(app, settings, loopback)
    for router in (routes.router, batch_routes.router, job_router, plot_router):
        app.include_router(
            router, dependencies=[Depends(identify)], responses=problem_responses(401, 403, 422)
        )
    app.include_router(health.router)
    app.include_router(page_router)
    app.openapi = cache(lambda: document_of(app))  # type: ignore[method-assign]
    return app


def _add_middleware(app: FastAPI, settings: Settings, loopback: bool) -> None:
    """Add the middleware, innermost first.

    The order gives errors the headers of CORS, and gets preflight requests logged.
    """
    if not settings.api_keys:
        app.add_middleware(OriginGuard, settings.allowed_hosts, loopback, settings.allowed_origins)
    app.add_middleware(AnswerErrors)
    if settings.allowed_origins:
        app.add_middleware(CrossOrigin, settings.allowed_origins)
    app.add_middleware(Monitor, app.state.registry)
    if settings.root_path:
        app.add_middleware(Prefix, settings.root_path)


async def _answer(request: Request, error: Exception) -> Response:
    """Answer an `HTTPException` or a `RequestValidationError` with a problem document.

    FastAPI would answer these two in its own way. `AnswerErrors` answers all other errors.
    """
    response = problem_response(error)
    if response.status_code == 405:  # Starlette names the methods of only the first route with this path.
        path = getattr(request.scope.get("route"), "path", None)
        same = [route for route in iter_route_contexts(request.app.routes) if route.path == path]
        methods = sorted({method for route in same for method in route.methods or ()})
        response.headers["Allow"] = ", ".join(methods or ["GET", "HEAD"])
    return response
