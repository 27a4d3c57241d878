"""`edges` through the live service: at once, as a job, from a job, and in plots."""

import io
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import procrustes

from tests.service.live import problem
from tests.service.plots.pictures import SVG, dots
from tests.service.tools import run

GRID = "a b 1\nb c 1\nd e 1\ne f 1\ng h 1\nh i 1\na d 1\nd g 1\nb e 1\ne h 1\nc f 1\nf i 1\n"
SPLIT = {"labels": list("abcdefg"), "edges": {"from": list("abcde"), "to": list("bcaaf")}}


def finished(client, **request):
    path = client.post("/v1/jobs", **request).raise_for_status().headers["location"]
    assert client.get(path, headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"
    return path


def strokes(svg):
    """The two ends of each edge in a map."""
    path = ElementTree.fromstring(svg).find(f".//{SVG}g[@id='edges']/{SVG}path")
    return np.array(re.findall(r"M (\S+) (\S+)\s+L (\S+) (\S+)", path.get("d")), float).reshape(-1, 2, 2)


def test_a_grids_edges_are_undetermined_as_pairs_and_a_grid_as_edges(client):
    warnings = {
        each["code"]: each["message"]
        for each in client.post("/v1/embeddings", content=GRID).json()["warnings"]
    }
    assert "input=edges" in warnings["undetermined"]
    for query, text in (("?input=edges", GRID), ("", GRID.replace(" 1", ""))):
        found = client.post(f"/v1/embeddings{query}", content=text).json()
        assert (found["labels"], found["reading"]["format"]) == (list("abcdefghi"), "edges")
        assert procrustes(np.column_stack(np.divmod(np.arange(9), 3)), found["coordinates"])[2] < 0.005
        assert (found["warnings"], found["reading"]["ignored_columns"]) == ([], [])


def test_a_job_keeps_its_edges(client):
    at_once = client.post("/v1/embeddings", json=SPLIT).json()
    path = finished(client, json=SPLIT)
    stored, source = client.get(f"{path}/result").json(), {"from_job": path.rpartition("/")[2]}
    again = client.post("/v1/embeddings", json=source | at_once["options"]).json()
    assert stored["coordinates"] == again["coordinates"] == at_once["coordinates"]
    assert stored["components"] == [0, 0, 0, 0, 1, 1, 2]
    scored = client.post("/v1/evaluations", json=source | {"coordinates": stored["coordinates"]}).json()
    assert scored["stress"] == pytest.approx(stored["stress"])
    for kind in ("shepard", "trace"):
        client.get(f"{path}/plots/{kind}").raise_for_status()
    assert "missing pairs" in problem(client.get(f"{path}/plots/scree"), 409)["detail"]


def test_a_repeated_key_knows_other_edges(client):
    other = SPLIT | {"edges": SPLIT["edges"] | {"distance": [1, 1, 1, 1, 2]}}
    replies = [
        client.post("/v1/jobs", json=body, headers={"Idempotency-Key": "graph"})
        for body in (SPLIT, SPLIT, other)
    ]
    assert replies[0].json()["id"] == replies[1].json()["id"]
    assert replies[2].is_client_error


def test_each_edge_is_drawn_between_the_dots_of_its_nodes(client):
    path = finished(client, json=SPLIT)
    svg, coordinates = (
        client.get(f"{path}/plots/map").content,
        client.get(f"{path}/result").json()["coordinates"],
    )
    centres = dots(svg)[0]
    flipped = np.array(coordinates) * [1, -1]
    places = (flipped - flipped.min(axis=0)) / np.ptp(flipped, axis=0) * np.ptp(
        centres, axis=0
    ) + centres.min(axis=0)
    np.testing.assert_allclose(strokes(svg), places[[[0, 1], [1, 2], [2, 0], [3, 0], [4, 5]]], atol=0.01)


def test_many_edges_are_one_bitmap(client):
    first, second = np.triu_indices(110, 1)
    sent = io.BytesIO()
    np.save(sent, np.column_stack([first, second]))
    as_graph = finished(client, content=sent.getvalue(), params={"input": "edges"})
    bare = finished(client, json={"condensed": [1] * len(first)})
    assert len(client.get(f"{as_graph}/plots/map").content) < 1_000_000
    images = [client.get(f"{path}/plots/map?format=png&labels=false").content for path in (as_graph, bare)]
    inked = [(np.asarray(Image.open(io.BytesIO(image)).convert("L")) < 250).mean() for image in images]
    assert inked[0] > 0.2 > 0.05 > inked[1]


def test_the_example_draws_a_graph(server, tmp_path):
    example = Path(__file__).parents[3] / "examples" / "graph.py"
    printed = run(sys.executable, example, cwd=tmp_path, PROXIMAP_URL=server.url)
    assert float(re.search(r"Stress-1 is (0\.\d+)", printed)[1]) < 0.4
    assert len(strokes((tmp_path / "imports.svg").read_bytes())) == int(printed.split()[0])
