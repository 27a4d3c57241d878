"""The details of a map, for clients that draw their own."""

from tests.service.live import problem
from tests.service.plots.pictures import texts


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
        "axes": ["Dimension 1", "Dimension 2"],
        "description": ["Metric MDS (elastic weights) of shortest paths", "3 objects", "Stress-1 0.0000"],
    }
    problem(client.get(path, params={"colour": "size"}), 422)


def test_fixed_objects_are_listed(client):
    path = details_path(client, {"condensed": [3, 5, 4], "fixed": [[0, 0], [None, None], [3, 4]]})
    assert client.get(path).json() == {
        "data_field": "condensed",
        "variables": [],
        "edges": None,
        "fixed": [0, 2],
        "axes": ["Dimension 1", "Dimension 2"],
        "description": ["Metric MDS", "3 objects", "Stress-1 0.0000"],
    }


def test_the_axes_are_named_as_in_the_figure(client, cities):
    path = details_path(client, cities | {"method": "classical"})
    axes = client.get(path).json()["axes"]
    assert axes[0].startswith("PCoA 1 (")
    assert set(axes) <= set(texts(client.get(path.replace("details", "map")).content))


def test_a_figure_numbers_nameless_objects_marks_one_and_colours_codes_as_groups(client):
    variables = [{"name": "dose", "numbers": [10, 20, 20]}]
    path = details_path(client, {"condensed": [3, 5, 4], "variables": variables}).replace("details", "map")

    def written(**options):
        return texts(client.get(path, params=options).content)

    assert [text for text in written(mark=1) if "Object" in text] == ["Object 2"]
    assert sorted(text for text in written(labels=True, mark=1) if "Object" in text) == [
        f"Object {number}" for number in (1, 2, 3)
    ]
    assert "14" in written(colour="dose")
    assert {"10", "14", "20"} & set(written(colour="dose", colour_as="categories")) == {"10", "20"}
    assert "below 3" in problem(client.get(path, params={"mark": 3}), 422)["detail"]
