"""GraphML, GEXF, GML and Pajek. The files named `igraph` were written by igraph 1.0."""

import io
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from proximap import InputError
from proximap.errors import LimitError
from proximap_service.formats import graphs
from proximap_service.formats.errors import UnreadableError
from tests.service.formats.writing import LIMITS, read

FILES = Path(__file__).with_name("graphs")
WRITERS = {"graphml": nx.write_graphml, "gexf": nx.write_gexf, "gml": nx.write_gml, "pajek": nx.write_pajek}
WITH_ATTRIBUTES = ["graphml", "gexf", "gml"]
LABELS = ["Köln", "New York", "O'Hara", 'A & "B"', "alone"]


def saved(kind, graph):
    WRITERS[kind](graph, file := io.BytesIO())
    return file.getvalue()


def path_with(**attributes):
    graph = nx.Graph()
    for index, ends in enumerate(["ab", "bc"]):
        graph.add_edge(*ends, **{name: values[index] for name, values in attributes.items()})
    return graph


def edges_of(found):
    edges = found.data.edges
    ends = np.sort([edges.first, edges.second], axis=0).tolist()
    return sorted(zip(*ends, edges.distance.tolist(), strict=True))


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("options", [{}, {"input": "edges"}])
def test_networkx_files(kind, options):
    graph = nx.les_miserables_graph()
    graph.add_node("Victor Hugo")
    found = read(saved(kind, graph), **options)
    assert (found.data.labels, found.data.reading.format) == (list(graph), kind)
    assert edges_of(found) == sorted(nx.convert_node_labels_to_integers(graph).edges(data="weight"))


@pytest.mark.parametrize("name", ["igraph.graphml", "igraph.gml", "igraph.net", "gephi.gexf"])
def test_other_programs_files(name):
    found = read((FILES / name).read_bytes())
    assert found.data.labels == LABELS
    assert edges_of(found) == [(0, 1, 2), (0, 1, 3.5), (1, 2, 1e-5), (2, 3, 1)]
    assert "edge_values=strength" in found.undecided["edge_values"]


