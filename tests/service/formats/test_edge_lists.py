"""Edge lists as people save them, as JSON and as NumPy arrays."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from proximap import InputError, LimitError, embed
from proximap.operations.embed import EMBED
from proximap_service.calls import read_call
from proximap_service.limits import Limits

LIMITS = Limits(objects=3, points=50, bytes=10**6)
TAILED = [("a", "b", 1), ("b", "c", 1), ("c", "a", 1), ("c", "d", 1)]


def read(body, **query):
    call = read_call(
        EMBED, io.BytesIO(body.encode() if isinstance(body, str) else body), "", list(query.items()), LIMITS
    )
    call.cost()
    call.check()
    edges, labels = call.data.edges, call.data.labels
    return [
        (labels[i], labels[j], d) for i, j, d in zip(edges.first, edges.second, edges.distance, strict=True)
    ]


def saved(*unnamed, **arrays):
    (np.save if unnamed else np.savez)(file := io.BytesIO(), *unnamed, **arrays)
    return file.getvalue()


@pytest.mark.parametrize("query", [{}, {"input": "edges"}])
@pytest.mark.parametrize(
    "text",
    [
        "a b\nb c\nc a\nc d\n",
        "a  b\r\n b c\r\n\r\nc\ta\r\nc d",
        "\ufefffrom,to\na,b\nb,c\nc,a\nc,d\n",
        '"Source";"Target"\n"a";"b"\n"b";"c"\n"c";"a"\n"c";"d"\n',
        "# A small graph\nprotein1\tprotein2\na\tb\nb\tc\nc\ta\nc\td\n",
        "sep=;\na;b;\nb;c;\nc;a;\nc;d;\n",
        ",source,target\n0,a,b\n1,b,c\n2,c,a\n3,c,d\n",
        '"","from","to"\n"1","a","b"\n"2","b","c"\n"3","c","a"\n"4","c","d"\n',
        "target, source\nb, a\nc, b\na, c\nd, c\n",
        "u,v\na,b\nb,c\nc,a\nc,d\n",
    ],
)
def test_two_columns_of_names_need_no_option(text, query):
    assert read(text, **query) == TAILED


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("# FromNodeId\tToNodeId\n0\t1\n1\t2\n", [("0", "1", 1), ("1", "2", 1)]),
        ("u,v\n0,1\n1,2\n", [("0", "1", 1), ("1", "2", 1)]),
        ("7 8\n", [("7", "8", 1)]),
        ("0 1 2.5\n1 2 3\n", [("0", "1", 2.5), ("1", "2", 3)]),
        ("from;to;km\na;b;2,5\nb;c;3\n", [("a", "b", 2.5), ("b", "c", 3)]),
        (",source,target\n0,a,b\n1,b,c\n", TAILED[:2]),
        ("Source,Target,Type\na,b,Undirected\nb,c,Undirected\n", TAILED[:2]),
        ("Source,Target,Type,Id\na,b,Undirected,7\nb,c,Undirected,8\n", TAILED[:2]),
        ("from,to,year\na,b,2011\nb,c,2015\n", TAILED[:2]),
        ("% sym positive\n% 2 3 3\n1 2 5\n2 3 4\n", [("1", "2", 5), ("2", "3", 4)]),
        ("%%MatrixMarket matrix coordinate real general\n4 4 1\n2 1 1.5\n", [("2", "1", 1.5)]),
        (
            "New York,Boston\nBoston,Salt Lake City\n",
            [("New York", "Boston", 1), ("Boston", "Salt Lake City", 1)],
        ),
        ("node1 node2\nnode3 node4\n", [("node1", "node2", 1), ("node3", "node4", 1)]),
        ("start end\nend c\n", [("start", "end", 1), ("end", "c", 1)]),
    ],
)
def test_other_edge_lists_are_read_with_input_edges(text, wanted):
    assert read(text, input="edges") == wanted


@pytest.mark.parametrize(
    "text",
    [
        "child,parent\nz,\na,b\nb,c\n",
        "z,\na,b\nb,c\n",
        "parent\tchild\n\tz\na\tb\nb\tc\n",
        ",from,to\n0,,z\n1,a,b\n2,b,c\n",
    ],
)
def test_an_edge_with_an_empty_end_only_names_its_node(text):
    assert read(text) == [("z", "z", 1), *TAILED[:2]]


@pytest.mark.parametrize(
    ("text", "ignored"),
    [("from,to,votes\na,b,5\nb,c,9\n", "votes"), ("a b 5\nb c 9\n", "3"), ("a pp b\nb pp c\n", "2")],
)
def test_an_ignored_column_is_neither_a_node_nor_a_length(text, ignored):
    assert read(text, input="edges", ignore_columns=ignored) == TAILED[:2]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        (
            "Source,Target,Type,Id,Label,Weight\na,b,Directed,0,,1.0\nb,c,Directed,1,,2.5\n",
            {"input": "edges"},
        ),
        ("Source,Target,Type,Weight\na,b,Undirected,1\nb,c,Undirected,2.5\n", {}),
        ("a b {}\nb c {'weight': 2.5}\n", {"input": "edges"}),
    ],
)
def test_weights_that_differ_could_be_lengths_or_strengths(text, query):
    with pytest.raises(InputError, match="edge_values=strength") as refusal:
        read(text, **query)
    assert refusal.value.field == "edge_values"
    assert read(text, edge_values="length", **query) == [("a", "b", 1), ("b", "c", 2.5)]
    assert read(text.replace("2.5", "1"), **query) == TAILED[:2]


def test_a_matrix_market_pattern_is_a_graph():
    text = "%%MatrixMarket matrix coordinate pattern symmetric\n5 5 2\n2 1\n3 2\n"
    assert read(text) == [("2", "1", 1), ("3", "2", 1)]


def test_a_first_line_that_may_be_a_header_is_questioned():
    text = "person,friend\na,b\nb,c\nc,a\nc,d\n"
    with pytest.raises(InputError, match="Line 1 may be a header"):
        read(text)
    assert read(text, header="true") == TAILED
    assert read(text, header="false") == [("person", "friend", 1), *TAILED]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a pp b\nb pp c\n", "3 columns, and none of lengths"),
        ("a b 1\nb c -2\n", "is negative.*line 2"),
        ("a,b\nb,c\nc\nc,d\n", "Line 3|line 3"),
        ("a b\nb c\nc d\nz\n", "Line 4 has only one node"),
        ("a b c d\nb c\nc e\n", "Line 1 names more nodes"),
        ("% sym positive\n7 2 1 1230000000\n2 3 2 1230000000\n", "could be in column 3 or 4"),
        ("%%MatrixMarket matrix array real general\n2 2\n0\n1\n1\n0\n", "no list of edges"),
        ("from,to\n", "no rows|no row"),
    ],
)
def test_a_bad_edge_list_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, input="edges")


def test_json_and_numpy_hold_edges():
    first, second, _ = map(list, zip(*TAILED, strict=True))
    assert read(json.dumps({"edges": {"from": first, "to": second}})) == TAILED
    assert read(json.dumps({"edges": {"from": ["a"], "to": ["b"], "distance": [4]}})) == [("a", "b", 4)]
    assert read(saved(**{"edges.from": first, "edges.to": second})) == TAILED
    assert read(saved(**{"from": first, "to": second, "distance": [1] * 4}), input="edges") == TAILED
    assert read(saved(np.array([[5, 1], [1, 2]])), input="edges") == [("5", "1", 1), ("1", "2", 1)]
    with pytest.raises(InputError, match="needs the lists `from` and `to`"):
        read('{"edges": {"from": ["a"]}}')


def test_nodes_count_against_the_limit_for_points():
    with pytest.raises(LimitError, match="50 objects from points or edges"):
        read("".join(f"n{node} n{node + 1}\n" for node in range(60)))


def _ring(size):
    ring = np.roll(np.eye(size, dtype=int), 1, axis=1)
    return ring + ring.T


@pytest.mark.parametrize("size", [3, 4, 70])
@pytest.mark.parametrize("form", ["bare", "header", "numbered", "named", "npy"])
def test_an_adjacency_matrix_is_not_taken_for_a_list(size, form):
    names = None if form == "numbered" else [f"n{node}" for node in range(size)]
    frame, file = pd.DataFrame(_ring(size), names, names), io.BytesIO()
    if form == "npy":
        np.save(file, frame)
    else:
        frame.to_csv(file, header=form != "bare", index=form in ("numbered", "named"))
    with pytest.raises(InputError, match="missing_values=0"):
        read(file.getvalue(), input="edges")


def test_the_options_for_an_adjacency_matrix_give_the_graphs_map():
    graph = embed(edges=np.argwhere(_ring(8)))
    matrix = embed(_ring(8), missing_values=[0], shortest_paths=True, weighting="elastic")
    np.testing.assert_allclose(pdist(matrix.coordinates), pdist(graph.coordinates), atol=0.01)
