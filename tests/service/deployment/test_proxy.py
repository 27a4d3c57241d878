"""The service without keys behind nginx, called by programs and by pages in Chromium."""

import json
from pathlib import Path

import httpx
import pytest

from tests.service.deployment.nginx import nginx
from tests.service.live import Server, problem
from tests.service.page.using import choose
from tests.service.watching import ENDLESS, MIB, SMALL, npy

SNIPPET = Path(__file__).parents[3] / "deploy" / "nginx.conf"
# Chromium resolves every name under `localhost` to loopback by itself.
PROXY_HOST = "maps.localhost"
BLANK_PAGE = "location = / { default_type text/html; return 200 '<title>An application</title>'; }"
LOCATIONS = {
    "snippet": SNIPPET.read_text(),
    "defaults": "location /mds/ { proxy_pass http://127.0.0.1:8000/; }",
    "prefix kept": "location /mds/ { proxy_pass http://127.0.0.1:8000; }",
}
USE_A_JOB = """async (base) => {
    const headers = {"Content-Type": "application/json", "Authorization": "Bearer x", "Idempotency-Key": "k"};
    const accepted = await fetch(`${base}/v1/jobs`, {method: "POST", headers, body: '{"condensed": [3]}'});
    const job = new URL(accepted.headers.get("Location"), base);
    await fetch(job, {headers: {Prefer: "wait=60"}});
    const result = await fetch(`${job}/result`);
    const again = await fetch(`${job}/result`, {headers: {"If-None-Match": result.headers.get("ETag")}});
    const deleted = await fetch(job, {method: "DELETE"});
    const refused = await fetch(`${base}/v1/embeddings`, {method: "POST", headers, body: "{}"});
    const statuses = [accepted, result, again, deleted, refused].map((reply) => reply.status);
    return [statuses, (await refused.json()).title, refused.headers.has("X-Request-ID")];
}"""


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    """The origin of another site, which may call the service."""
    with nginx(tmp_path_factory.mktemp("application"), BLANK_PAGE) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def service(tmp_path_factory, application):
    settings = {"root_path": "/mds/", "allowed_hosts": PROXY_HOST, "allowed_origins": f"{application}/"}
    with Server(tmp_path_factory.mktemp("proxied"), workers=1, **settings) as server:
        yield server


@pytest.fixture
def port(request, service, tmp_path):
    locations = LOCATIONS[getattr(request, "param", "snippet")]
    with nginx(tmp_path, locations.replace(":8000", f":{service.port}")) as port:
        yield port


@pytest.fixture
def proxy(port):
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.mark.parametrize("port", LOCATIONS, indirect=True)
def test_links_lead_back_through_the_proxy(proxy):
    location = proxy.post("/mds/v1/jobs", json=SMALL).headers["location"]
    assert location.startswith("/mds/v1/jobs/")
    assert proxy.get(location, headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"
    assert proxy.get("/mds/openapi.json").json()["servers"] == [{"url": "/mds"}]
    assert proxy.put(location).headers["allow"] == "DELETE, GET"


@pytest.mark.parametrize("port", ["snippet", "defaults"], indirect=True)
def test_events_arrive_while_the_job_runs(proxy):
    job = proxy.post("/mds/v1/jobs", json=ENDLESS).headers["location"]
    with proxy.stream("GET", f"{job}/events", timeout=10) as events:
        first = next(line for line in events.iter_lines() if line.startswith("data:"))
    assert json.loads(first.removeprefix("data:"))["status"] in ("queued", "running")
    assert proxy.post(f"{job}/cancel").json()["status"] == "cancelled"


def test_a_large_body_passes_and_a_refusal_of_one_comes_back(proxy):
    body, path = npy(300, 5000), "/mds/v1/embeddings?input=points&method=classical"
    assert len(body) > 10 * MIB
    for content in (body, iter([body])):
        assert len(proxy.post(path, content=content).json()["coordinates"]) == 300
    problem(proxy.post(path, content=body, headers={"Content-Type": "image/png"}), 415)


def test_the_reference_shows_and_calls_the_service(page, port):
    page.goto(f"http://{PROXY_HOST}:{port}/mds/docs")
    page.get_by_text("/healthz").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/mds/healthz") as call:
        page.get_by_role("button", name="Execute").click()
    assert call.value.status == 200


@pytest.mark.parametrize("port", ["snippet", "defaults"], indirect=True)
def test_the_page_makes_a_map(page, port):
    page.goto(f"http://{PROXY_HOST}:{port}/mds")
    choose(page, "cities.json", (SNIPPET.parents[1] / "examples" / "cities.json").read_bytes())
    page.wait_for_selector("#result:visible, #error:visible")
    assert not page.is_visible("#error"), page.text_content("#error")
    assert f"{port}/mds/v1/" in page.text_content("#curl")


@pytest.mark.parametrize("port", ["defaults"], indirect=True)
@pytest.mark.parametrize(
    ("origin", "site", "status"),
    [
        (f"http://{PROXY_HOST}", None, 200),
        (f"https://{PROXY_HOST}:8443", "same-origin", 200),
        (f"https://{PROXY_HOST}:8443", "same-site", 403),
        (f"http://{PROXY_HOST}.example", None, 403),
        ("http://rebound.example", "same-origin", 403),
        ("http://localhost:3000", None, 403),
        ("null", None, 403),
    ],
)
def test_only_the_proxy_s_own_origin_is_trusted(proxy, origin, site, status):
    headers = {"Origin": origin} | ({"Sec-Fetch-Site": site} if site else {})
    assert proxy.post("/mds/v1/embeddings", json=SMALL, headers=headers).status_code == status


def test_a_listed_origin_s_page_uses_the_api_and_reads_its_errors(page, application, port):
    page.goto(application)
    outcome = page.evaluate(USE_A_JOB, f"http://{PROXY_HOST}:{port}/mds")
    assert outcome == [[202, 200, 304, 204, 422], "Invalid input", True]


def test_an_unlisted_origin_s_page_reads_nothing(page, application, service):
    page.goto(application.replace("127.0.0.1", "localhost"))
    assert (
        page.evaluate("url => fetch(url).catch(error => error.name)", f"{service.url}/healthz") == "TypeError"
    )
