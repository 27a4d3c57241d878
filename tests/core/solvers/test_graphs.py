"""The data field `edges`, against scipy's paths and the plain formula of stress."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist, squareform

import proximap
from benchmarks import networks
from proximap import InputError, LimitError, Pairs
from proximap.pairs.listed import Listed
from proximap.pairs.network import Network
from proximap.runtime.run import Run

TAILED = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a"), ("d", "e")]


def grid(width, height):
    nodes = np.arange(width * height).reshape(height, width)
    return np.concatenate([np.stack([a[:, :-1], a[:, 1:]], -1).reshape(-1, 2) for a in (nodes, nodes.T)])


def forest(sizes, seed):
    """A random tree with a few more edges for each size, as a sparse matrix with its nodes shuffled."""
    random, ends = np.random.default_rng(seed), []
    for first, size in zip(np.cumsum(sizes) - sizes, sizes, strict=True):
        extra = random.integers(size, size=(size // 4, 2))
        ends.append(first + np.vstack([networks.tree(size, random), extra]))
    ends = np.unique(np.sort(random.permutation(sum(sizes))[np.vstack(ends)]), axis=0)
    return coo_array((random.uniform(1, 2, len(ends)), ends.T.astype(np.int32)), (sum(sizes),) * 2).tocsr()


def elastic_stress(coordinates, matrix):
    paths = squareform(shortest_path(matrix, directed=False), checks=False)
    counted = np.isfinite(paths) & (paths > 0)
    return np.sum((pdist(coordinates)[counted] / paths[counted] - 1) ** 2)


def codes(result):
    return [notice.code for notice in result.warnings]


def assert_no_overlap(found):
    parts = [
        found.coordinates[found.components == number, :2] for number in range(found.components.max() + 1)
    ]
    low, high = (np.array([end(part, axis=0) for part in parts]) for end in (np.min, np.max))
    assert np.array_equal(
        (low[:, None] < high + 0.5).all(axis=2) & (low < high[:, None] + 0.5).all(axis=2), np.eye(len(low))
    )


@pytest.mark.parametrize("lengths", ["equal", "random", "with zeros"])
@pytest.mark.parametrize("sizes", [[2], [64], [65], [130, 1, 70, 3]])
def test_paths_are_scipys(sizes, lengths):
    cells = forest(sizes, len(lengths)).tocoo()
    kept = cells.row != cells.col
    values = {"equal": 0 * cells.data + 0.3, "random": cells.data, "with zeros": np.round(cells.data - 1)}[
        lengths
    ]
    network = Network.of(Listed.of(sum(sizes), cells.row[kept], cells.col[kept], values[kept], None))
    wanted = shortest_path(coo_array((values, cells.coords), cells.shape).tocsr(), directed=False)
    with Run(2) as run:
        np.testing.assert_allclose(network.all_paths(run).values, np.where(np.isinf(wanted), np.nan, wanted))
        if len(sizes) == 1:
            sources = np.arange(sum(sizes))[::-1].copy()
            found = network.paths_to(sources, run)[:, : len(sources)] * network.length
            np.testing.assert_allclose(found, wanted[:, sources], rtol=1e-6)


def test_a_grids_edges_give_a_grid():
    found = proximap.embed(edges=grid(9, 6))
    assert procrustes(np.column_stack(np.divmod(np.arange(54), 9)), found.coordinates)[2] < 0.005
    assert (found.options.weighting, found.options.shortest_paths) == ("elastic", True)
    assert found.components.tolist() == [0] * 54
    assert found.warnings == []
    assert proximap.embed([[0, 1], [1, 0]]).components is None


def test_every_form_gives_one_map():
    first, second = map(list, zip(*TAILED, strict=True))
    numbers, labels = np.array([[ord(name) - 97 for name in edge] for edge in TAILED]), list("abcde")
    wanted = proximap.embed(edges={"from": first, "to": second})
    forms = [
        TAILED,
        iter(TAILED),
        [*TAILED, ("a", "a", 9), ("b", "a", 5)],
        dict.fromkeys(TAILED, 1),
        pd.DataFrame(TAILED),
        pd.DataFrame({"target": second, "source": first, "weight": 1.0}),
        pd.DataFrame({"kind": "road", "from": first, "to": second, "distance": 1}),
        {"from": first, "to": second, "distance": None},
    ]
    by_index = [numbers, np.column_stack([numbers, np.ones(5)]), Pairs(*numbers.T, np.ones(5))]
    by_index += [matrix := networks.as_matrix(numbers), matrix + matrix.T]
    for given in [{"edges": form} for form in forms] + [
        {"edges": form, "labels": labels} for form in by_index
    ]:
        found = proximap.embed(**given)
        assert found.labels == labels
        assert np.array_equal(found.coordinates, wanted.coordinates)
    assert proximap.embed(edges=[(10, 2), (2, 7)]).labels == ["2", "7", "10"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"edges": []}, "`edges` is empty"),
        ({"edges": ["ab", "bc"]}, "`edges` must be"),
        ({"edges": 5}, "`edges` must be"),
        ({"edges": {"from": ["a"], "to": ["b", "c"]}}, "`edges` has 1 `from`, 2 `to`"),
        ({"edges": [("a", "b", -1)]}, r"`edges.distance`\[0\] \('a' and 'b'\) is negative"),
        ({"edges": [("a", "b", np.inf)]}, "is infinite"),
        ({"edges": [("a", "b", "far")]}, "is not a number"),
        ({"edges": [("a", None)]}, r"`edges.to`\[0\] is missing"),
        ({"edges": TAILED, "labels": ["a", "b"]}, "`edges` names"),
        ({"edges": TAILED, "weights": [1] * 5}, "take no `weights`"),
        ({"edges": TAILED, "symmetrize": True}, "shortest length"),
        ({"edges": [*TAILED, ("x", "y")], "loss": "robust"}, "needs a connected graph"),
        ({"edges": [*TAILED, ("x", "y")], "method": "classical", "include": "spectrum"}, "connected graph"),
    ],
)
def test_bad_edges_are_refused_with_their_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        proximap.embed(**given)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_components_are_mapped_alone_and_packed(dimensions):
    sizes = [60, 50, *[12] * 10, *[5] * 6, 3, 3, 2, 1, 1]
    matrix = forest(sizes, dimensions)
    found = proximap.embed(edges=matrix, dimensions=dimensions, include="shepard")
    assert np.bincount(found.components).tolist() == sizes
    assert len(set(zip(found.components, connected_components(matrix)[1], strict=True))) == len(sizes)
    assert found.stress.raw == pytest.approx(elastic_stress(found.coordinates, matrix))
    assert found.stress.sampled_pairs is None
    assert_no_overlap(found)
    members = [np.flatnonzero(found.components == number) for number in range(len(sizes))]
    alone = sum(
        proximap.embed(edges=matrix[own][:, own], dimensions=dimensions).stress.raw for own in members
    )
    assert found.stress.raw < 1.005 * alone
    paths = shortest_path(matrix, directed=False)
    np.testing.assert_allclose(found.shepard.dissimilarity, paths[found.shepard.i, found.shepard.j])
    assert len(found.shepard.i) == sum(size * (size - 1) // 2 for size in sizes)
    again = proximap.embed(edges=matrix, threads=1, **vars(found.options))
    assert np.array_equal(again.coordinates, found.coordinates)
    assert proximap.evaluate(found, edges=matrix).stress == found.stress


@pytest.mark.parametrize(
    "options",
    [
        {"method": "classical"},
        {"method": "smacof"},
        {"method": "geometric"},
        {"transform": "ordinal"},
        {"transform": "interval"},
        {"weighting": "sammon"},
    ],
)
def test_components_take_every_method(options):
    matrix = forest([20, *[6] * 10, 3, 2, 1], 0)
    found = proximap.embed(edges=matrix, **options)
    assert_no_overlap(found)
    assert found.stress.stress1 < 0.25
    largest = np.flatnonzero(found.components == 0)
    alone = proximap.embed(edges=matrix[largest][:, largest], **options)
    np.testing.assert_allclose(pdist(found.coordinates[largest]), pdist(alone.coordinates), atol=1e-9)


def test_nodes_without_edges_and_edges_without_length():
    found = proximap.embed(edges=[("a", "a")], labels=list("abcd"))
    assert found.components.tolist() == [0, 1, 2, 3]
    assert pdist(found.coordinates).min() >= 1
    found = proximap.embed(edges=[("a", "b", None), ("b", "c", 2)])
    assert (found.components.tolist(), codes(found)) == ([1, 0, 0], ["missing_pairs"])
    joined = proximap.embed(edges=[("a", "b"), ("c", "d")], missing_distance=10)
    assert cdist(joined.coordinates[:2], joined.coordinates[2:]) == pytest.approx(10, rel=0.01)
    assert joined.components.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("copies", [1, 12])
def test_nodes_at_no_distance_share_a_position(copies):
    one = np.array([[0, 1, 0], [1, 2, 1], [1, 3, 1], [1, 4, 1]])
    found = proximap.embed(edges=np.vstack([one + np.array([5, 5, 0]) * copy for copy in range(copies)]))
    assert np.array_equal(found.coordinates[0::5], found.coordinates[1::5])
    assert found.stress.stress1 < 0.1


def test_very_many_tiny_components_take_no_call_each():
    starts = 4 * np.arange(20_000)
    stars = np.column_stack([starts.repeat(3), (starts[:, None] + [1, 2, 3]).ravel()])
    found = proximap.embed(edges=stars, time_limit=20)
    assert found.converged
    assert found.stress.raw == pytest.approx(20_000 * proximap.embed(edges=stars[:3]).stress.raw, rel=1e-3)
    assert np.ptp(found.coordinates, axis=0).prod() < 20_000 * 16


@pytest.mark.parametrize("side", [8, 75])
def test_fixed_nodes_hold_their_component_and_the_others_go_beside_it(side):
    size = side * side
    edges = np.vstack([grid(side, side), size + grid(3, 3), [[size + 9, size + 10]]])
    truth = 1.2 * np.column_stack(np.divmod(np.arange(size), side)) + [500, -70]
    fixed, held = np.full((size + 11, 2), np.nan), [0, side - 1, size - 1]
    fixed[held] = truth[held]
    found = proximap.embed(edges=edges, fixed=fixed)
    assert np.array_equal(found.coordinates[held], truth[held])
    assert np.linalg.norm(found.coordinates[:size] - truth, axis=1).mean() < 0.08 * side
    assert_no_overlap(found)
    assert "mirror_ambiguous" not in codes(found)
    fixed[size] = [0, 0]
    assert "mirror_ambiguous" in codes(proximap.embed(edges=edges, fixed=fixed, max_iterations=2))


@pytest.mark.parametrize("kind", ["Mesh", "Tree", "Scale-free"])
def test_a_large_graph_is_mapped_by_pivots_and_says_so(kind):
    matrix = networks.as_matrix(networks.generated(kind, 5200, 0))
    found = proximap.embed(edges=matrix, include="shepard")
    assert codes(found) == ["sampled"]
    assert str(f"{found.stress.sampled_pairs:,}") in found.warnings[0].message
    # As a pair list it gets all its paths.
    whole = {"pairs": matrix, "shortest_paths": True, "weighting": "elastic"}
    true_stress = proximap.evaluate(found.coordinates, **whole).stress
    assert true_stress.sampled_pairs is None
    assert found.stress.raw == pytest.approx(true_stress.raw, rel=0.05)
    assert true_stress.raw < 1.03 * proximap.embed(**whole).stress.raw
    paths = shortest_path(matrix, directed=False, indices=found.shepard.i[::500])
    assert found.shepard.dissimilarity[::500] == pytest.approx(paths[:, found.shepard.j[::500]].diagonal())


def test_a_large_graph_keeps_to_its_options():
    edges = grid(90, 60)
    found = proximap.embed(edges=edges, max_iterations=3)
    assert (found.iterations, found.stop_reason) == (3, "max_iterations")
    assert np.array_equal(
        found.coordinates, proximap.embed(edges=edges, max_iterations=3, threads=1).coordinates
    )
    assert proximap.embed(edges=edges, time_limit=1e-3).stop_reason == "time_limit"
    turned = found.coordinates[:, ::-1]
    assert np.abs(proximap.embed(edges=edges, initial=turned).coordinates - turned).max() < 3
    with pytest.raises(LimitError, match="method=smacof needs all shortest paths"):
        proximap.embed(edges=edges, method="smacof")


def test_the_leaves_of_a_large_graph_spread_around_their_hubs():
    """Against the best ring of leaves about each hub of a straight spine."""
    hubs, leaves = np.arange(20), np.arange(20, 5200)
    edges = np.vstack([np.column_stack([hubs[:-1], hubs[1:]]), np.column_stack([leaves, leaves % 20])])
    sources = leaves[::53]
    matrix = coo_array((np.ones(len(edges)), edges.T.astype(np.int32)), (5200, 5200))
    paths = shortest_path(matrix, directed=False, indices=sources)

    def stress(places):
        return np.mean((cdist(places[sources], places)[paths > 0] / paths[paths > 0] - 1) ** 2)

    angles, along = np.arange(5200), np.arange(5200) % 20
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) * (angles >= 20)[:, None]
    rings = (
        np.outer(along, [step, 0]) + radius * circle for step in (1, 1.1, 1.2) for radius in (1, 1.3, 1.6)
    )
    found = proximap.embed(edges=edges).coordinates
    assert stress(found) < min(map(stress, rings))
    assert np.mean(pdist(found[leaves[::20]]) < 0.01) < 0.01
