"""Data that was sent in the wrong way gets advice that leads to the right map."""

import json

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap import InputError, Pairs, embed
from tests.core.plain import codes


def plane(size):
    return pdist(np.random.default_rng(size).normal(size=(size, 2)))


@pytest.mark.parametrize("size", [10, 40])
def test_the_lower_triangle_sent_as_condensed(size):
    rows = [row[:index] for index, row in enumerate(squareform(plane(size)))]
    assert "suspected_order" in codes(embed(condensed=np.concatenate(rows)))
    assert pdist(embed(rows).coordinates) == pytest.approx(plane(size))


def test_similarities_with_a_zero_diagonal():
    square = squareform(6 - plane(20))
    assert "suspected_similarity" in codes(embed(square))
    assert "suspected_similarity" not in codes(embed(square, similarity="none"))
    advised = embed(square, similarity="complement", similarity_max=6)
    assert pdist(advised.coordinates) == pytest.approx(plane(20))


@pytest.mark.parametrize("size", [7, 12, 40])
def test_data_that_merely_breaks_triangles_is_left_alone(random, size):
    noise = np.exp(0.4 * random.normal(size=size * (size - 1) // 2))
    for values in (noise, plane(size) * noise, pdist(random.normal(size=(size, 5)), "sqeuclidean")):
        assert not {"suspected_order", "suspected_similarity"} & set(codes(embed(squareform(values))))


@pytest.mark.parametrize("coded", [0, 3, 6])
def test_an_object_whose_values_are_all_a_code_is_named(coded):
    square = squareform(plane(12))
    square[coded] = square[:, coded] = 9999
    square[coded, coded] = 0
    messages = {notice.code: notice.message for notice in embed(square).warnings}
    assert f"Every value of object {coded} is 9999" in messages["outlying_pairs"]


def test_a_remote_object_is_no_code(random):
    points = np.vstack([random.normal(size=(11, 2)), [9999, 0]])
    assert "outlying_pairs" not in codes(embed(squareform(pdist(points))))


def test_similarities_with_a_zero_diagonal_as_sources(random):
    sources = [squareform((6 - plane(20)) * random.uniform(0.95, 1.05, 190)) for _ in range(4)]
    assert "suspected_similarity" in codes(embed(sources=sources))
    assert "suspected_similarity" not in codes(
        embed(sources=sources, similarity="complement", similarity_max=7)
    )


def test_real_judges_sent_as_similarities(shared):
    sources = np.array(json.loads((shared / "reference/models/helm.json").read_text())["sources"], float)
    assert "suspected_similarity" not in codes(embed(sources=sources))
    assert "suspected_similarity" in codes(embed(sources=(sources.max() - sources) * (1 - np.eye(10))))


@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(6),
        nx.karate_club_graph(),
        nx.grid_2d_graph(20, 20),
        nx.gnp_random_graph(30, 0.5, seed=0),
    ],
)
def test_an_adjacency_matrix_is_pointed_to_edges(graph):
    messages = {notice.code: notice.message for notice in embed(nx.to_numpy_array(graph)).warnings}
    assert "`edges`" in messages["suspected_similarity"]


def test_zeros_between_copies_are_no_adjacency():
    groups = np.arange(18) % 6
    assert "suspected_similarity" not in codes(embed((groups[:, None] != groups).astype(float)))


def test_covariances_are_no_correlations(random):
    table = 0.01 * random.normal(size=(6, 40))
    first, second = np.indices((6, 6)).reshape(2, -1)
    for data in ({"distances": np.cov(table)}, {"pairs": Pairs(first, second, np.cov(table).ravel())}):
        with pytest.raises(InputError, match=r"is not 1.*covariances"):
            embed(**data, similarity="correlation")
    expected = embed(np.corrcoef(table), similarity="correlation").coordinates
    assert (
        embed(np.corrcoef(table) * (1 - np.eye(6)), similarity="correlation").coordinates == expected
    ).all()
