"""Tables as pandas writes them with orient="split"."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

from tests.service.jobs.support import ended, result, submit
from tests.service.live import problem

POINTS = np.array([[0, 0], [3, 0], [3, 4], [0, 5], [9, 1]], float)
SQUARE = cdist(POINTS, POINTS)
NAMES = ["Köln", "b", 'c"', "d", "e"]
SHUFFLED = [3, 0, 4, 2, 1]


def post(client, frame, query="", **written):
    return client.post(f"/v1/embeddings{query}", content=frame.to_json(orient="split", **written))


def assert_maps(reply, labels):
    assert reply.get("labels", reply) == labels
    np.testing.assert_allclose(pdist(reply["coordinates"]), pdist(POINTS), atol=1e-5)


@pytest.mark.parametrize(
    "index", [NAMES, [50, 40, 10, 30, 20], [1, 2, 3, 4, 5], [0.5, 1.5, 2.5, 3.5, 4.5]], ids=str
)
@pytest.mark.parametrize("as_text", [False, True])
def test_columns_are_matched_to_rows_by_label(client, index, as_text):
    frame = pd.DataFrame(SQUARE, index, list(map(str, index)) if as_text else index).iloc[:, SHUFFLED]
    assert_maps(post(client, frame, indent=2).json(), list(map(str, index)))


def test_default_indexes(client):
    assert_maps(post(client, pd.DataFrame(SQUARE)).json(), None)
    assert_maps(post(client, pd.DataFrame(SQUARE).iloc[:, SHUFFLED]).json(), None)
    assert_maps(post(client, pd.DataFrame(SQUARE, index=NAMES)).json(), NAMES)
    assert_maps(post(client, pd.DataFrame(SQUARE, columns=NAMES)).json(), NAMES)
    assert_maps(post(client, pd.DataFrame(SQUARE, NAMES, NAMES), index=False).json(), NAMES)


def test_a_triangle_with_options_beside_it_as_a_job(client):
    frame = pd.DataFrame(np.where(np.tri(5), SQUARE, np.nan), NAMES, NAMES)
    job_id = submit(client, json.loads(frame.to_json(orient="split")) | {"method": "classical"})
    ended(client, job_id)
    assert_maps(result(client, job_id), NAMES)


def test_features_need_input_points(client):
    frame = pd.DataFrame(POINTS, NAMES, ["x", "y"])
    assert "input=points" in problem(post(client, frame), 422)["detail"]
    assert_maps(post(client, frame, "?input=points").json(), NAMES)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"columns": None}, "'columns'"),
        ({"columns": ["a", "x"]}, "no column for 'b'"),
        ({"index": ["a"]}, "call for 1 × 2"),
        ({"index": [1, None]}, "has a null"),
        ({"index": [2**60, 2**60 + 1]}, "too long for a label"),
        ({"index": [["a", 1], ["a", 2]]}, "must be a string"),
        ({"data": [[0, 1], [1]]}, "values where the other rows"),
        ({"data": [["a", 1], ["b", 0]]}, "data[0][0]"),
        ({"condensed": [1]}, "both `data` and `condensed`"),
        ({"labels": ["x", "y"]}, "Leave `labels` out"),
    ],
    ids=str,
)
def test_refusals(client, change, words):
    body = {"columns": ["a", "b"], "index": ["a", "b"], "data": [[0, 1], [1, 0]]} | change
    assert words in problem(client.post("/v1/embeddings", json=body), 422)["detail"]


def test_bare_data_is_told_its_name(client):
    assert "as `distances`" in problem(client.post("/v1/embeddings", json={"data": [[0]]}), 422)["detail"]
