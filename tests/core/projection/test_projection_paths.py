"""New objects on maps whose pairs were thinned, filled in, or are paths in a graph."""

from dataclasses import asdict

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import Isomap

from proximap import Data, Doubt, InputError, Options, prepare, project, solve
from tests.core.plain import codes

ROLL = make_swiss_roll(330, random_state=0)[0]
SQUARE = cdist(ROLL, ROLL[:300])
GRID = [
    (8 * row + column, 8 * row + column + step)
    for row in range(8)
    for column in range(8)
    for step in (1, 8)
    if (column if step == 1 else row) < 7
]


def map_of(data, **options):
    source = prepare(data, Options(**options))
    return {"embedding": solve(source), "source": source}


def linked_to(size, **lengths):
    row = np.full(size, np.nan)
    for node, length in lengths.items():
        row[int(node[1:])] = length
    return row


@pytest.mark.parametrize("form", ["points", "distances"])
def test_new_objects_on_an_isomap_are_scikit_learns(form):
    table = ROLL if form == "points" else SQUARE
    onto = map_of(Data(**{form: table[:300]}), neighbours=7, shortest_paths=True, method="classical")
    peer = Isomap(n_neighbors=7, eigen_solver="dense").fit(ROLL[:300])
    signs = np.sign((peer.embedding_ * onto["embedding"].coordinates).sum(axis=0))
    placed = project(**onto, **{form: table[300:]})
    np.testing.assert_allclose(placed.coordinates * signs, peer.transform(ROLL[300:]), atol=1e-6)
    assert not placed.warnings


@pytest.mark.parametrize(
    "options",
    [
        {"max_distance": 12},
        {"neighbours": 30},
        {"shortest_paths": True},
        {"max_distance": 8, "shortest_paths": True},
        {"neighbours": 8, "shortest_paths": True, "weighting": "sammon"},
        {"neighbours": 8, "shortest_paths": True, "transform": "ordinal"},
        {"max_distance": 12, "missing_distance": 20, "method": "classical"},
        {"neighbours": 40, "missing_distance": 20, "method": "classical"},
        {"max_distance": 2.5, "shortest_paths": True, "missing_distance": 30, "method": "classical"},
    ],
    ids=str,
)
def test_copies_land_on_their_originals(options):
    onto = map_of(Data(points=ROLL[:300]), **options)
    mapped = onto["embedding"].coordinates
    tolerance = 1e-7 if options.get("method") == "classical" else 0.03 * mapped.std()
    for new in ({"points": ROLL[:20]}, {"distances": SQUARE[:20]}):
        np.testing.assert_allclose(project(**onto, **new).coordinates, mapped[:20], atol=tolerance)


def test_values_from_max_distance_on_are_passed_over(random):
    truth = random.random((65, 2))
    capped = np.minimum(cdist(truth, truth[:60]), 0.5)
    found = map_of(Data(capped[:60]), max_distance=0.5)["embedding"]
    placed = project(found, capped[60:])
    np.testing.assert_allclose(
        cdist(placed.coordinates, found.coordinates), cdist(truth[60:], truth[:60]), atol=1e-5
    )
    with_remote = project(found, [capped[60], np.full(60, 0.5)])
    np.testing.assert_array_equal(with_remote.coordinates, [placed.coordinates[0], [np.nan, np.nan]])


def test_a_new_node_needs_only_its_edges():
    onto = map_of(Data(edges=GRID))
    links = np.zeros((65, 65))
    links[tuple(np.transpose([*GRID, (64, 7), (64, 15)]))] = 1
    paths = shortest_path(links, directed=False)[64, :64]
    placed = project(**onto, distances=[linked_to(64, n7=1, n15=1), linked_to(64, n7=1, n56=1)])
    np.testing.assert_array_equal(placed.coordinates[0], project(onto["embedding"], paths).coordinates[0])
    np.testing.assert_array_equal(
        placed.coordinates[0], project(**onto, distances={"7": 1, "15": 1}).coordinates[0]
    )
    # The second joins opposite corners, which no place on the grid does.
    assert placed.doubtful == [Doubt(1, "far_from_map")]
    with pytest.raises(InputError, match=r"wants the shortest path.*`from_job`"):
        project(onto["embedding"], linked_to(64, n7=1, n15=1))


