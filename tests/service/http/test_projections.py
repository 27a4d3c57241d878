"""Projections onto a result that is sent back, and onto a job's."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from tests.service.jobs.support import ended, listed, result, submit
from tests.service.jobs.test_folder import VERSION_1
from tests.service.live import problem

POINTS = np.random.default_rng(0).normal(size=(30, 4))
SQUARE = cdist(POINTS, POINTS, "cityblock")
MODELS = [
    {},
    {"method": "classical", "correction": "cailliez", "origin": 3, "include": ["spectrum", "shepard"]},
    {"transform": "ordinal", "include": ["shepard"]},
    {"transform": "interval", "weighting": "sammon"},
    {"loss": "robust"},
]


def project(client, **body):
    response = client.post("/v1/projections", json=body)
    assert response.status_code == 200, response.text
    return response.json()


@pytest.fixture(scope="module")
def embedding(client):
    return client.post("/v1/embeddings", json={"distances": SQUARE.tolist(), "transform": "ordinal"}).json()


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_a_result_and_its_job_give_the_maps_own_objects_back(client, options):
    names = {"labels": [f'{row} "],\\' for row in range(30)], "groups": ['{"', "\\"] * 15}
    job_id = submit(client, {"points": POINTS.tolist(), "metric": "manhattan", **names, **options})
    ended(client, job_id)
    returned = result(client, job_id)
    placed = project(client, embedding=returned, distances=SQUARE.tolist())
    np.testing.assert_allclose(placed["coordinates"], returned["coordinates"], atol=0.02 * SQUARE.mean())
    assert project(client, from_job=job_id, distances=SQUARE.tolist()) == placed
    by_points = project(client, from_job=job_id, points=POINTS.tolist())
    np.testing.assert_allclose(by_points["coordinates"], placed["coordinates"], atol=1e-5)


def test_a_result_may_come_back_reordered_indented_and_without_its_nulls(client, embedding):
    def bare(value):
        return {k: bare(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value

    body = {"embedding": embedding, "distances": SQUARE[:2].tolist()}
    response = client.post("/v1/projections", content=json.dumps(bare(body), indent=4, sort_keys=True))
    assert response.json() == project(client, **body)


def test_each_way_to_leave_a_pair_out(client):
    corners, rows, weights = [[0, 0], [3, 0], [3, 4], [0, 4]], [[99, 0, 0, 0]], [0, 1, 2, 1]
    rows[0][1:] = cdist([[1, 1]], corners[1:])[0].tolist()
    np.savez(file := io.BytesIO(), coordinates=corners, distances=rows, weights=weights)
    for placed in (
        project(client, coordinates=corners, distances=rows, weights=weights),
        project(client, coordinates=corners, distances=rows, weights=[weights]),
        client.post("/v1/projections", content=file.getvalue()).json(),
        project(client, coordinates=corners, distances=rows, missing_values=[99]),
        client.post(
            "/v1/projections?missing_values=99", json={"coordinates": corners, "distances": rows}
        ).json(),
    ):
        np.testing.assert_allclose(placed["coordinates"], [[1, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"coordinates": [[0, 0]] * 30}, "exactly one of `embedding`"),
        ({"embedding": [[0, 0]]}, "must be an object"),
        ({"embedding": {}}, "needs `coordinates` and `options`"),
        ({"embedding": {"id": "a job"}}, "Unknown field of `embedding` 'id'"),
        ({"distances": None, "points": [[1, 2, 3, 4]]}, "`from_job`"),
    ],
)
def test_refusals(client, embedding, change, words):
    body = {"embedding": embedding, "distances": SQUARE[:1].tolist()} | change
    assert words in problem(client.post("/v1/projections", json=body), 422)["detail"]


@pytest.mark.parametrize(
    "wrong", [None, "x", -1, True, [], [[]], [1, None], [[1], [1, 2]], {}, {"a": 1}], ids=str
)
def test_no_wrong_value_in_a_result_is_a_server_error(client, embedding, wrong):
    curve = embedding["fitted_transform"]
    changes = [{name: wrong} for name in embedding]
    changes += [{"fitted_transform": curve | {name: wrong}} for name in curve]
    for change in changes:
        body = {"embedding": embedding | change, "distances": SQUARE[:1].tolist()}
        assert client.post("/v1/projections", json=body).status_code in (200, 422), change


def test_a_classical_job_of_format_version_1_is_projected_from_its_data(start_server, tmp_path):
    client = start_server(data_dir=shutil.copytree(VERSION_1, tmp_path / "data")).client
    job_id = listed(client)[1]["id"]
    returned, rows = result(client, job_id), [[0, 3, 5, 4], [5, 4, 0, 3]]
    placed = project(client, from_job=job_id, distances=rows)
    np.testing.assert_allclose(placed["coordinates"], returned["coordinates"][::2], atol=1e-9)
    refused = client.post("/v1/projections", json={"embedding": returned, "distances": rows})
    assert "`from_job`" in problem(refused, 422)["detail"]


def test_pandas_tables_as_json_are_matched_by_their_columns(client):
    frame = pd.DataFrame(POINTS, [f"item {row}" for row in range(30)], list("abcd"))
    job_id = client.post("/v1/jobs?input=points", content=frame[:28].to_json(orient="split")).json()["id"]
    returned, new = result(client, job_id), frame[28:]
    distances = pd.DataFrame(cdist(new, frame[:28]), new.index, frame.index[:28])
    expected = project(client, embedding=returned, distances=distances.to_numpy().tolist())
    for table, holds in ((new, "points"), (distances, "distances")):
        body = json.loads(table.iloc[:, ::-1].to_json(orient="split"))
        for query, sent in (({}, {"from_job": job_id}), ({"from_job": job_id}, {})):
            placed = client.post("/v1/projections", params={"input": holds} | query, json=body | sent).json()
            np.testing.assert_allclose(placed["coordinates"], expected["coordinates"], atol=1e-5)
            assert placed["labels"] == ["item 28", "item 29"]


def test_a_new_node_is_placed_by_its_paths_through_the_jobs_graph(client):
    edges = {"from": [*"abcd", "x"], "to": [*"bcde", "y"]}
    returned = result(client, job_id := submit(client, {"edges": edges}))
    placed = project(client, from_job=job_id, distances=[[None] * 4 + [1, None, None]])
    paths = [5, 4, 3, 2, 1]
    np.testing.assert_allclose(cdist(placed["coordinates"], returned["coordinates"][:5])[0], paths, atol=1e-3)
    assert project(client, embedding=returned, distances=[[*paths, None, None]]) == placed


def test_a_file_of_counts_may_reorder_and_leave_out_features(client):
    counts = pd.DataFrame(np.ceil(POINTS.clip(0) * 5), [f"site {row}" for row in range(30)], list("abcd"))
    counts["e"] = 1.0
    query = {"input": "points", "metric": "braycurtis", "preprocess": "sqrt,wisconsin", "method": "classical"}
    job_id = client.post("/v1/jobs", params=query, content=counts.to_csv()).json()["id"]
    mapped = pd.DataFrame(result(client, job_id)["coordinates"], counts.index)
    new = counts.loc[counts["b"] == 0, list("edca")]
    for text, query in ((new.to_csv(), {}), (new.T.to_csv(sep="\t"), {"objects_in": "columns"})):
        query |= {"from_job": job_id, "input": "points"}
        placed = client.post("/v1/projections", params=query, content=text).json()
        assert placed["labels"] == list(new.index)
        np.testing.assert_allclose(placed["coordinates"], mapped.loc[new.index], atol=1e-9)


def test_an_npz_cannot_hold_a_result(client):
    np.savez(file := io.BytesIO(), embedding=[[0.0, 1]], distances=[[1.0]])
    problem(client.post("/v1/projections", content=file.getvalue()), 422)
