"""Categories and gaps in jobs, and in the requests that lean on one."""

import numpy as np
import pytest

from tests.service.jobs.support import result, submit
from tests.service.live import problem

ROWS = [[12, 1, 0.5], [30, 2, None], [400, 3, 0.1], [25, 1, 0.9], [90, None, 0.3], [350, 3, 0.2]]
TABLE = {"points": ROWS, "features": ["mass", "diet", "wing"], "labels": list("abcdef")}
PLOTS = [{"name": "plot", "numbers": [1, 2, 3, 1, 2, 3]}]


@pytest.fixture(scope="module")
def job(client):
    job = submit(client, TABLE | {"metric": "gower", "categorical": ["diet", "plot"], "variables": PLOTS})
    result(client, job)
    return job


def test_a_job_is_reused_with_its_categorical_features(client, job):
    def again(**body):
        return client.post("/v1/embeddings", json={"from_job": job, "include": ["variables"], **body})

    found = again().json()
    assert found["coordinates"] == result(client, job)["coordinates"]
    assert len(found["variables"][0]["centroids"]) == 3
    found = again(variables=[PLOTS[0] | {"name": "site"}], categorical=["site"], exact_names=True).json()
    assert found["options"]["categorical"] == ["diet", "site"]
    assert "keeps that job's `categorical`" in problem(again(categorical=["mass"]), 422)["detail"]


def test_a_job_takes_new_points_with_gaps(client, job):
    for _ in range(2):  # The second finds the map made ready.
        found = client.post("/v1/projections", json={"from_job": job, "points": ROWS}).json()
        np.testing.assert_allclose(found["coordinates"], result(client, job)["coordinates"], atol=0.01)


def test_a_grown_map_keeps_the_ranges_and_the_categories(client, job):
    grown = TABLE | {"points": [*ROWS, [800, 7, None]], "labels": list("abcdefg")}
    found = client.post("/v1/embeddings", json=grown | {"fixed_from_job": job}).json()
    spelled_out = {"metric": "gower", "categorical": ["diet"], "column_scales": [[388, None, 0.8]]}
    fixed = [*result(client, job)["coordinates"], None]
    expected = client.post("/v1/embeddings", json=grown | spelled_out | {"fixed": fixed}).json()
    np.testing.assert_allclose(found["coordinates"], expected["coordinates"], atol=1e-6)
    unscaled = client.post(
        "/v1/embeddings", json=grown | spelled_out | {"fixed": fixed, "column_scales": None}
    )
    assert unscaled.json()["stress"]["raw"] != pytest.approx(found["stress"]["raw"], rel=0.01)


@pytest.mark.parametrize("kind", ["map", "shepard", "scree"])
def test_a_job_is_plotted(client, job, kind):
    assert client.get(f"/v1/jobs/{job}/plots/{kind}").status_code == 200
