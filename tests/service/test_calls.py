"""`from_job` on the routes that answer at once."""

import io

import numpy as np
import pytest

from tests.service.live import problem

rng = np.random.default_rng(0)
DATA = {
    "points": rng.random((12, 4)).tolist(),
    "labels": list("abcdefghijkl"),
    "groups": list("xy") * 6,
    "weights": (1 + np.add.outer(range(12), range(12))).tolist(),
    "metric": "manhattan",
    "standardize": True,
}


def finished_job(client, **body):
    job = client.post("/v1/jobs", json=body).json()["id"]
    assert client.get(f"/v1/jobs/{job}", headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"
    return job


@pytest.fixture(scope="module")
def job(client):
    return finished_job(client, **DATA, method="smacof", dimensions=3, initial=rng.random((12, 3)).tolist())


@pytest.mark.parametrize(
    "new",
    [
        {},
        {"groups": ["z"] * 12},
        {"weights": np.ones((12, 12)).tolist()},
        {"transform": "interval", "seed": 4},
    ],
)
def test_the_data_and_reading_options_are_reused_but_no_solver_option(client, job, new):
    reused = client.post("/v1/embeddings", json={"from_job": job} | new).json()
    direct = client.post("/v1/embeddings", json=DATA | new).json()
    for name in ("coordinates", "labels", "groups", "options"):
        assert reused[name] == direct[name]


def test_defaults_that_a_generated_client_sends_do_not_replace_the_job_s(client, job):
    body = {"from_job": job, "metric": "euclidean", "standardize": False}
    assert client.post("/v1/embeddings", json=body).json()["options"]["metric"] == "manhattan"


@pytest.mark.parametrize("new", [{"metric": "cosine"}, {"labels": list("mnopqrstuvwx")}])
def test_what_cannot_be_replaced_is_refused(client, job, new):
    assert problem(client.post("/v1/embeddings", json={"from_job": job} | new), 422)["field"] in new


def test_an_evaluation_of_the_job_s_map_gives_its_stress(client, job):
    result = client.get(f"/v1/jobs/{job}/result").json()
    scored = client.post("/v1/evaluations", json={"from_job": job, "coordinates": result["coordinates"]})
    assert scored.json()["stress"]["raw"] == pytest.approx(result["stress"]["raw"])


def test_a_classical_job_s_own_points_project_onto_themselves(client):
    job = finished_job(client, points=DATA["points"], standardize=True, method="classical")
    placed = client.post("/v1/projections", json={"from_job": job, "points": DATA["points"][:3]}).json()
    mapped = client.get(f"/v1/jobs/{job}/result").json()
    np.testing.assert_allclose(placed["coordinates"], mapped["coordinates"][:3], atol=1e-9)


@pytest.mark.parametrize(
    ("route", "name", "shape", "query"),
    [
        ("evaluations", "coordinates", (12, 2), {}),
        ("projections", "distances", (5, 12), {}),
        ("projections", "points", (5, 4), {"input": "points"}),
    ],
)
def test_an_npy_body_gives_what_json_gives(client, job, route, name, shape, query):
    array, file = np.random.default_rng(1).random(shape), io.BytesIO()
    np.save(file, array)
    response = client.post(f"/v1/{route}", content=file.getvalue(), params={"from_job": job} | query)
    assert response.status_code == 200
    assert response.json() == client.post(f"/v1/{route}", json={"from_job": job, name: array.tolist()}).json()


@pytest.mark.parametrize(
    ("route", "rest"),
    [("embeddings", {}), ("evaluations", {"coordinates": [[0]]}), ("projections", {"distances": [[0]]})],
)
@pytest.mark.parametrize("unknown", ["0" * 32, "../x", "", "\0"])
def test_an_unknown_job_is_not_found(client, route, rest, unknown):
    problem(client.post(f"/v1/{route}", json={"from_job": unknown} | rest), 404)


def test_a_job_s_data_is_held_to_the_limits_of_the_route_that_reuses_it(start_server):
    client = start_server(max_points=10).client
    job = client.post("/v1/jobs", json=DATA).json()["id"]
    assert "/v1/jobs" in problem(client.post("/v1/embeddings", json={"from_job": job}), 413)["detail"]
    problem(client.post("/v1/projections", json={"from_job": job, "points": DATA["points"][:1]}), 409)


def test_a_jobs_resolved_options_go_with_from_job(client):
    body = {"distances": [[1, 0.2, 0.5], [0.2, 1, 0.4], [0.5, 0.4, 1]], "similarity": "complement"}
    first = client.post("/v1/embeddings", json=body).json()
    reuse = {"from_job": client.post("/v1/jobs", json=body).json()["id"]} | first["options"]
    assert client.post("/v1/embeddings", json=reuse).json()["coordinates"] == first["coordinates"]
