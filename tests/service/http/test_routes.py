import csv
import io
import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap
from tests.service.live import problem

RECTANGLE = [[0, 3, 5, 4], [3, 0, 4, 5], [5, 4, 0, 3], [4, 5, 3, 0]]
CORNERS = [[0, 0], [3, 0], [3, 4], [0, 4]]
LABELS = ["Aa", "Bb", "Cc", "Dd"]


def post(client, route, **body):
    response = client.post(f"/v1/{route}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def changed(**cells):
    """The rectangle, with cells such as `r0c1` replaced."""
    rows = [list(row) for row in RECTANGLE]
    for name, value in cells.items():
        rows[int(name[1])][int(name[3])] = value
    return rows


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


@pytest.mark.parametrize("method", ["auto", "classical", "geometric", "smacof"])
def test_the_route_gives_the_python_call_s_map_and_its_true_stress(client, cities, method):
    result = post(client, "embeddings", **cities, method=method)
    assert result["coordinates"] == proximap.embed(**cities, method=method).coordinates.tolist()
    assert result["labels"] == cities["labels"]
    errors = pdist(result["coordinates"]) - squareform(cities["distances"])
    assert result["stress"]["raw"] == pytest.approx(np.sum(errors**2))


@pytest.mark.parametrize("method", ["auto", "classical", "geometric", "smacof"])
def test_the_returned_options_repeat_the_run(client, cities, method):
    first = post(client, "embeddings", **cities, method=method, include=["shepard"])
    second = post(client, "embeddings", **cities, **first["options"])
    assert second["coordinates"] == first["coordinates"]
    assert second["options"] == first["options"]


@pytest.mark.parametrize(
    "data",
    [
        {"distances": RECTANGLE},
        {"distances": [[3], [5, 4], [4, 5, 3]]},
        {"distances": [[0, 3, 5, 4], [0, 4, 5], [0, 3], [0]]},
        {"condensed": [3, 5, 4, 4, 5, 3], "weights": [1, 2, 3, 4, 5, 6]},
        {"points": CORNERS, "weights": np.ones((4, 4)).tolist()},
        {"pairs": {"from": list("aaabbc"), "to": list("bcdcdd"), "distance": [3, 5, 4, 4, 5, 3]}},
        {"distances": changed(r0c1=3 + 1e-7, r2c2=1e-7)},
        {"distances": changed(r0c1=None, r3c3=None)},
        {"distances": changed(r0c1=2, r1c0=4), "symmetrize": True},
        {"distances": np.where(np.tri(4), RECTANGLE, None).tolist()},
        {"distances": np.triu(RECTANGLE).tolist()},
    ],
)
def test_every_form_of_the_data_gives_the_rectangle(client, data):
    result = post(client, "embeddings", **data)
    np.testing.assert_allclose(pdist(result["coordinates"]), [3, 5, 4, 4, 5, 3], atol=1e-4)


def test_a_zero_triangle_and_missing_pairs_are_warned_of(client):
    assert "zero_triangle" in codes(post(client, "embeddings", distances=np.triu(RECTANGLE).tolist()))
    assert "missing_pairs" in codes(post(client, "embeddings", distances=changed(r0c1=None, r1c0=None)))


@pytest.mark.parametrize(
    "distances",
    [
        [[0]],
        [[0, 2], [2, 0]],
        np.zeros((3, 3)),
        [[0, 0, 1], [0, 0, 1], [1, 1, 0]],
        np.multiply(RECTANGLE, 1e-100),
        np.multiply(RECTANGLE, 1e100),
    ],
)
def test_edge_cases_get_a_correct_map(client, distances):
    distances = np.array(distances, float)
    found = np.array(post(client, "embeddings", distances=distances.tolist())["coordinates"], float)
    assert found.shape == (len(distances), 2)
    np.testing.assert_allclose(squareform(pdist(found)), distances, atol=1e-6 * distances.max())


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"distances": changed(r0c2=9)}, ["Aa", "Cc", "symmetrize"]),
        ({"distances": changed(r0c0=1, r1c1=1, r2c2=1, r3c3=1)}, ["similarity"]),
        ({"distances": changed(r1c3=-5, r3c1=-5)}, ["Bb", "Dd"]),
        ({"distances": changed(r1c3=float("inf"))}, ["Bb", "Dd"]),
        ({"distances": changed(r1c3="5")}, ["Bb", "Dd"]),
        ({"distances": changed(r1c3=True)}, ["Bb", "Dd"]),
        ({"distances": [*RECTANGLE[:2], [5, 4, 0], RECTANGLE[3]]}, ["row"]),
        ({"condensed": [3, None, None, None, None, 3]}, ["Aa", "Cc"]),
        ({"distances": changed(r0c1=None, r1c0=None), "method": "classical"}, ["auto"]),
        ({"distances": RECTANGLE, "weights": RECTANGLE, "method": "classical"}, ["auto"]),
        ({"distances": RECTANGLE, "steps": 2}, ["steps", "geometric"]),
        ({"distances": RECTANGLE, "method": "classical", "time_limit": 5}, ["time_limit"]),
        ({"distances": RECTANGLE, "dimensions": 101}, ["dimensions", "100"]),
        ({"distances": RECTANGLE, "dimensions": "2"}, ["dimensions"]),
        ({"distances": RECTANGLE, "tolerance": -(10**400)}, ["tolerance"]),
        ({"distances": RECTANGLE, "colour": "red"}, ["colour"]),
        ({"distances": RECTANGLE, "points": CORNERS}, ["exactly one"]),
        ({"distances": []}, ["distances"]),
        ({}, ["exactly one"]),
    ],
)
def test_invalid_input_is_named(client, body, words):
    response = client.post("/v1/embeddings", content=json.dumps(body | {"labels": LABELS}))
    detail = problem(response, 422)["detail"]
    assert [word for word in words if word not in detail] == []


