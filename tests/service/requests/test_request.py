import gzip
import io
import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.service.live import problem

MATRIX = np.array([[0, 3, 5], [3, 0, 4], [5, 4, 0]], float)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


JSON = json.dumps({"distances": MATRIX.tolist()}).encode()
CSV = b",a,b,c\na,0,3,5\nb,3,0,4\nc,5,4,0\n"
FORMATS = {
    "json": JSON,
    "json from PowerShell": JSON.decode().encode("utf-16"),
    "csv": CSV,
    "npy": saved(np.save, MATRIX),
    "npz": saved(np.savez_compressed, distances=MATRIX),
}


def send(client, content, media_type=None, query="", **headers):
    headers |= {"Content-Type": media_type} if media_type else {}
    return client.post(f"/v1/embeddings{query}", content=content, headers=headers)


def assert_triangle(response):
    assert response.status_code == 200, response.text
    np.testing.assert_allclose(pdist(response.json()["coordinates"]), [3, 5, 4], atol=1e-6)


@pytest.mark.parametrize(
    "media_type", [None, "application/x-www-form-urlencoded", "application/octet-stream"]
)
@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_body_without_a_telling_type_is_known_by_its_content(client, content, media_type, pack):
    assert_triangle(send(client, pack(content), media_type))


def test_a_telling_type_is_believed(client):
    assert_triangle(send(client, CSV.replace(b",a,", b"{x: 1},a,", 1), "text/csv"))
    assert_triangle(send(client, JSON, "Application/JSON; charset=utf-8"))
    problem(send(client, CSV, "application/json"), 400)
    problem(send(client, FORMATS["npy"], "application/json"), 400)


@pytest.mark.parametrize("media_type", ["multipart/mixed; boundary=x", "application/pdf", "image/png"])
def test_other_types_are_unsupported(client, media_type):
    assert "--data-binary" in problem(send(client, CSV, media_type), 415)["detail"]


@pytest.mark.parametrize("content", [CSV, JSON])
def test_options_in_the_query_string(client, content):
    query = "?method=classical&dimensions=3&symmetrize=TRUE&include=shepard,spectrum"
    options = send(client, content, query=query).json()["options"]
    assert (options["method"], options["dimensions"], options["symmetrize"]) == ("classical", 3, True)
    assert options["include"] == ["shepard", "spectrum"]


def test_file_options_reach_the_reader(client):
    result = send(client, b"name,x,y\np,0,0\nq,3,4\n", query="?input=points&label_column=name").json()
    assert result["labels"] == ["p", "q"]
    assert pdist(result["coordinates"]) == pytest.approx([5])


@pytest.mark.parametrize(
    ("content", "query", "words"),
    [
        (CSV, "?dimension=3", "Did you mean `dimensions`"),
        (CSV, "?dimensions=two", "whole number"),
        (CSV, "?tolerance=nan", "finite"),
        (CSV, "?symmetrize=maybe", "true or false"),
        (CSV, "?seed=", "whole number"),
        (CSV, "?seed=1&seed=2", "twice"),
        (JSON, "?input=points", "the body is JSON"),
        (JSON[:-1] + b', "seed": 1}', "?seed=2", "differs"),
        (CSV.replace(b"4", b"-4"), "", "line"),
    ],
)
def test_what_is_wrong_is_named(client, content, query, words):
    assert words.lower() in problem(send(client, content, query=query), 422)["detail"].lower()


def test_the_query_string_replaces_a_default_in_the_body(client):
    assert send(client, JSON[:-1] + b', "seed": 0}', query="?seed=2").json()["options"]["seed"] == 2


@pytest.mark.parametrize(
    ("route", "name"), [("evaluations", "distances"), ("alignments", "target"), ("projections", "distances")]
)
def test_the_other_routes_take_an_npz_but_no_text(client, route, name):
    arrays = {"coordinates": np.eye(3), name: MATRIX}
    response = client.post(f"/v1/{route}", content=saved(np.savez, **arrays))
    as_json = client.post(f"/v1/{route}", json={name: array.tolist() for name, array in arrays.items()})
    assert (response.status_code, response.json()) == (200, as_json.json())
    problem(client.post(f"/v1/{route}", content=CSV), 415)
    problem(client.post(f"/v1/{route}", content=FORMATS["npy"]), 422)