@pytest.mark.parametrize("name", ["ring.graphml", "ring.gml", "ring.net"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edges_without_values_have_length_one(name, encoding):
    found = read((FILES / name).read_text().replace("\n", "\r\n").encode(encoding))
    assert (found.data.labels, found.undecided, found.implied) == (list("abcde"), {}, {"exact_names": True})
    assert edges_of(found) == [(0, 1, 1), (0, 3, 1), (0, 4, 1), (1, 2, 1), (2, 3, 1)]


@pytest.mark.parametrize("kind", WITH_ATTRIBUTES)
@pytest.mark.parametrize(
    ("attributes", "wanted", "values", "meaning"),
    [
        ({"weight": [5, 6], "Length": [2, 3]}, None, [2, 3], "length"),
        ({"distance": [2, 3]}, None, [2, 3], "length"),
        ({"count": [2, 3]}, None, [2, 3], "strength"),
        ({"weight": [2, 2]}, None, [2, 2], "length"),
        ({"weight": [1, 1], "value": [2, 3]}, None, [2, 3], "open"),
        ({"weight": [5, 6], "km": [2, 3]}, "km", [2, 3], "length"),
        ({"year": [2001, 2002]}, None, [1, 1], "length"),
    ],
)
def test_the_name_of_an_attribute_tells_its_meaning(kind, attributes, wanted, values, meaning):
    found = read(saved(kind, path_with(**attributes)), distance_column=wanted)
    assert found.data.edges.distance.tolist() == values
    assert ("open" if found.undecided else found.implied.get("edge_values", "length")) == meaning
    assert found.ignored_columns == [name for name, given in attributes.items() if given != values]


@pytest.mark.parametrize("kind", WITH_ATTRIBUTES)
def test_an_attribute_must_exist_and_hold_numbers(kind):
    body = saved(kind, path_with(road=["A1", "B2"]))
    with pytest.raises(InputError, match=r"'km', which no edge has\. Name one of 'road'"):
        read(body, distance_column="km")
    with pytest.raises(InputError, match="from 'a' to 'b' is 'A1'" if kind != "gml" else "is 'A1'"):
        read(body, distance_column="road")


def test_graphml_with_defaults_nested_graphs_and_the_labels_of_yed():
    label = '<data key="g"><y:ShapeNode><y:NodeLabel>{}</y:NodeLabel></y:ShapeNode></data>'.format
    found = read(f"""<!-- A comment --><graphml xmlns:y="http://www.yworks.com/xml/graphml">
        <key id="g" for="node" yfiles.type="nodegraphics"/>
        <key id="d" for="edge" attr.name="length"><default>4</default></key>
        <graph edgedefault="undirected"><node id="0">{label("a")}<port name="p"/></node>
        <node id="1">{label("b")}<graph><node id="2">{label("b")}</node><node id="3">{label("c")}</node>
        <edge source="2" target="3" directed="true"><data key="d">2</data></edge></graph></node>
        <edge source="0" target="1"/></graph></graphml>""")
    assert (found.data.labels, edges_of(found)) == (["a", "b (1)", "b (2)", "c"], [(0, 1, 4), (2, 3, 2)])


def test_gml_as_gephi_writes_it():
    nodes = 'node [ id 0 label "#a" graphics [ x 1.0 fill "#ff0000" ] ] node [ id 1 label "b\nc" ]'
    found = read(f"graph\n[\n  Creator Gephi\n{nodes} edge [ id 0 source 0 target 1 value 2.5 directed 0 ] ]")
    assert (found.data.labels, edges_of(found)) == (["#a", "b c"], [(0, 1, 2.5)])


@pytest.mark.parametrize(
    ("rest", "edges"),
    [
        ("\n*Arcs\n*Edges\n1 2 c Red\n2 3 2.5", [(0, 1, 1), (1, 2, 2.5)]),
        ('\n*Arcs :1 "likes"\n1 2\n% A comment\n*Edges :2 "knows"\n2 3', [(0, 1, 1), (1, 2, 1)]),
        ("\n*Edgeslist\n1 2 3", [(0, 1, 1), (0, 2, 1)]),
        ("\n*Matrix\n0 0.5 0\n0 0 2\n0 0 0", [(0, 1, 0.5), (1, 2, 2)]),
        (" 1\n*Matrix\n3 4", [(0, 1, 3), (0, 2, 4)]),
        ("\n*Edges\n1 2\n*Partition kinds\n*Vertices 3\n1\n1\n2", [(0, 1, 1)]),
    ],
)
def test_pajek_sections(rest, edges):
    found = read(f"*Network small\n*Vertices 3{rest}\n")
    assert (found.data.labels, edges_of(found)) == (["1", "2", "3"], edges)


@pytest.mark.parametrize(("kind", "title"), [("graphml", "GraphML"), ("gexf", "GEXF"), ("gml", "GML")])
def test_a_cut_file_is_refused_by_its_format(kind, title):
    with pytest.raises(UnreadableError, match=f"The {title} file is damaged"):
        read(saved(kind, path_with())[:-20])


def test_an_edge_needs_known_nodes():
    with pytest.raises(UnreadableError, match=r"Pajek file is damaged.*line 3"):
        read("*Vertices 2\n*Edges\n1 3\n")
    with pytest.raises(UnreadableError, match="'b', is no node"):
        read('<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>')


@pytest.mark.parametrize("root", ["graphml", "gexf"])
def test_entities_are_never_expanded(root):
    with pytest.raises(UnreadableError, match="never expanded"):
        read(f'<!DOCTYPE {root} [<!ENTITY a "aaaa">]><{root}><graph><node id="&a;"/></graph></{root}>')


@pytest.mark.parametrize("kind", WRITERS)
def test_limits(kind, monkeypatch):
    body = saved(kind, nx.relabel_nodes(nx.path_graph(9), "node {}".format))
    for limits in (replace(LIMITS, points=8), replace(LIMITS, label_length=5)):
        with pytest.raises(LimitError):
            read(body, limits)
    assert read(body, replace(LIMITS, objects=2)).data.reading.objects == 9
    monkeypatch.setattr(graphs, "MOST_BYTES", 100)
    with pytest.raises(LimitError, match="edges as CSV"):
        read(body)


def test_a_stated_count_of_vertices_takes_no_memory():
    with pytest.raises(LimitError):
        read("*Vertices 99999999999\n*Edges\n1 2\n")


def test_a_graph_is_no_table():
    with pytest.raises(InputError, match="holds a graph"):
        read(saved("gml", path_with()), input="points")
