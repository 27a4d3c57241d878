"""Negotiation, revalidation, CORS, tracing and unknown query names."""

import json

import pytest
from pydantic import ValidationError

from proximap_service.formats.writers import RESULT_FORMATS
from proximap_service.settings import Settings
from tests.service.live import problem, wait_until
from tests.service.watching import SMALL

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
VALID = f"00-{TRACE}-{PARENT}-01"
PAGE = "https://app.example"


def finished(client):
    job = client.post("/v1/jobs", json=SMALL).headers["location"]
    assert client.get(job, headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"
    return job


@pytest.fixture(scope="module")
def job(client):
    return finished(client)


@pytest.mark.parametrize(
    ("accept", "answered"),
    [
        (["text/*"], "text/csv"),
        (["text/*, text/csv;q=0"], "text/x-ordination"),
        (["*/*, application/json;q=0"], "text/csv"),
        (["application/*;q=0.5, application/json;q=0.1"], "application/x-npy"),
        (["text/csv;q=0"], "application/json"),
        (["text/html"], "application/json"),
        (["text/html, application/xml;q=0.9, */*;q=0.8"], "application/json"),
        (["application/json; charset=utf-8, text/csv;q=0.9"], "application/json"),
        (['text/html;title="a,text/csv"'], "application/json"),
        (["application/json;Q=0.1", "text/csv"], "text/csv"),
        ([";, /, ;q=1"], "application/json"),
    ],
)
def test_accept_follows_rfc_9110(client, job, accept, answered):
    headers = [("Accept", line) for line in accept]
    direct = client.post("/v1/embeddings", json=SMALL, headers=headers)
    for response in (direct, client.get(f"{job}/result", headers=headers)):
        assert response.headers["content-type"].partition(";")[0] == answered


@pytest.mark.parametrize("accept", ["application/json;q=0", "*/*;q=0"])
def test_a_type_that_is_ruled_out_is_not_sent(client, job, accept):
    problem(client.get(f"{job}/result", headers={"Accept": accept}), 406)
    assert client.get(f"{job}/result?format=json", headers={"Accept": accept}).status_code == 200


@pytest.mark.parametrize(
    ("query", "accept", "answered", "beginning"),
    [
        ("", "image/png", "image/png", b"\x89PNG"),
        ("", "image/*, image/svg+xml;q=0", "image/png", b"\x89PNG"),
        ("", "image/*;q=0.5, application/pdf", "application/pdf", b"%PDF"),
        ("", "image/png, image/svg+xml, application/octet-stream", "image/svg+xml", b"<"),
        ("", "application/octet-stream, */*;q=0.1", "application/octet-stream", b"<"),
        ("?format=png", "application/pdf", "image/png", b"\x89PNG"),
        ("?format=pdf", "application/octet-stream", "application/octet-stream", b"%PDF"),
    ],
)
def test_accept_chooses_a_plot_s_format(client, job, query, accept, answered, beginning):
    response = client.get(f"{job}/plots/trace{query}", headers={"Accept": accept})
    assert (response.headers["content-type"], response.headers["vary"]) == (answered, "Accept")
    assert response.content.startswith(beginning)


def test_each_format_of_each_result_has_its_own_tag(client, job):
    names = [name for name in RESULT_FORMATS if name != "statistics"]  # These jobs have no tests.
    urls = [f"{each}/result?format={name}" for each in (job, finished(client)) for name in names]
    tags = {url: client.get(url).headers["etag"] for url in urls}
    assert len(set(tags.values())) == len(urls)
    for url, tag in tags.items():
        others = ", ".join(set(tags.values()) - {tag})
        assert client.get(url, headers={"If-None-Match": others}).status_code == 200
        for held in (tag, f"{others}, W/{tag}", "*"):
            response = client.get(url, headers={"If-None-Match": held})
            assert (response.status_code, response.content, response.headers["etag"]) == (304, b"", tag)
            assert response.headers["vary"] == "Accept"


def test_a_deleted_result_is_not_current(client):
    job = finished(client)
    tag = client.get(f"{job}/result").headers["etag"]
    client.delete(job)
    problem(client.get(f"{job}/result", headers={"If-None-Match": tag}), 404)


def test_an_unknown_query_name_is_refused(client, job):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            if "jobs" not in operation["tags"]:
                url = f"{path.replace('/v1/jobs/{id}', job)}?nonsense=1"
                assert "nonsense" in problem(client.request(method, url, json=SMALL), 422)["detail"]


@pytest.mark.parametrize(
    ("sent", "is_valid"),
    [
        ([VALID], True),
        ([f"cc-{TRACE}-{PARENT}-01-of-a-later-version"], True),
        ([f"{VALID}-more"], False),
        ([f"ff-{TRACE}-{PARENT}-01"], False),
        ([f"00-{'0' * 32}-{PARENT}-01"], False),
        ([f"00-{TRACE}-{'0' * 16}-01"], False),
        ([VALID.upper()], False),
        ([VALID, VALID], False),
        ([], False),
    ],
)
def test_only_a_valid_traceparent_is_logged(server, sent, is_valid):
    response = server.client.get("/nowhere", headers=[("traceparent", each) for each in sent])
    identifier = response.headers["x-request-id"]
    (line,) = wait_until(
        lambda: [json.loads(each) for each in server.log().splitlines() if identifier in each]
    )
    assert (line.get("traceparent"), line.get("trace_id")) == ((VALID, TRACE) if is_valid else (None, None))


def test_cors_is_for_the_listed_origins_alone(client, start_server):
    keyed = start_server(api_keys="ann:secret", allowed_origins=f"http://localhost:3000, {PAGE}:443").client

    def preflight(client, origin):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        return client.options("/v1/jobs", headers={"Origin": origin, **asked})

    assert preflight(keyed, PAGE).headers["access-control-allow-headers"] == "authorization"
    refusal = keyed.get("/v1/jobs", headers={"Origin": PAGE})
    problem(refusal, 401)
    assert refusal.headers["access-control-allow-origin"] == PAGE
    assert "Retry-After" in refusal.headers["access-control-expose-headers"]
    assert "Proximap-Warnings" in refusal.headers["access-control-expose-headers"]
    for response in (preflight(keyed, "https://other.example"), preflight(client, PAGE)):
        problem(response, 403)
        assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize(
    "setting",
    [
        {"allowed_origins": "*"},
        {"allowed_origins": "app.example"},
        {"allowed_origins": f"{PAGE}/maps"},
        {"root_path": "https://maps.example/mds"},
        {"root_path": "/v1"},
    ],
)
def test_a_setting_that_could_not_work_is_refused(setting):
    with pytest.raises(ValidationError, match=next(iter(setting))):
        Settings(**setting)