def test_a_weight_of_zero_leaves_an_edge_out():
    onto, weights = map_of(Data(edges=GRID)), np.where(np.arange(64) == 56, 0, 1)
    placed = project(**onto, distances=linked_to(64, n7=1, n15=1, n56=1), weights=weights)
    expected = project(**onto, distances=linked_to(64, n7=1, n15=1))
    np.testing.assert_allclose(placed.coordinates, expected.coordinates, atol=1e-9)


def test_a_new_node_joins_one_component():
    edges = [*GRID, *((first + 64, second + 64) for first, second in GRID)]
    onto = map_of(Data(edges=edges))
    placed = project(**onto, distances=linked_to(128, n91=1, n92=1, n99=1, n100=1))
    assert cdist(placed.coordinates, onto["embedding"].coordinates[[91, 92, 99, 100]]).max() < 1.2
    assert codes(placed) == []
    for mapped in (onto, {"embedding": asdict(onto["embedding"])}):
        with pytest.raises(InputError, match=r"\[0\]\[70\] joins two components"):
            project(**mapped, distances=linked_to(128, n3=1, n70=1))


@pytest.mark.parametrize("options", [{"method": "classical"}, {"transform": "interval"}], ids=str)
def test_a_graph_whose_components_have_their_own_models_takes_a_new_node(options):
    edges = [*GRID, *((first + 64, second + 64) for first, second in GRID)]
    onto, row = map_of(Data(edges=edges), **options), linked_to(128, n91=1, n92=1, n99=1, n100=1)
    cell = onto["embedding"].coordinates[[91, 92, 99, 100]]
    np.testing.assert_allclose(project(**onto, distances=row).coordinates[0], cell.mean(axis=0), atol=0.3)
    with pytest.raises(InputError, match=r"several components.*`from_job`"):
        project(onto["embedding"], row)


def test_new_points_follow_the_paths_of_a_large_map():
    roll, along = make_swiss_roll(5210, random_state=0)
    onto = map_of(Data(points=roll[:5200]), neighbours=10, shortest_paths=True)
    placed, mapped = project(**onto, points=roll[5200:]), onto["embedding"].coordinates
    assert np.abs(along[cdist(placed.coordinates, mapped).argmin(axis=1)] - along[5200:]).max() < 0.2


@pytest.mark.parametrize("filling", [{"shortest_paths": True}, {"missing_distance": 20}], ids=str)
def test_a_result_alone_cannot_give_the_neighbours_pairs(filling):
    with pytest.raises(InputError, match="`from_job`"):
        project(map_of(Data(SQUARE[:300]), neighbours=10, **filling)["embedding"], SQUARE[300:])


def test_values_against_a_graph_of_strengths_must_say_what_they_are():
    onto = map_of(Data(edges=[(*edge, 4) for edge in GRID]), edge_values="strength")
    with pytest.raises(InputError, match="edge_values=strength"):
        project(**onto, distances=[ties := linked_to(64, n0=4, n1=4)])
    placed = project(**onto, distances=[np.nan_to_num(ties)], edge_values="strength").coordinates
    assert placed == pytest.approx(project(**onto, distances=[1 / ties], edge_values="length").coordinates)
    assert np.linalg.norm(placed - onto["embedding"].coordinates[0]) == pytest.approx(0.25, abs=0.1)


def test_a_source_of_another_size_is_named():
    embedding = map_of(Data(points=ROLL[:20]))["embedding"]
    with pytest.raises(InputError, match="`source` has 25 objects, and the map has 20"):
        project(embedding, points=ROLL[30:32], source=ROLL[:25])
