"""Similarities without a diagonal are noticed, and honest distances are left alone."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from proximap import Data, InputError, Options, Pairs, Reading, embed, prepare
from tests.core.plain import COMPLETE, GAPPY, RATIO_ONLY, assert_same_shape, codes

DISTANCES = np.array([13, 42, 63, 77, 96, 29, 55, 75, 86, 43, 76, 66, 37, 36, 58]) / 1000
TEXT = Reading("matrix", "utf-8", 6, None, [], [])


def pairs_of(condensed, kept=slice(None)):
    first, second = np.triu_indices(len(squareform(condensed)), 1)
    return Pairs(first[kept], second[kept], condensed[kept])


def forms_without_a_diagonal(condensed):
    square = squareform(condensed)
    rows, span = square.tolist(), range(len(square))
    return [
        {"condensed": condensed},
        {"pairs": pairs_of(condensed)},
        {"distances": [rows[i][:i] for i in span]},
        {"distances": [rows[i][:i] for i in span[1:]]},
        {"distances": [rows[i][i + 1 :] for i in span[:-1]]},
        {"distances": np.where(np.eye(len(square)), np.nan, square)},
    ]


def is_suspected(options=None, **data):
    notices = prepare(Data(**data), options or Options(), threads=1).notices
    return "suspected_similarity" in [notice.code for notice in notices]


@pytest.mark.parametrize("ceiling", [1, 100])
@pytest.mark.parametrize("form", range(6))
def test_text_is_refused_with_advice_that_gives_the_right_map(form, ceiling):
    data = forms_without_a_diagonal(ceiling * (1 - DISTANCES))[form]
    with pytest.raises(InputError, match=f"similarity=complement.*similarity_max={ceiling}`") as caught:
        embed(**data, reading=TEXT)
    assert caught.value.field == "similarity"
    advised = embed(**data, reading=TEXT, similarity="complement", similarity_max=ceiling)
    assert_same_shape(advised.coordinates, embed(condensed=ceiling * DISTANCES).coordinates, 1e-4)
    assert "suspected_similarity" not in codes(embed(**data, reading=TEXT, similarity="none"))
    assert is_suspected(**data)
    assert is_suspected(**data, reading=Reading("npy", None, 6, None, [], []))


@pytest.mark.parametrize("diagonal", [np.ones(6), np.linspace(0.99, 1.2, 6)])
@pytest.mark.parametrize("is_lower", [True, False])
def test_a_diagonal_of_similarities_is_not_another_object(diagonal, is_lower):
    square = (squareform(1 - DISTANCES) + np.diag(diagonal)).tolist()
    rows = [row[: i + 1] if is_lower else row[i:] for i, row in enumerate(square)]
    with pytest.raises(InputError, match="`similarity=complement` and `diagonal=true`"):
        embed(rows, reading=TEXT)
    assert len(embed(rows, reading=TEXT, similarity="complement", diagonal=True).coordinates) == 6
    assert is_suspected(distances=rows)


@pytest.mark.parametrize("rows", [[[5], [3, 5]], [[1], [1, 1], [1, 1, 1]], [[1], [0.4, 1], [1, 0.5, 1]]])
def test_an_edge_that_is_largest_by_chance_is_left_alone(rows):
    assert not is_suspected(distances=rows)


def test_a_zero_diagonal_is_never_questioned():
    square = squareform(1 - DISTANCES)
    rows, columns = np.triu_indices(6)
    for options in (Options(), Options(missing_values=(0,))):
        assert not is_suspected(options, distances=square)
        assert not is_suspected(options, distances=[row[: i + 1] for i, row in enumerate(square)])
        assert not is_suspected(options, pairs=Pairs(rows, columns, square[rows, columns]))


@pytest.mark.parametrize("name", COMPLETE + RATIO_ONLY + GAPPY)
def test_reference_cases_pass_and_their_complements_do_not(reference, name):
    condensed = squareform(reference(name)["distances"], checks=False)
    assert not any(is_suspected(**form) for form in forms_without_a_diagonal(condensed))
    assert is_suspected(condensed=np.nanmax(condensed) + 1 - condensed) == (name != "simplex20")


def around_a_hub(random, size):
    arms = np.r_[0.1, random.uniform(0.8, 1.2, size - 1)]
    return squareform(np.add.outer(arms, arms), checks=False) * random.normal(1, 0.03, size * (size - 1) // 2)


def with_an_outlier(random, size):
    distances = pdist(random.random((size, 2)))
    distances[random.integers(len(distances))] = 9999
    return distances


def along_a_tree(random, size):
    edges = np.eye(size)[[0, *(random.integers(node) for node in range(1, size))]]
    return squareform(shortest_path(edges, directed=False))


@pytest.mark.parametrize(
    ("draw", "most"),
    [
        (lambda random, size: random.random(size * (size - 1) // 2), 0.01),
        (lambda random, size: pdist(random.normal(size=(size, 3))), 0),
        (lambda random, size: pdist(random.normal(size=(size, 30))), 0.005),
        (around_a_hub, 0.02),
        (with_an_outlier, 0),
        (along_a_tree, 0),
    ],
)
def test_false_alarms_are_rare(random, draw, most):
    sizes = [3, 4, 5, 6, 7, 9, 12, 30] * 50
    assert np.mean([is_suspected(condensed=draw(random, size)) for size in sizes]) <= most


def test_an_octahedron_is_no_similarity_though_opposite_corners_have_like_rows():
    assert not is_suspected(condensed=pdist(np.r_[np.eye(3), -np.eye(3)]))


@pytest.mark.parametrize(("size", "error", "fewest"), [(6, 0, 0.85), (8, 0.03, 0.85), (12, 0.1, 0.98)])
def test_most_similarities_are_caught(random, size, error, fewest):
    draws = (pdist(random.random((size, 2))) for _ in range(100))
    noisy = (distances * random.normal(1, error, len(distances)) for distances in draws)
    assert np.mean([is_suspected(condensed=2 - distances) for distances in noisy]) >= fewest


@pytest.mark.parametrize(("size", "share"), [(30, 0.5), (600, 1), (600, 0.7), (600, 0.05)])
def test_large_and_incomplete_data_is_told_by_a_sample(random, size, share):
    distances = pdist(random.random((size, 2)))
    near = distances <= np.quantile(distances, share)
    for values, expected in ((distances, False), (np.exp(-distances), True)):
        assert is_suspected(pairs=pairs_of(values, near)) == expected
        assert is_suspected(condensed=np.where(near, values, np.nan)) == expected


@pytest.mark.parametrize("width", [1, 2, 3, 6])
@pytest.mark.parametrize("error", [0, 0.03, 0.2])
def test_the_near_pairs_of_a_grid_or_strip_are_left_alone(random, width, error):
    for size, partners in product([12, 30, 60], [4, 6, 8, 12]):
        points = np.transpose(np.divmod(np.arange(size), width)) + random.normal(0, error, (size, 2))
        distances, (first, second) = pdist(points), np.triu_indices(size, 1)
        nearest = np.argsort(distances)[: size * partners // 2]
        for kept in (nearest, second - first <= partners // 2):
            assert not is_suspected(pairs=pairs_of(distances, kept), labels=list(map(str, range(size))))


@pytest.mark.parametrize("seed", range(5))
def test_distances_that_are_read_as_similarities_get_a_warning(seed):
    distances = pdist(np.random.default_rng(seed).random((15, 3))) / 2
    options = Options(similarity="complement", similarity_max=1)
    assert is_suspected(options, condensed=distances, reading=TEXT)
    assert not is_suspected(options, condensed=1 - distances, reading=TEXT)


@pytest.mark.parametrize("size", [3, 6, 200])
def test_a_distance_matrix_that_is_sent_as_features_is_noticed(size):
    square = squareform(pdist(np.random.default_rng(0).random((size, 2))))
    assert "suspected_distances" in codes(embed(points=square, method="classical"))
    for features in (square + np.eye(size), square + np.triu(square), square[:, 1:]):
        assert "suspected_distances" not in codes(embed(points=features, method="classical"))
