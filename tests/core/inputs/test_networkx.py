"""networkx's views of a graph's edges, as `edges`."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from proximap import InputError, embed

CLASSES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


@pytest.mark.parametrize("kind", CLASSES)
def test_each_view_gives_the_path(kind):
    graph = kind(nx.path_graph(4))
    for edges in (graph.edges, graph.edges(), graph.edges(data=True)):
        np.testing.assert_allclose(pdist(embed(edges=edges).coordinates), [1, 2, 3, 1, 2, 1], atol=1e-6)


@pytest.mark.parametrize("kind", CLASSES)
def test_an_attribute_gives_the_length(kind):
    graph = kind([(0, 1, {"length": 2, "colour": "red"}), (1, 2, {"length": 5})])
    for edges in (graph.edges, graph.edges(data="length")):
        np.testing.assert_allclose(pdist(embed(edges=edges).coordinates), [2, 7, 5], atol=1e-6)


def test_a_multigraphs_keys_are_no_lengths():
    graph = nx.MultiDiGraph(nx.cycle_graph(12))
    graph.add_edge(0, 1)
    with pytest.raises(InputError, match="multigraph's key"):
        embed(edges=list(graph.edges))


@pytest.mark.parametrize("kind", CLASSES)
def test_a_graph_keeps_its_nodes_and_their_order(kind):
    graph = kind()
    graph.add_nodes_from(["c", (0, 1), 7, "alone"])
    graph.add_edges_from([(7, (0, 1), {"weight": 2}), ("c", 7, {"length": 5})])
    for found in (embed(graph), embed(edges=graph)):
        assert found.labels == ["c", "(0, 1)", "7", "alone"]
        assert found.components.tolist() == [0, 0, 0, 1]
        np.testing.assert_allclose(pdist(found.coordinates[:3]), [7, 5, 2], atol=1e-6)
    turned = embed(graph, labels=["7", "c", "(0, 1)", "alone"], edge_values="strength")
    np.testing.assert_allclose(pdist(turned.coordinates[:3]), [0.2, 0.5, 0.7], atol=1e-6)
    assert embed(graph, labels=[*"wxyz"]).labels == [*"wxyz"]


def test_a_graphs_attributes_serve_as_groups():
    club = nx.karate_club_graph()
    found = embed(
        club, groups=nx.get_node_attributes(club, "club"), edge_values="strength", include="variables"
    )
    assert found.variables[0].p == 0.001
