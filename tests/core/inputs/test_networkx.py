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