def test_time_limit_has_a_default_and_a_cap(client):
    def resolved(**options):
        return post(client, "embeddings", distances=RECTANGLE, **options)["options"]["time_limit"]

    assert [resolved(), resolved(time_limit=5), resolved(time_limit=999)] == [30, 5, 120]
    assert resolved(method="classical", time_limit=30) is None


def test_a_time_limit_returns_the_map_so_far(client):
    points = np.random.default_rng(0).random((300, 8)).tolist()
    endless = {"method": "smacof", "tolerance": 0, "max_iterations": 10**6}
    result = post(client, "embeddings", points=points, time_limit=0.1, **endless)
    assert (result["converged"], result["stop_reason"]) == (False, "time_limit")


def test_csv_has_the_labels_and_coordinates_of_the_json(client, cities):
    response = client.post("/v1/embeddings", json=cities, headers={"Accept": "text/csv"})
    assert response.headers["content-type"].startswith("text/csv")
    _header, *rows = csv.reader(io.StringIO(response.content.decode("utf-8-sig")))
    assert [row[0] for row in rows] == cities["labels"]
    assert [list(map(float, row[1:])) for row in rows] == post(client, "embeddings", **cities)["coordinates"]


@pytest.mark.parametrize(
    ("accept", "answered"),
    [
        ("*/*", "application/json"),
        ("application/json, text/csv", "application/json"),
        ("text/csv;q=0.5, */*", "application/json"),
        ("text/csv;q=x", "application/json"),
        ("text/csv, */*", "text/csv"),
        ("application/json;q=0.2, Text/CSV; charset=utf-8", "text/csv"),
    ],
)
def test_accept_is_ranked(client, cities, accept, answered):
    response = client.post("/v1/embeddings", json=cities, headers={"Accept": accept})
    assert response.headers["content-type"].startswith(answered)


def test_an_evaluation_scores_the_given_coordinates(client):
    square = [[0, 0], [4, 0], [4, 4], [0, 4]]
    result = post(client, "evaluations", distances=RECTANGLE, coordinates=square)
    assert result["stress"]["raw"] == pytest.approx(np.sum((pdist(square) - pdist(CORNERS)) ** 2))
    assert result["point_stress"] == pytest.approx([25] * 4)


def test_an_alignment_places_the_row_that_is_not_known(client):
    target = [[10, 10], [10, 16], [2, 16], None]
    result = post(client, "alignments", coordinates=CORNERS, target=target)
    np.testing.assert_allclose(result["coordinates"][3], [2, 10])
    assert result["scale"] == pytest.approx(2)
    assert post(client, "alignments", coordinates=CORNERS, target=target, scaling=False)["scale"] == 1


def test_a_projection_finds_the_new_object(client):
    distances = np.linalg.norm(np.subtract(CORNERS, [1, 1]), axis=1).tolist()
    result = post(client, "projections", coordinates=CORNERS, distances=[distances, [None, *distances[1:]]])
    np.testing.assert_allclose(result["coordinates"], [[1, 1], [1, 1]], atol=1e-5)


@pytest.mark.parametrize(
    ("route", "body", "word"),
    [
        ("evaluations", {"distances": RECTANGLE}, "coordinates"),
        ("evaluations", {"distances": RECTANGLE, "coordinates": CORNERS[:3]}, "coordinates"),
        ("evaluations", {"distances": RECTANGLE, "coordinates": CORNERS, "seed": 1}, "seed"),
        ("alignments", {"coordinates": CORNERS}, "target"),
        ("alignments", {"coordinates": CORNERS, "target": [None] * 4}, "target"),
        ("alignments", {"coordinates": CORNERS, "target": CORNERS, "scaling": 1}, "scaling"),
        ("projections", {"distances": [[1, 1, 1, 1]]}, "coordinates"),
        ("projections", {"coordinates": CORNERS}, "distances"),
        ("projections", {"coordinates": CORNERS, "distances": [[1, 1]]}, "distances"),
        ("projections", {"coordinates": CORNERS, "points": [[1, 1]]}, "points"),
    ],
)
def test_the_other_routes_name_what_is_wrong(client, route, body, word):
    assert word in problem(client.post(f"/v1/{route}", json=body), 422)["detail"]
