import asyncio
import json
import logging

import httpx
from prometheus_client import CollectorRegistry
from prometheus_client.parser import text_string_to_metric_families

from proximap_service.http.monitoring import Monitor
from proximap_service.http.problems import AnswerErrors
from proximap_service.logs import JsonFormatter
from tests.service.live import problem


def sample(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [each for family in families for each in family.samples if each.name == name]
    return sum(each.value for each in samples if each.labels.items() >= labels.items())


def test_requests_are_counted_and_timed_by_their_route_s_pattern(client):
    route = next(path for path in client.get("/openapi.json").json()["paths"] if path.endswith("}"))

    def counts():
        return (
            sample(client, "proximap_requests_total", method="GET", route=route, status="404"),
            sample(client, "proximap_request_duration_seconds_count", method="GET", route=route),
        )

    before = counts()
    client.get("/v1/jobs/unheard-of")
    client.get("/unheard-of")
    assert counts() == (before[0] + 1, before[1] + 1)
    assert "unheard-of" not in client.get("/metrics").text


def test_a_plain_request_id_is_kept_and_any_other_replaced(client):
    def answered(sent):
        return client.get("/nowhere", headers={"X-Request-ID": sent}).headers["x-request-id"]

    assert answered("trace-42") == "trace-42"
    assert answered('"quoted"').isalnum()
    assert answered("") != answered("")


def test_unknown_routes_and_methods_are_problem_documents(client):
    problem(client.get("/v1/nothing"), 404)
    problem(client.get("/static-offline-docs/nothing.js"), 404)
    allowed = {"/v1/embeddings": "POST", "/v1/jobs": "GET, POST", "/v1/jobs/x": "DELETE, GET", "/docs": "GET"}
    for path, methods in (allowed | {"/static-offline-docs/favicon.png": "GET, HEAD"}).items():
        response = client.put(path)
        problem(response, 405)
        assert response.headers["allow"] == methods


def test_a_bug_s_text_reaches_neither_the_caller_nor_the_log(caplog):
    async def broken(scope, receive, send):
        raise KeyError(scope["query_string"])

    async def call():
        transport = httpx.ASGITransport(Monitor(AnswerErrors(broken), CollectorRegistry()))
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.get("http://localhost/?patient")

    response = asyncio.run(call())
    problem(response, 500)
    (record,) = [record for record in caplog.records if record.levelno == logging.ERROR]
    line = JsonFormatter().format(record)
    assert json.loads(line)["error"] == "KeyError"
    assert "in broken" in line
    assert "patient" not in line + response.text
