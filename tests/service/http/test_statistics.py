import io
import json

import numpy as np
import pytest

import proximap
from proximap_service.formats.writers import to_json
from tests.service.formats.saving import json_biom

RANDOM = np.random.default_rng(0)
PARTS = ["variables", "features", "dimension_scan", "stability", "significance"]
DATA = {
    "points": RANDOM.poisson(3, (12, 6)).tolist(),
    "variables": [
        {"name": "pH", "numbers": [None, *RANDOM.random(11).tolist()]},
        {"name": "site", "categories": [*"aaaabbbbbbc", None]},
    ],
}
OPTIONS = {"metric": "braycurtis", "method": "classical", "strata": "site", "seed": 3, "replicates": 5}


def finished(client, reply):
    assert reply.status_code == 202, reply.text
    job = client.get(reply.headers["Location"], headers={"Prefer": "wait=60"}).json()
    return job["id"], client.get(f"/v1/jobs/{job['id']}/result").json()


def test_every_route_gives_the_parts_that_python_does(client):
    expected = json.loads(to_json(proximap.embed(**DATA, **OPTIONS, include=PARTS)))
    query = OPTIONS | {"include": ",".join(PARTS)}
    job, stored = finished(client, client.post("/v1/jobs", json=DATA, params=query))
    at_once = client.post("/v1/embeddings", json=DATA | OPTIONS | {"include": PARTS}).json()
    reused = client.post("/v1/embeddings", json={"from_job": job}, params=query).json()
    for found in (stored, at_once, reused):
        assert [found[name] for name in PARTS] == [expected[name] for name in PARTS]
    scored = {"from_job": job, "coordinates": expected["coordinates"], "strata": "site", "seed": 3}
    evaluation = client.post("/v1/evaluations?include=variables", json=scored).json()
    assert evaluation["variables"] == expected["variables"]
    assert client.get(f"/v1/jobs/{job}/plots/map").status_code == 200


def test_a_biom_job_is_rarefied_and_is_reused_at_its_depth(client):
    counts = np.random.default_rng(1).multinomial([30, *range(400, 1500, 100)], np.full(8, 1 / 8))
    samples, taxa = [f"s{row}" for row in range(12)], list("abcdefgh")
    given = {"points": counts, "metric": "braycurtis", "method": "classical", "seed": 2}
    expected = proximap.embed(**given, preprocess="rarefy").coordinates
    sent = {
        "content": json_biom(counts.tolist(), samples, taxa),
        "params": {"method": "classical", "seed": 2},
    }
    job, stored = finished(client, client.post("/v1/jobs", **sent))
    assert (stored["options"]["preprocess"], stored["options"]["depth"]) == (["rarefy"], 400)
    assert "shallow_objects" in [notice["code"] for notice in stored["warnings"]]
    assert np.array_equal(stored["coordinates"], expected)
    for repeated in ({}, stored["options"]):
        again = client.post("/v1/embeddings", json={"from_job": job, "method": "classical"} | repeated).json()
        assert again["coordinates"] == stored["coordinates"]
    new = {"from_job": job, "points": counts[8:, ::-1].tolist(), "features": taxa[::-1]}
    for _ in range(2):  # The second takes what the first has stored.
        placed = client.post("/v1/projections", json=new).json()
        assert np.array(placed["coordinates"]) == pytest.approx(expected[8:])


def test_a_group_column_of_codes_is_tested_once_and_gets_no_arrow(client):
    codes = np.arange(12) % 3 + 1
    points = (codes[:, None] + np.random.default_rng(0).normal(0, 0.2, (12, 3))).tolist()
    body = {"points": points, "variables": [{"name": "dose", "numbers": codes.tolist()}]}
    query = {"group_column": "dose", "include": "variables"}
    job, stored = finished(client, client.post("/v1/jobs", json=body, params=query))
    [fit] = stored["variables"]
    assert (fit["name"], fit["direction"], len(fit["centroids"]), fit["p"] < 0.05) == ("dose", None, 3, True)
    figure = client.get(f"/v1/jobs/{job}/plots/map").text
    assert "PERMANOVA of dose: F(2, " in figure
    assert f"R² = {fit['permanova']['r2']:.3f}" in figure
    assert "arrow-1" not in figure


def test_a_classical_map_outlives_statistics_that_pass_the_services_limits(start_server):
    client = start_server(workers=1, default_time_limit=0.5, max_time_limit=5, job_max_time_limit=0.5).client
    body = {"points": RANDOM.random((400, 4)).tolist(), "method": "classical", "include": ["significance"]}
    body["replicates"] = 10_000
    at_once = client.post("/v1/embeddings", json=body).json()
    for found in (at_once, finished(client, client.post("/v1/jobs", json=body))[1]):
        assert (len(found["coordinates"]), found["significance"]) == (400, None)
        assert "unfinished" in [notice["code"] for notice in found["warnings"]]


def test_an_alignment_matches_labels_in_json_and_in_an_npz(client):
    body = {
        "coordinates": [[0, 0], [1, 0], [0, 2], [3, 3]],
        "labels": list("abcd"),
        "target": [[0, 4], [9, 9], [0, 0], [2, 0]],
        "target_labels": list("czab"),
    }
    np.savez(file := io.BytesIO(), **body)
    for sent in ({"json": body}, {"content": file.getvalue()}):
        found = client.post("/v1/alignments?permutations=99", **sent).json()
        assert found["residuals"] == [pytest.approx(0), pytest.approx(0), pytest.approx(0), None]
        assert (found["scale"], found["correlation"]) == pytest.approx((2, 1))
        assert 0.05 < found["p"] < 0.35
    table = client.post("/v1/alignments", json=body, headers={"Accept": "text/csv"}).text
    assert [line[0] for line in table.splitlines()[1:]] == body["labels"]
