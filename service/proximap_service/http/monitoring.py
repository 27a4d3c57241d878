"""What an operator sees of each request: its id, a log line and Prometheus metrics."""

import logging
import re
import secrets
import time
from collections.abc import Iterator
from http import HTTPMethod

from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from proximap_service.logs import request_id, traceparent
from proximap_service.pool.admission import Pool

logger = logging.getLogger(__name__)

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
PROBES = ("/healthz", "/readyz", "/metrics")


class Monitor:
    """Middleware that records every request, and marks the log lines that it causes."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry):
        self.app = app
        self.requests = Counter(
            "proximap_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self.latency = Histogram(
            "proximap_request_duration_seconds",
            "Time from a request's headers to the end of its reply.",
            ["method", "route"],
            buckets=SECONDS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began = time.perf_counter()
        headers = Headers(scope=scope)
        sent_id = headers.get("x-request-id", "")
        identifier = sent_id if PLAIN_ID.fullmatch(sent_id) else secrets.token_hex(8)
        id_token, trace_token = request_id.set(identifier), traceparent.set(_valid_traceparent(headers))
        status = 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", identifier.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message.get("headers", []), *added]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        finally:
            self._record(scope, status, time.perf_counter() - began)
            request_id.reset(id_token)
            traceparent.reset(trace_token)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, not the path: a caller must not be able to add labels or write to the log.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self.requests.labels(method, route, status).inc()
        self.latency.labels(method, route).observe(seconds)
        facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        if owner := scope.get("state", {}).get("owner"):
            facts["owner"] = owner
        logger.log(logging.DEBUG if route in PROBES else logging.INFO, "request", extra=facts)


def _valid_traceparent(headers: Headers) -> str | None:
    """Return the `traceparent` header in its version 00 form, or None.

    A header that is invalid or repeated is ignored, as W3C asks.
    """
    if len(sent := headers.getlist("traceparent")) != 1:
        return None
    propagator = TraceContextTextMapPropagator()
    rewritten: dict[str, str] = {}
    propagator.inject(rewritten, propagator.extract({"traceparent": sent}))
    return rewritten.get("traceparent")


class PoolCollector(Collector):
    def __init__(self, pool: Pool):
        self.pool = pool

    def collect(self) -> Iterator[GaugeMetricFamily]:
        taken = GaugeMetricFamily("proximap_pool_requests", "Requests running or waiting.", labels=["lane"])
        for lane in (self.pool.small, self.pool.large, self.pool.intake, self.pool.drawing):
            taken.add_metric([lane.name], lane.taken)
        yield taken
        yield GaugeMetricFamily(
            "proximap_pool_reserved_bytes", "Memory claimed by requests.", self.pool.memory.taken
        )


def registry_of(*collectors: Collector) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for collector in collectors:
        registry.register(collector)
    return registry
