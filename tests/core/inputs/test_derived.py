"""`max_distance`, `neighbours`, `shortest_paths` and `missing_distance`, against independent answers."""

import itertools
import tracemalloc

import numpy as np
import pytest
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import Isomap
from sklearn.neighbors import NearestNeighbors

import proximap
from proximap import Data, InputError, LimitError, ModelOptions, Options, Pairs
from proximap.inputs.derived import derived
from proximap.pairs.cloud import Cloud
from proximap.pairs.selection import nearest_points
from proximap.runtime.run import Run


def final_square(data, **options):
    with Run(2) as run:
        pairs = derived(proximap.prepare(data, ModelOptions(**options)), run).pairs
    square = pairs.rows(np.arange(pairs.size)) * pairs.length
    assert np.count_nonzero(square >= 0) == 2 * pairs.known
    assert np.nanmax(square) == pytest.approx(pairs.length)
    np.fill_diagonal(square, 0)
    return square


def by_definition(square, max_distance, neighbours, shortest_paths, missing_distance):
    square = np.where(square >= (max_distance or np.inf), np.inf, square)
    np.fill_diagonal(square, np.inf)
    if neighbours:
        is_near = square <= np.sort(square, axis=1)[:, [neighbours - 1]]
        square = np.where(is_near | is_near.T, square, np.inf)
    if shortest_paths:
        square = shortest_path(csgraph_from_dense(square, null_value=np.inf))
    np.fill_diagonal(square, 0)
    return np.where(np.isinf(square), np.nan if missing_distance is None else missing_distance, square)


@pytest.mark.parametrize("size", [30, 300])
def test_every_combination_gives_the_same_pairs_from_a_matrix_a_list_and_points(size):
    points = np.random.default_rng(size).integers(0, 12, (size, 3)).astype(float)  # With ties and duplicates.
    condensed = pdist(points, "cityblock")
    square, listed = squareform(condensed), Pairs(*np.triu_indices(size, 1), condensed)
    for values in itertools.product((None, 3, 12), (None, 1, 4), (False, True), (None, 0, 50)):
        options = dict(
            zip(("max_distance", "neighbours", "shortest_paths", "missing_distance"), values, strict=True)
        )
        wanted = by_definition(square, *values)
        for data in (Data(distances=square), Data(pairs=listed)):
            np.testing.assert_allclose(final_square(data, **options), wanted)
        if ModelOptions(**options).derives_pairs:
            np.testing.assert_allclose(
                final_square(Data(points=points), metric="manhattan", **options), wanted
            )
    assert np.array_equal(square, squareform(condensed))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_isomap_equals_scikit_learns(metric):
    points = make_swiss_roll(500, noise=0.1, random_state=1)[0]
    wanted = Isomap(n_neighbors=9, metric=metric, eigen_solver="dense").fit_transform(points)
    found = proximap.embed(
        points=points, metric=metric, neighbours=9, shortest_paths=True, method="classical"
    )
    np.testing.assert_allclose(np.abs(found.coordinates), np.abs(wanted), atol=1e-8)


def gradient():
    random, sites = np.random.default_rng(0), np.linspace(0, 10, 40)[:, None]
    return random.poisson(30 * np.exp(-2 * (sites - np.linspace(0, 10, 25)) ** 2)).astype(float)


# From vegan 2.7: stepacross(vegdist(COUNTS), toolong = limit).
COUNTS = [
    [9, 3, 0, 0, 0],
    [5, 0, 0, 0, 0],
    [0, 6, 1, 0, 0],
    [1, 2, 7, 1, 0],
    [0, 0, 2, 8, 3],
    [0, 0, 0, 1, 9],
]
STEPPED = {
    1: """0.4117647 0.6842105 0.7391304 1.48913 1.643892 1.095975 0.875
    1.625 1.779762 0.6666667 0.9 1.552174 0.75 0.9047619 0.6521739""",
    0.8: """0.4117647 0.6842105 0.7391304 1.48913 2.141304 1.095975 1.150895
    1.900895 2.553069 0.6666667 1.416667 2.068841 0.75 1.402174 0.6521739""",
}


@pytest.mark.parametrize("limit", STEPPED)
def test_stepacross_equals_vegans(limit):
    found = final_square(Data(points=COUNTS), metric="braycurtis", max_distance=limit, shortest_paths=True)
    np.testing.assert_allclose(found, squareform(np.array(STEPPED[limit].split(), float)), atol=1e-6)


def test_a_known_pair_gives_way_to_a_shorter_path_as_in_vegan():
    assert final_square(Data(condensed=[1, 5, 1]), shortest_paths=True)[0, 2] == 2


