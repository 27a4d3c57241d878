import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap import Data, InputError, ModelOptions, embed, prepare
from tests.core.plain import codes, noisy

N = None


def read(**given):
    """The dissimilarities as they were understood, condensed."""
    pairs = embed(**given, include="shepard", max_iterations=1, starts=1).shepard
    square = np.full((pairs.j.max() + 1,) * 2, np.nan)
    square[pairs.i, pairs.j] = pairs.dissimilarity
    return squareform(square, checks=False)


def listed(first, second, distance):
    return {"from": list(first), "to": list(second), "distance": distance}


@pytest.mark.parametrize("size", [3, 4, 70])
def test_every_shape_gives_the_same_values(random, size):
    square = noisy(random, size)
    rows, span = square.tolist(), range(size)
    shapes = [
        rows,
        np.asfortranarray(square),
        [rows[i][: i + 1] for i in span],
        [rows[i][:i] for i in span],
        [rows[i][:i] for i in span[1:]],
        [rows[i][i:] for i in span],
        [rows[i][i + 1 :] for i in span],
        [rows[i][i + 1 :] for i in span[:-1]],
        np.where(np.tri(size), square, np.nan),
        np.where(np.tri(size), np.nan, square),
        np.ma.masked_array(square + np.tri(size), np.tri(size)),
    ]
    for shape in shapes:
        np.testing.assert_array_equal(read(distances=shape), squareform(square))
    np.testing.assert_array_equal(read(condensed=squareform(square)), squareform(square))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"distances": [[5]]}, [5]),
        ({"distances": [[0], [2, 0]]}, [2]),
        ({"distances": [[0], [2, 0]], "diagonal": False}, [0, 2, 0]),
        ({"distances": [[0], [2, 0]], "labels": ["a", "b", "c"]}, [0, 2, 0]),
        ({"distances": [[N, 3, N], [3, N, 5], [4, N, N]]}, [3, 4, 5]),
        ({"distances": [[1e-9, 2], [2 + 2e-10, -1e-9]]}, [2 + 1e-10]),
        ({"distances": [[0, 2], [4, 0]], "symmetrize": True}, [3]),
        ({"distances": [[9, 2, -1], [2, 9, 5], [-1, 5, 8]], "similarity": "complement"}, [7, 10, 4]),
        ({"distances": [[1], [0.2, 1], [0.5, 0.9, 1]], "similarity": "complement"}, [0.8, 0.5, 0.1]),
        ({"condensed": [2, 3, 4], "similarity": "complement", "similarity_max": 7}, [5, 4, 3]),
        ({"condensed": [-1, 0.75, 1 + 1e-9], "similarity": "correlation"}, [2**0.5, 0.5, 0]),
        ({"pairs": listed("bbca", "cabb", [1, 2, 1, N])}, [1, 2, np.nan]),
        ({"pairs": listed("bb", "ca", [1, 2]), "labels": list("abc")}, [2, np.nan, 1]),
        ({"pairs": listed("aab", "aba", [0, 2, 4]), "symmetrize": True}, [3]),
        ({"pairs": listed("aab", "abc", [10, 2, 4]), "similarity": "complement"}, [8, np.nan, 6]),
    ],
)
def test_values(given, expected):
    np.testing.assert_allclose(read(**given), expected, rtol=1e-14)


def test_float32_rounding_is_no_asymmetry(random):
    square = noisy(random, 90)
    np.testing.assert_allclose(
        read(distances=np.where(np.tri(90), square.astype(np.float32), square)), squareform(square), rtol=1e-7
    )


@pytest.mark.parametrize("half", [np.tril, np.triu])
def test_a_triangle_of_zeros_is_a_blank(random, half):
    square = noisy(random, 6)
    np.testing.assert_array_equal(read(distances=half(square)), squareform(square))
    assert codes(embed(half(square))) == ["zero_triangle"]


def test_pairs_give_labels_and_take_weights(random):
    square, weights = noisy(random, 9), random.random(36)
    first, second = np.triu_indices(9, 1)
    found = embed(pairs=listed(map(str, first), map(str, second), square[first, second]), weights=weights)
    assert found.labels == list("012345678")
    np.testing.assert_allclose(
        found.coordinates, embed(condensed=squareform(square), weights=weights).coordinates, atol=1e-9
    )


