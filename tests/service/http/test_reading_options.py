"""The reading options mean the same in JSON, in a query string, as flags, in a job and with `from_job`."""

import json

import numpy as np
import pytest

from proximap import Data, Options
from proximap_service.jobs.contents import fingerprint
from tests.core.inputs.test_suspicion import DISTANCES
from tests.service.cli.test_embed import embed
from tests.service.live import problem
from tests.service.test_calls import finished_job

SENT = [
    [0, 7, 7, 7, 7],
    [-0.5, 0, 7, 7, 7],
    [3, 3, 0, 7, 7],
    [5, -1, 4, 0, 7],
    [9999, 4, 5, 3, 0],
]
MEANT = [[0], [3, 3], [5, None, 4], [None, 4, 5, 3]]
OPTIONS = {"triangle": "lower", "missing_values": [-1, 9999], "negatives": "zero", "similarity": "none"}
TEXT = "\n".join(",".join(map(str, row)) for row in SENT)


def test_every_way_of_asking_gives_the_map_of_the_clean_data(client):
    def post(**request):
        return client.post("/v1/embeddings", **request).json()

    job = finished_job(client, distances=SENT, **OPTIONS)
    flags = "--triangle lower --missing-values -1 --missing-values 9999 --negatives zero --similarity none"
    results = [
        post(json={"distances": SENT} | OPTIONS),
        post(content=TEXT, params=OPTIONS),
        post(content=TEXT, params=OPTIONS | {"missing_values": "-1,9999.0"}),
        json.loads(embed("-", *flags.split(), input=TEXT).stdout),
        client.get(f"/v1/jobs/{job}/result").json(),
        post(json={"from_job": job}),
        post(json={"from_job": job} | OPTIONS),
    ]
    clean = post(json={"distances": MEANT})
    for result in results:
        assert result["coordinates"] == clean["coordinates"]
        assert result["options"].items() >= OPTIONS.items()
    assert client.get(f"/v1/jobs/{job}/plots/shepard").status_code == 200


@pytest.mark.parametrize("new", [{"missing_values": [3]}, {"negatives": "zero"}, {"triangle": "lower"}])
def test_a_job_s_data_is_not_read_anew(client, new):
    job = finished_job(client, distances=MEANT)
    assert problem(client.post("/v1/embeddings", json={"from_job": job} | new), 422)["field"] in new
    assert client.post("/v1/embeddings", json={"from_job": job, "similarity": "none"}).status_code == 200


def test_a_marker_in_a_query_must_be_a_number(client):
    response = client.post("/v1/embeddings?missing_values=-1,NA", content=TEXT)
    assert problem(response, 422)["field"] == "missing_values"


def test_a_request_has_the_fingerprint_that_the_first_release_stored():
    data = Data(condensed=np.array([3.0, 4, 5]), labels=list("abc"))
    stored = "f6a70c1acf73b3ee83d7eda7528b59e27a214824853240899daf480f5b87e8d9"
    assert fingerprint(data, Options(seed=4), None) == stored
    assert fingerprint(data, Options(seed=4, missing_values=(3,)), None) != stored


def test_a_job_that_runs_like_similarities_is_solved_with_a_warning(client):
    job = finished_job(client, condensed=(1 - DISTANCES).tolist())
    warnings = client.get(f"/v1/jobs/{job}/result").json()["warnings"]
    assert "suspected_similarity" in [warning["code"] for warning in warnings]
    assert client.get(f"/v1/jobs/{job}/plots/scree").status_code == 200
