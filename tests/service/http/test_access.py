import json

import pytest

from proximap_service.http.origins import OriginGuard
from tests.service.live import Server, problem, wait_until

BODY = {"condensed": [3, 5, 4]}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    keys = "ann:old-secret, ann:new:secret,bob:bobs-secret"
    with Server(tmp_path_factory.mktemp("keyed"), api_keys=keys, log_level="debug") as server:
        yield server


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def test_every_route_but_the_public_ones_needs_a_key(keyed):
    paths = keyed.client.get("/openapi.json").json()["paths"]
    guarded = [
        (method, path) for path in paths for method in paths[path] if path not in ("/healthz", "/readyz")
    ]
    assert len(guarded) >= 12
    for method, path in guarded:
        response = keyed.client.request(method, path)
        problem(response, 401)
        assert response.headers["www-authenticate"] == "Bearer"
    assert [keyed.client.get(path).status_code for path in ("/healthz", "/readyz", "/docs")] == [200] * 3


@pytest.mark.parametrize(
    "header",
    [b"Bearer wrong", b"Bearer old-secre", b"Bearer ann", b"Basic old-secret", b"Bearer", b"Bearer \xe9"],
)
def test_a_wrong_key_is_refused(keyed, header):
    problem(keyed.client.post("/v1/embeddings", json=BODY, headers={"Authorization": header}), 401)
    problem(keyed.client.post("/v1/readings", json=BODY, headers={"Authorization": header}), 401)


def test_a_job_belongs_to_the_owner_not_to_the_secret(keyed):
    reuse = {"from_job": keyed.client.post("/v1/jobs", json=BODY, headers=bearer("old-secret")).json()["id"]}
    assert keyed.client.post("/v1/embeddings", json=reuse, headers=bearer("new:secret")).status_code == 200
    problem(keyed.client.post("/v1/embeddings", json=reuse, headers=bearer("bobs-secret")), 404)
    problem(keyed.client.post("/v1/readings", json=reuse, headers=bearer("bobs-secret")), 404)


def test_with_keys_any_host_name_will_do(keyed):
    assert keyed.client.get("/healthz", headers={"Host": "maps.example"}).status_code == 200


def test_the_log_has_the_request_but_no_secret_or_data(keyed):
    body = {"distances": [[0, -1], [-1, 0]], "labels": ["patient-1", "patient-2"]}
    keyed.client.get("/patient-3?key=bobs-secret", headers=bearer("mistyped-secret"))
    response = keyed.client.post("/v1/embeddings", json=body, headers=bearer("bobs-secret"))
    identifier = response.headers["x-request-id"]
    wait_until(lambda: identifier in keyed.log())
    lines = [json.loads(line) for line in keyed.log().splitlines()]
    (line,) = [line for line in lines if line.get("request_id") == identifier]
    assert line.items() >= {"route": "/v1/embeddings", "status": 422, "owner": "bob"}.items()
    assert "secret" not in keyed.log()
    assert "patient" not in keyed.log()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example:8000"},
        {"Host": "rebound.example@localhost"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_another_site_s_page_is_refused(client, headers):
    problem(client.post("/v1/jobs", json=BODY, headers=headers), 403)
    problem(client.get("/v1/jobs", headers=headers), 403)


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1:9", "[::1]:8000"])
def test_without_keys_the_service_s_own_page_is_served(client, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert client.post("/v1/embeddings", json=BODY, headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("host", "allowed", "on_loopback", "beyond"),
    [
        ("192.0.2.1:8000", [], False, True),
        ("proximap:8000", [], False, True),
        ("maps.example", [], False, False),
        ("maps.example:443", ["maps.example"], True, True),
        ("maps.example", ["*"], True, True),
    ],
)
def test_the_host_names_that_are_answered(host, allowed, on_loopback, beyond):
    assert OriginGuard(None, allowed, loopback=True).answers_to(host) == on_loopback
    assert OriginGuard(None, allowed, loopback=False).answers_to(host) == beyond
