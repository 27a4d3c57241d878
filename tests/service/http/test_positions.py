"""`fixed`, `fixed_from_job` and loss=robust, at once and as jobs."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.service.jobs.support import result, submit
from tests.service.live import problem

POINTS = np.random.default_rng(5).normal(size=(40, 3))
NAMES = [f"item {number}" for number in range(40)]
GROWN = {"points": POINTS[::-1].tolist(), "labels": NAMES[::-1]}


@pytest.fixture(scope="module")
def old(client):
    job = submit(client, {"points": POINTS[:36].tolist(), "labels": NAMES[:36]})
    return job, result(client, job)


def test_a_robust_job_with_fixed_points_equals_the_answer_at_once(client):
    distances = pdist(POINTS[:, :2]) + 20 * (np.arange(780) == 40)
    body = {
        "condensed": distances.tolist(),
        "fixed": [*POINTS[:3, :2].tolist(), *[None] * 37],
        "loss": "robust",
    }
    found, stored = (
        client.post("/v1/embeddings", json=body).json(),
        result(client, job := submit(client, body)),
    )
    np.testing.assert_allclose(found["coordinates"], POINTS[:, :2], atol=1e-6)
    assert (found["outliers"]["i"], found["outliers"]["j"]) == ([1], [3])
    assert (stored["coordinates"], stored["outliers"]) == (found["coordinates"], found["outliers"])
    again = client.post("/v1/embeddings", json={"from_job": job, "loss": "robust"}).json()
    assert again["coordinates"] == found["coordinates"]


def test_no_old_item_moves(client, old):
    grown = client.post("/v1/embeddings", json=GROWN | {"fixed_from_job": old[0]}).json()
    assert grown["coordinates"][:3:-1] == old[1]["coordinates"]


def test_a_grown_job_outlives_the_old_one_and_is_known_when_repeated(client):
    first = submit(client, {"points": POINTS[:36].tolist(), "labels": NAMES[:36]})
    places, key = result(client, first)["coordinates"], {"Idempotency-Key": "grown"}
    grown = client.post("/v1/jobs", json=GROWN | {"fixed_from_job": first}, headers=key).json()["id"]
    client.delete(f"/v1/jobs/{first}").raise_for_status()
    assert result(client, grown)["coordinates"][:3:-1] == places
    repeated = client.post("/v1/jobs", json=GROWN | {"fixed_from_job": first}, headers=key)
    assert repeated.json()["id"] == grown
    assert client.post("/v1/jobs", json=GROWN | {"fixed_from_job": grown}, headers=key).is_client_error


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": None}, "These objects have none"),
        ({"labels": [name.upper() for name in NAMES]}, "No label of `fixed_from_job`"),
        ({"dimensions": 3}, "has 2 dimensions"),
        ({"fixed": [[0, 0]] * 40}, "not both"),
        ({"method": "classical"}, "takes no `fixed`"),
    ],
)
def test_refusals(client, old, changes, message):
    response = client.post("/v1/embeddings", json=GROWN | {"fixed_from_job": old[0]} | changes)
    assert message in problem(response, 422)["detail"]


def test_the_job_must_exist(client, old):
    response = client.post("/v1/jobs", json=GROWN | {"fixed_from_job": old[0][::-1]})
    assert response.status_code == 404
