"""`fixed`, `fixed_from_job` and loss=robust, at once and as jobs."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist

from proximap_service.cli import main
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


MODEL = {"metric": "cosine", "standardize": True, "transform": "ordinal", "loss": "robust", "dimensions": 3}


@pytest.fixture(scope="module")
def modelled(client):
    job = submit(client, {"points": POINTS[:36].tolist(), "labels": NAMES[:36], **MODEL})
    result(client, job)
    return job


def options_of(client, body, names, **query):
    options = client.post("/v1/embeddings", json=body, params=query).raise_for_status().json()["options"]
    return {name: options[name] for name in names}


def test_the_jobs_options_are_the_defaults(client, modelled):
    body = GROWN | {"fixed_from_job": modelled}
    inherited, repeated = (client.post("/v1/embeddings", json=each).json() for each in (body, body | MODEL))
    assert inherited["options"] == repeated["options"]
    np.testing.assert_allclose(inherited["coordinates"], repeated["coordinates"], atol=1e-9)
    assert MODEL.items() <= result(client, submit(client, body))["options"].items()


@pytest.mark.parametrize(
    "named",
    [{"metric": "euclidean"}, {"transform": "ratio"}, {"ties": "secondary"}, {"loss_scale": 0.5}],
    ids=str,
)
def test_an_option_that_is_named_wins(client, modelled, named):
    body, wanted = GROWN | {"fixed_from_job": modelled}, MODEL | named
    assert options_of(client, body | named, wanted) == options_of(client, body, wanted, **named) == wanted


def test_options_that_cannot_apply_are_not_inherited(client, modelled):
    matrix = {"condensed": pdist(POINTS).tolist(), "labels": NAMES, "fixed_from_job": modelled}
    assert options_of(client, matrix, MODEL) == MODEL | {"metric": "euclidean", "standardize": False}
    counts = {"points": np.abs(POINTS).tolist(), "labels": NAMES, "fixed_from_job": modelled}
    named = {"metric": "braycurtis"}
    assert options_of(client, counts | named, MODEL) == MODEL | named | {"standardize": False}


def test_a_classical_job_grows_only_if_it_keeps_the_distances(client):
    body = {"points": POINTS[:36].tolist(), "labels": NAMES[:36], "method": "classical"}
    result(client, job := submit(client, body))
    refused = client.post("/v1/embeddings", json=GROWN | {"fixed_from_job": job})
    assert "a projection and `from_job`" in problem(refused, 422)["detail"]
    result(client, job := submit(client, body | {"dimensions": 3}))
    grown = client.post("/v1/embeddings", json=GROWN | {"fixed_from_job": job}).json()
    np.testing.assert_allclose(pdist(grown["coordinates"]), pdist(POINTS[::-1]), atol=1e-5)


@pytest.mark.parametrize("reading", [{"standardize": True}, {"preprocess": ["wisconsin"]}], ids=str)
def test_a_map_keeps_its_column_statistics_as_it_grows(client, reading):
    table = pd.DataFrame(np.abs(POINTS), NAMES, ["a", "b", "c"])
    table.iloc[20:, 0] += 5
    if "standardize" in reading:
        scaled = (table - table[:20].mean()) / table[:20].std()
    else:
        scaled = (relative := table / table[:20].max()).div(relative.sum(axis=1), axis=0)

    def body(count, columns):
        return {
            "points": table[columns][:count].values.tolist(),
            "labels": NAMES[:count],
            "features": columns,
        }

    job = submit(client, body(20, ["a", "b", "c"]) | reading | {"dimensions": 3})
    for count, columns in ((30, ["c", "a", "b"]), (39, ["b", "c", "a"])):
        result(client, job)
        grown = result(client, job := submit(client, body(count, columns) | {"fixed_from_job": job}))
        np.testing.assert_allclose(pdist(grown["coordinates"]), pdist(scaled[:count]), atol=2e-3)
        assert "fixed_conflict" not in [warning["code"] for warning in grown["warnings"]]
    placed = client.post("/v1/projections", json=body(40, ["a", "b", "c"]) | {"from_job": job}).json()
    np.testing.assert_allclose(pdist(placed["coordinates"]), pdist(scaled), atol=2e-3)


@pytest.mark.parametrize(
    ("scales", "message"), [([[0, 0, 0]], "needs 2 rows of 3"), ([[0, 0, 0], [1, 0, 1]], "above zero")]
)
def test_faulty_column_scales_are_refused(client, scales, message):
    response = client.post("/v1/embeddings", json=GROWN | {"standardize": True, "column_scales": scales})
    assert message in problem(response, 422)["detail"]


def test_a_rarefied_job_passes_on_its_seed_and_takes_a_depth(client):
    counts = {"points": np.rint(100 * np.abs(POINTS) + 30).tolist(), "labels": NAMES}
    result(client, job := submit(client, counts | {"preprocess": ["rarefy"], "seed": 5}))
    assert options_of(client, counts | {"fixed_from_job": job}, ["seed"]) == {"seed": 5}
    assert options_of(client, counts | {"fixed_from_job": job}, ["seed"], seed=0) == {"seed": 0}
    assert options_of(client, {"from_job": job}, ["seed", "depth"], depth=50) == {"seed": 5, "depth": 50}
    key = {"Idempotency-Key": "depth"}
    client.post("/v1/jobs", json={"from_job": job, "depth": 50}, headers=key).raise_for_status()
    assert client.post("/v1/jobs", json={"from_job": job, "depth": 60}, headers=key).is_client_error


def test_a_depth_is_refused_on_a_job_that_is_not_rarefied(client, old):
    response = client.post("/v1/embeddings", json={"from_job": old[0], "depth": 50})
    assert "applies only with `rarefy`" in problem(response, 422)["detail"]


def test_a_named_default_makes_another_request(client, modelled):
    body, key = GROWN | {"fixed_from_job": modelled}, {"Idempotency-Key": "named default"}
    client.post("/v1/jobs", json=body, headers=key).raise_for_status()
    assert client.post("/v1/jobs", json=body | {"metric": "euclidean"}, headers=key).is_client_error


def test_a_faulty_option_is_still_refused(client, modelled):
    response = client.post("/v1/embeddings", json=GROWN | {"fixed_from_job": modelled, "metric": "cosin"})
    assert "`metric` must be one of" in problem(response, 422)["detail"]


@pytest.mark.parametrize(("limits", "side"), [({"box_max": [None, 0]}, -1), ({"box_min": [None, 0]}, 1)])
def test_a_box_in_the_body_or_the_query_at_once_or_as_a_job(client, limits, side):
    body, wanted = {"condensed": [3, 4, 5], "fixed": [[0, 0], [3, 0], None]}, [0, 4 * side]
    [name], job = limits, submit(client, body | limits)
    maps = [client.post("/v1/embeddings", json=body | limits).json(), result(client, job)]
    for query in (f"{name}=null,0", f"{name}=,0", f"{name}=&{name}=0"):
        maps.append(client.post(f"/v1/embeddings?{query}", json=body).json())
    for found in maps:
        np.testing.assert_allclose(found["coordinates"][2], wanted, atol=1e-4)
        assert found["options"][name] == [None, 0]
    for onto in (
        {"from_job": job},
        {"embedding": maps[0]},
        {"coordinates": maps[0]["coordinates"], **limits},
    ):
        placed = client.post("/v1/projections", json=onto | {"distances": [[5, 4, None]]}).json()
        np.testing.assert_allclose(placed["coordinates"], [[3, 4 * side]], atol=1e-4)
        assert placed["doubtful"] == [{"object": 0, "code": "too_few_pairs"}]


def test_a_row_without_a_distance_is_null(client):
    body = {"coordinates": [[0, 0], [3, 0], [0, 4]], "distances": [[None] * 3, [5, 4, 3]], "loss": "robust"}
    placed = client.post("/v1/projections", json=body).json()
    assert (placed["coordinates"][0], placed["local_stress"][0]) == ([None, None], None)
    np.testing.assert_allclose(placed["coordinates"][1], [3, 4], atol=1e-6)
    table = pd.read_csv(io.StringIO(client.post("/v1/projections?format=csv", json=body).text), index_col=0)
    np.testing.assert_allclose(table, [[np.nan, np.nan], [3, 4]], atol=1e-6)


def test_a_graph_that_was_given_a_start_takes_a_projection(client):
    ring = {"from": NAMES[:8], "to": [*NAMES[1:8], NAMES[0]]}
    found = result(client, job := submit(client, {"edges": ring, "initial": POINTS[:8, :2].tolist()}))
    placed = client.post("/v1/projections", json={"from_job": job, "distances": [[0, *[None] * 7]]}).json()
    np.testing.assert_allclose(placed["coordinates"][0], found["coordinates"][0], atol=1e-9)


def test_a_box_as_a_flag(tmp_path):
    (request := tmp_path / "request.json").write_text(
        '{"coordinates": [[0, 0], [3, 0]], "distances": [[5, 4]]}'
    )
    for flag, side in (("--box-max", -1), ("--box-min", 1)):
        done = CliRunner().invoke(main, ["project", str(request), flag, "null,0", "--loss", "robust"])
        np.testing.assert_allclose(json.loads(done.stdout)["coordinates"], [[3, 4 * side]], atol=1e-4)


def test_a_model_that_the_points_have_outgrown_is_not_inherited(client, modelled):
    points = np.vstack([POINTS, np.random.default_rng(6).normal(size=(5000, 3))])
    body = {"points": points.tolist(), "labels": [*NAMES, *map(str, range(5000))], "fixed_from_job": modelled}
    assert options_of(client, body, MODEL) == MODEL | {"transform": "ratio", "loss": "squared"}