@pytest.mark.parametrize(
    ("given", "message", "cell"),
    [
        ({}, "exactly one", None),
        ({"distances": [[0]], "points": [[0]]}, "`distances` and `points`", None),
        ({"distances": []}, "no rows", None),
        ({"distances": np.ones(3)}, "condensed", None),
        ({"distances": [[0, 1, 2], [1, 0, 3]]}, "2 rows of 3.*points", None),
        ({"distances": [[0, 1, 2], [1, 0], [2, 3, 0]]}, r"\[1\] has 2 values.*3", (1, 2)),
        ({"distances": [[0, "1"], [1, 0]]}, r"\[0\]\[1\] is not a number", (0, 1)),
        ({"distances": [[0, 1], [True, 0]]}, r"\[1\]\[0\] is not a number", (1, 0)),
        ({"distances": [[0, 10**400], [1, 0]]}, "too large", None),
        (
            {"distances": [[0, 1], [-1, 0]], "labels": ["a", "b"]},
            r"\[1\]\[0\] \('b' and 'a'\) is negative",
            (1, 0),
        ),
        ({"distances": [[1], [2, np.inf]]}, r"\[1\]\[1\] \(object 2 and object 1\) is infinite", (1, 1)),
        ({"distances": [[1, -2], [3]]}, r"\[0\]\[1\] \(object 0 and object 2\) is negative", (0, 1)),
        ({"condensed": [1, 2, -3]}, r"\[2\] \(object 1 and object 2\) is negative", (2, 0)),
        ({"condensed": [1, 2]}, "2 values", None),
        ({"distances": [[0, 1, 2], [1.1, 0, 3], [2, 4, 0]]}, r"\[1\]\[2\].*symmetrize", (1, 2)),
        ({"distances": [[1, -0.5], [-0.5, 1]]}, "`similarity`", (0, 0)),
        ({"condensed": [2, 3, 4], "similarity": "complement"}, "similarity_max", None),
        ({"condensed": [0.2, 3, 0.4], "similarity": "correlation"}, r"\[1\].*above 1", (1, 0)),
        ({"condensed": [1, N, N, N, N, 1], "labels": list("abcd")}, "2 groups.*'a', 'c'", None),
        ({"condensed": [1, 1, 1], "weights": [1, 0, 0]}, "object 2 has no distance", None),
        ({"condensed": [1, 1, 1], "weights": [1, 1]}, "shape of the data", None),
        ({"condensed": [1, 1, 1], "weights": [1, -1, 1]}, r"`weights`\[1\].*negative", (1, 0)),
        ({"condensed": [1, 1, 1], "weights": [1, N, 1]}, r"`weights`\[1\].*missing", (1, 0)),
        ({"condensed": [1e200]}, "overflow", None),
        ({"condensed": [1], "labels": ["a"]}, "1 entries for 2", None),
        ({"condensed": [1], "labels": ["a", "a"]}, "unique.*'a'", None),
        ({"condensed": [1], "groups": [1.5, 2]}, "strings", None),
        ({"condensed": [1], "initial": [[0], [1]]}, "1 columns", None),
        ({"condensed": [1], "metric": "cosine"}, "only to `points`", None),
        ({"condensed": [1], "method": "classical", "origin": 2}, "below 2", None),
        ({"pairs": listed("", "", [])}, "empty", None),
        ({"pairs": listed("ab", "b", [1])}, "as many", None),
        ({"pairs": listed("a", "b", [1]), "labels": ["a"]}, "'b'", None),
        ({"pairs": listed("ab", "ba", [1, 2])}, "symmetrize", (0, 2)),
        ({"pairs": listed("aa", "ba", [1, 1])}, "`similarity`", (1, 2)),
        ({"pairs": listed("ab", "bc", [1, -1])}, "'b' and 'c'.*negative", (1, 2)),
        ({"points": [[1, 2], [3, N]]}, r"\[1\]\[1\] is missing", (1, 1)),
        ({"points": [[1, 2], [3], [4, 5]]}, r"\[1\] has 1 values", (1, 1)),
        ({"points": [[2, 3], [1, -1], [-1, 1]], "metric": "braycurtis"}, r"\[1\] and .*\[2\]", (1, 0)),
        ({"points": [[1, 2], [0, 0]], "metric": "cosine"}, "row 1.*zero", (1, 0)),
        ({"points": [[0.1] * 3, [1, 2, 4]], "metric": "correlation"}, "row 0.*constant", (0, 0)),
    ],
)
def test_errors_name_cause_and_place(given, message, cell):
    with pytest.raises(InputError, match=message) as caught:
        embed(**given)
    assert caught.value.cell == cell


def test_faults_are_found_anywhere_in_a_large_matrix(random):
    square = noisy(random, 611)
    for row, column in [(0, 610), (610, 609), (127, 128), (300, 31)]:
        for value, message in [(-1, "negative"), (np.inf, "infinite"), (50, "symmetrize")]:
            faulty = square.copy()
            faulty[row, column] = value
            with pytest.raises(InputError, match=message) as caught:
                prepare(Data(faulty), ModelOptions())
            assert sorted(caught.value.cell) == sorted((row, column))


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    ("metric", "p"),
    [
        (name, None)
        for name in ["euclidean", "manhattan", "chebyshev", "cosine", "correlation", "hamming", "minkowski"]
    ]
    + [("minkowski", p) for p in (0.5, 3, 100)],
)
def test_metrics_follow_scipy(random, metric, p, standardize):
    points = random.integers(-3, 4, (40, 9)) * np.r_[0, 1:9] + 0.1
    features = points
    if standardize:
        features = np.pad(
            (points - points.mean(axis=0))[:, 1:] / points.std(axis=0, ddof=1)[1:], ((0, 0), (1, 0))
        )
    expected = pdist(features, metric.replace("manhattan", "cityblock"), **({"p": p} if p else {}))
    np.testing.assert_allclose(
        read(points=points, metric=metric, p=p, standardize=standardize), expected, rtol=1e-10
    )


def test_counts(random):
    counts = random.poisson(1, (30, 12))
    np.testing.assert_allclose(read(points=counts, metric="braycurtis"), pdist(counts, "braycurtis"))
    np.testing.assert_allclose(read(points=counts, metric="jaccard"), pdist(counts > 0, "jaccard"))
    for metric in ("braycurtis", "jaccard"):
        np.testing.assert_array_equal(read(points=[[0, 0], [0, 0], [1, 2]], metric=metric), [0, 1, 1])


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard"])
def test_empty_rows_of_counts_are_named(random, metric):
    counts, labels = random.poisson(2, (8, 12)), list("abcdefgh")
    assert "empty_objects" not in codes(embed(points=counts, metric=metric))
    counts[[2, 5]] = 0
    notice = embed(points=counts, labels=labels, metric=metric).warnings[0]
    assert notice.code == "empty_objects"
    assert "for 'c', 'f'." in notice.message
    assert "empty_objects" not in codes(embed(points=counts))
