"""Random combinations as jobs: none is a server error, and each map takes a projection."""

import numpy as np
import orjson
import pytest

from tests.combinations import request_of
from tests.service.live import problem


def post(client, route, body):
    return client.post(f"/v1/{route}", content=orjson.dumps(body, default=np.ndarray.tolist))


@pytest.mark.parametrize("turn", range(3))
def test_a_jobs_map_takes_a_projection(client, turn):
    projected = 0
    for seed in range(1000 + 20 * turn, 1020 + 20 * turn):
        request = request_of(seed)
        if (submitted := post(client, "jobs", request)).status_code != 202:
            problem(submitted, 422)
            continue
        job = client.get(submitted.headers["location"], headers={"Prefer": "wait=60"}).json()
        assert job["status"] == "succeeded" or job["error"]["status"] == 422, (seed, job["error"])
        if job["error"] or "sources" in request or "preferences" in request:
            continue
        new = {"distances": [[1.0] + [None if "edges" in request else 1.5] * (len(request["labels"]) - 1)]}
        if "points" in request:
            new = {"points": request["points"][:2] + 1}
        placed = post(client, "projections", {"from_job": job["id"]} | new)
        if "edges" in request and placed.status_code == 422:
            assert "components" in placed.json()["detail"], seed
            continue
        if "terms" in request:
            assert "coefficients" in problem(placed, 422)["detail"], seed
            continue
        assert placed.status_code == 200, (seed, placed.text)
        assert np.isfinite(np.array(placed.json()["coordinates"], float)).all(), seed
        projected += 1
    assert projected > 5
