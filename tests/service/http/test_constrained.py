"""Constrained maps through the service: at once, as jobs, grown, and drawn."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap
from proximap_service.formats.writers import to_json
from tests.service.http.test_statistics import finished
from tests.service.live import problem
from tests.service.plots.pictures import texts

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(40, 5))
DATA = {
    "distances": (squareform(pdist(POINTS)) * RANDOM.uniform(0.8, 1.2, (40, 40))).tolist(),
    "variables": [
        {"name": name, "numbers": POINTS[:, at].tolist()} for at, name in enumerate(["pH", "salt"])
    ],
    "symmetrize": True,
}
TERMS = {"terms": ["pH", "salt"]}


@pytest.mark.parametrize(
    ("options", "drawn"),
    [
        ({"constraint": "sphere"}, "Dimension 1"),
        ({"constraint": "linear", "method": "classical", **TERMS}, "db-RDA 1 ("),
        ({"constraint": "diagonal", "transform": "ordinal", **TERMS}, "salt, scaled"),
        ({"keep_neighbours": 5}, "Dimension 1"),
        ({"include": ["drift"]}, "Drift arrows"),
    ],
)
def test_every_route_gives_what_python_does_and_draws_it(client, options, drawn):
    expected = json.loads(to_json(proximap.embed(**DATA, **options)))
    job, stored = finished(client, client.post("/v1/jobs", json=DATA, params=options))
    at_once = client.post("/v1/embeddings", json=DATA | options).json()
    reused = client.post("/v1/embeddings", json={"from_job": job, **options}).json()
    for found in (stored, at_once, reused):
        assert all(found[name] == expected[name] for name in ("coordinates", "constraint", "drift"))
    assert any(text.startswith(drawn) for text in texts(client.get(f"/v1/jobs/{job}/plots/map").content))
    for plot in ("shepard", "trace", "scree"):
        assert client.get(f"/v1/jobs/{job}/plots/{plot}").status_code == 200


def test_a_map_of_terms_takes_no_new_objects(client):
    job, _ = finished(client, client.post("/v1/jobs", json=DATA | TERMS | {"constraint": "linear"}))
    reply = client.post("/v1/projections", json={"from_job": job, "distances": DATA["distances"][:1]})
    assert "coefficients" in problem(reply, 422)["detail"]


def test_a_grown_map_keeps_neighbours_as_its_first_job_did(client):
    def data(count):
        return {"points": POINTS[:count].tolist(), "labels": [f"o{index}" for index in range(count)]}

    job, first = finished(client, client.post("/v1/jobs", json=data(30) | {"keep_neighbours": 4}))
    grown = client.post("/v1/embeddings", json=data(40) | {"fixed_from_job": job}).json()
    assert grown["options"]["keep_neighbours"] == 4
    assert grown["coordinates"][:30] == first["coordinates"]
    placed = client.post("/v1/projections", json={"from_job": job, "points": POINTS[:1].tolist()}).json()
    assert placed["coordinates"][0] == pytest.approx(first["coordinates"][0])


def test_noise_that_makes_the_axes_gets_an_arrow_and_no_p(client):
    noise = [
        {"name": name, "numbers": np.random.default_rng(at).normal(size=40).tolist()}
        for at, name in enumerate("ab", 1)
    ]
    model = {"constraint": "linear", "method": "classical", "terms": ["a", "b"], "include": ["variables"]}
    request = model | {"points": POINTS.tolist(), "variables": noise + DATA["variables"]}
    job, found = finished(client, client.post("/v1/jobs", json=request))
    assert [fit["p"] for fit in found["variables"]] == [None] * 4
    assert all(fit["r2"] == pytest.approx(1) and fit["permanova"]["p"] for fit in found["variables"][:2])
    drawn = texts(client.get(f"/v1/jobs/{job}/plots/map").content)
    assert {"a", "b", "pH", "salt"} & set(drawn) == {"a", "b"}
    assert any("variables in the model" in text for text in drawn)


def test_the_caption_says_which_way_the_drift_of_similarities_points(client):
    request = {"distances": [[10, 8, 1], [2, 10, 1], [1, 1, 10]], "similarity": "complement"}
    job, found = finished(client, client.post("/v1/jobs", json=request | {"include": ["drift"]}))
    first, second, _ = np.array(found["coordinates"])
    assert found["drift"]["vectors"][1] @ (first - second) > 0
    assert "A→B is less than B→A" in " ".join(texts(client.get(f"/v1/jobs/{job}/plots/map").content))
