"""Graph files and ordination files, sent as a client sends them."""

import io

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.service.live import problem

CSV = b",a,b,c,d\na,0,3,5,4\nb,3,0,4,5\nc,5,4,0,3\nd,4,5,3,0\n"


def path(write=nx.write_graphml, name="length"):
    write(nx.Graph([("a", "b", {name: 1}), ("b", "c", {name: 2})]), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("write", "media_type"),
    [
        (nx.write_graphml, "application/graphml+xml"),
        (nx.write_graphml, "application/xml"),
        (nx.write_gexf, "application/gexf+xml"),
        (nx.write_gexf, "text/xml; charset=utf-8"),
        (nx.write_gml, "application/gml+xml"),  # What browsers take a .gml file for.
        (nx.write_gml, "application/x-www-form-urlencoded"),
    ],
)
def test_a_graph_needs_no_option(client, write, media_type):
    reply = client.post("/v1/embeddings", content=path(write), headers={"Content-Type": media_type})
    result = reply.raise_for_status().json()
    assert result["labels"] == list("abc")
    np.testing.assert_allclose(pdist(result["coordinates"]), [1, 3, 2], atol=0.01)


def test_weights_need_edge_values(client):
    body = path(nx.write_pajek, "weight")
    assert "edge_values=strength" in problem(client.post("/v1/embeddings", content=body), 422)["detail"]
    client.post("/v1/embeddings?edge_values=length", content=body).raise_for_status()


@pytest.mark.parametrize("part", ["weights", "initial", "variables"])
def test_a_graph_is_refused_where_a_table_is_needed(client, part):
    assert client.post("/v1/embeddings", files={"data": CSV, part: path()}).status_code in (415, 422)


@pytest.mark.parametrize(
    ("route", "parts"),
    [("embeddings", ["initial"]), ("evaluations", ["coordinates"]), ("alignments", ["data", "target"])],
)
def test_an_ordination_serves_as_a_map(client, route, parts):
    body = client.post("/v1/embeddings?format=ordination", content=CSV).raise_for_status().content
    reply = client.post(f"/v1/{route}", files={"data": CSV} | dict.fromkeys(parts, body))
    assert reply.status_code == 200, reply.text
    if route == "evaluations":
        assert reply.json()["stress"]["stress1"] < 1e-6
    else:
        np.testing.assert_allclose(pdist(reply.json()["coordinates"]), [3, 5, 4, 4, 5, 3], atol=1e-5)
