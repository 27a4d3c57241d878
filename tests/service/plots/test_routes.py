import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.service.live import problem
from tests.service.plots.pictures import texts

TITLES = {
    "map": "Athens",
    "shepard": "Shepard diagram",
    "trace": "Stress during the solve",
    "scree": "Eigenvalues of classical scaling",
}


def plots_of(client, body, **options):
    path = client.post("/v1/jobs", json=body | options).headers["location"]
    assert client.get(path, headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"
    return f"{path}/plots"


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_each_plot_comes_as_svg_and_png_without_any_include(client, cities, method):
    plots = plots_of(client, cities, method=method)
    for kind, title in TITLES.items():
        svg, png = client.get(f"{plots}/{kind}"), client.get(f"{plots}/{kind}?format=png")
        assert (svg.headers["content-type"], png.headers["content-type"]) == ("image/svg+xml", "image/png")
        assert "default-src 'none'" in svg.headers["content-security-policy"]
        assert title in texts(svg.content)
        assert len(Image.open(io.BytesIO(png.content)).getcolors(2**24)) > 100


def test_concurrent_requests_get_the_bytes_of_lone_ones(client, cities):
    jobs = [
        plots_of(client, cities, labels=[f"{name}{index}" for index in range(8)]) for name in ("東京", "$a$")
    ]
    paths = [f"{plots}/{kind}?format={form}" for plots in jobs for kind in TITLES for form in ("svg", "png")]
    alone = [client.get(path).raise_for_status().content for path in paths]
    with ThreadPoolExecutor(32) as threads:
        assert [response.content for response in threads.map(client.get, paths * 2)] == alone * 2


def test_a_bad_option_is_named(client, cities):
    plots = plots_of(client, cities)
    for query, field in [("format=gif", "format"), ("x=3", "x"), ("y=0", "y"), ("x=2&y=2", "y")]:
        assert problem(client.get(f"{plots}/map?{query}"), 422)["field"] == field
    assert "`format`" in problem(client.get(f"{plots}/trace?fromat=png"), 422)["detail"]


def test_data_with_a_gap_has_no_scree_plot(client):
    plots = plots_of(client, {"condensed": [3, 5, 4, 4, None, 3]})
    refusal = problem(client.get(f"{plots}/scree"), 409)
    assert refusal["type"].endswith(":plot-not-applicable")
    assert "missing pairs" in refusal["detail"]
    assert any("5 of 6 pairs" in text for text in texts(client.get(f"{plots}/shepard").content))


def test_only_its_owner_learns_that_a_job_has_no_plot_yet(start_server, cities):
    client = start_server(api_keys="ann:a,bob:b").client
    ann, bob = ({"Authorization": f"Bearer {secret}"} for secret in "ab")
    path = client.post("/v1/jobs", json=cities, headers=ann).headers["location"]
    for kind in TITLES:
        problem(client.get(f"{path}/plots/{kind}"), 401)
        problem(client.get(f"{path}/plots/{kind}", headers=bob), 404)
        assert problem(client.get(f"{path}/plots/{kind}", headers=ann), 409)["type"].endswith(":job-pending")