def test_the_remedy_for_saturation_unrolls_a_long_gradient():
    curled = proximap.embed(points=gradient(), metric="braycurtis")
    (message,) = (notice.message for notice in curled.warnings if notice.code == "saturated")
    assert "transform=ordinal" in message
    assert "max_distance=1 " in message
    assert "shortest_paths" in message
    found = proximap.embed(points=gradient(), metric="braycurtis", max_distance=1, shortest_paths=True)
    assert abs(np.corrcoef(found.coordinates[:, 0], np.arange(40))[0, 1]) > 0.995
    assert "saturated" not in [notice.code for notice in found.warnings]


def test_known_pairs_keep_their_weights_and_filled_ones_weigh_one():
    pairs = {"from": ["a", "b"], "to": ["b", "c"], "distance": [1, 2]}
    line = [[0], [2], [7]]
    for weights, raw in (([3, 5], 3 + 5 * 9 + 16), ([4, 4], 4 + 4 * 9 + 16)):
        for filling in ({"shortest_paths": True}, {"missing_distance": 3}):
            assert proximap.evaluate(
                line, pairs=pairs, weights=weights, **filling
            ).stress.raw == pytest.approx(raw)


@pytest.mark.parametrize("form", ["points", "distances"])
def test_groups_that_no_path_joins_are_refused_with_the_remedy(form):
    points = np.random.default_rng(0).random((20, 2)) + np.repeat([0, 9], 10)[:, None]
    data = {form: points if form == "points" else squareform(pdist(points))}
    with pytest.raises(InputError, match=r"2 groups.*raise `neighbours`, or set `missing_distance`"):
        proximap.embed(**data, neighbours=5, shortest_paths=True)
    with pytest.raises(InputError, match=r"needs every pair.*`shortest_paths`"):
        proximap.embed(**data, neighbours=12, method="classical")
    found = proximap.embed(**data, neighbours=5, shortest_paths=True, missing_distance=20, method="classical")
    assert np.ptp(found.coordinates[:, 0]) > 19
    assert "missing_pairs" not in [notice.code for notice in proximap.embed(**data, neighbours=12).warnings]


@pytest.mark.parametrize("columns", [3, 20])
@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "chebyshev", "cosine", "braycurtis", "minkowski"]
)
def test_the_nearest_of_many_points_are_scikit_learns(metric, columns):
    points, power = (
        1e3 * np.random.default_rng(0).random((300, columns)),
        3 if metric == "minkowski" else None,
    )
    with Run(2) as run:
        found = nearest_points(Cloud.of(points, Options(metric=metric, p=power)), 4, run)
    wanted = (
        NearestNeighbors(n_neighbors=4, metric=metric, p=power or 2)
        .fit(points)
        .kneighbors_graph(mode="distance")
    )
    np.testing.assert_allclose(
        found.as_square(found.values, 0.0), wanted.maximum(wanted.T).toarray(), rtol=1e-7
    )


def test_the_nearest_of_many_equal_points_are_never_themselves():
    with Run(1) as run:
        found = nearest_points(Cloud.of(np.repeat(np.eye(3), 20, axis=0), Options()), 4, run)
    assert (found.first != found.second).all()
    assert found.degrees.min() >= 4
    assert not found.values.any()


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_many_points_are_unrolled_without_a_matrix(method):
    points, turn = make_swiss_roll(12_000, random_state=0)
    arc = (turn * np.hypot(1, turn) + np.arcsinh(turn)) / 2
    proximap.warm_up()
    tracemalloc.start()
    found = proximap.embed(points=points, neighbours=10, shortest_paths=True, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(points) ** 2
    assert procrustes(np.column_stack([arc, points[:, 1]]), found.coordinates)[2] < 1e-3
    assert found.stress.sampled_pairs


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_distance": 1}, "`max_distance` takes at most 5,000 points.*`neighbours`"),
        ({"neighbours": 5, "missing_distance": 1}, "`missing_distance` takes at most 5,000"),
        ({"neighbours": 5, "shortest_paths": True, "transform": "ordinal"}, "transform=ordinal needs all"),
        ({"neighbours": 5000}, "`neighbours` takes at most"),
        ({"weighting": "sammon"}, "`weighting` takes at most 5,000 points"),
    ],
)
def test_what_would_need_a_matrix_of_many_points_is_refused_at_once(options, cause):
    with pytest.raises(LimitError, match=cause):
        proximap.prepare(Data(points=np.random.default_rng(0).random((5001, 2))), Options(**options))
