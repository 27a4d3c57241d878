"""The details of a map, for clients that draw their own."""

from tests.service.live import problem


def details_path(client, request):
    job = client.post("/v1/jobs", json=request).json()["id"]
    assert client.get(f"/v1/jobs/{job}", headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"
    return f"/v1/jobs/{job}/plots/details"


def test_a_graph_lists_its_drawn_edges_and_its_variables(client):
    variables = [
        {"name": "size", "numbers": [1.5, None, 3], "categories": None},
        {"name": "kind", "numbers": None, "categories": ["x", "y", None]},
    ]
    edges = {"from": list("abca"), "to": list("bccc"), "distance": [1, 2, 1, None]}
    path = details_path(client, {"edges": edges, "labels": list("abc"), "variables": variables})
    assert client.get(path).json() == {
        "data_field": "edges",
        "variables": variables,
        "edges": {"first": [0, 1], "second": [1, 2]},
        "fixed": [],
    }
    problem(client.get(path, params={"colour": "size"}), 422)


def test_fixed_objects_are_listed(client):
    path = details_path(client, {"condensed": [3, 5, 4], "fixed": [[0, 0], [None, None], [3, 4]]})
    assert client.get(path).json() == {
        "data_field": "condensed",
        "variables": [],
        "edges": None,
        "fixed": [0, 2],
    }
