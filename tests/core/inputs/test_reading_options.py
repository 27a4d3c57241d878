"""`missing_values`, `negatives`, `triangle`, `similarity=none` and the `asymmetric` warning."""

import re

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from proximap import Data, InputError, ModelOptions, Options, count_objects, embed
from proximap.inputs.values import as_dissimilarities
from tests.core.inputs.test_reading import listed, read
from tests.core.plain import codes, noisy


def melted(square):
    """Every cell as a pair, row by row."""
    rows, columns = np.indices(square.shape).reshape(2, -1)
    return listed(map(str, rows), map(str, columns), square.ravel())


def forms_of(square):
    rows, span = square.tolist(), range(len(square))
    return [
        {"distances": square},
        {"distances": [rows[i][: i + 1] for i in span]},
        {"distances": [rows[i][:i] for i in span[1:]]},
        {"distances": [rows[i][i:] for i in span]},
        {"condensed": squareform(square, checks=False)},
        {"pairs": melted(square)},
    ]


def with_cells(square, cells):
    square = square.copy()
    for (i, j), value in cells.items():
        square[i, j] = square[j, i] = value
    return square


@pytest.mark.parametrize(
    ("options", "sent", "meant"),
    [
        ({"missing_values": [-1, 9999]}, (-1, 9999), (np.nan, np.nan)),
        ({"missing_values": 0}, (0, 1), (np.nan, 1)),
        ({"missing_values": [-999.9]}, (np.float32(-999.9), -999.9), (np.nan, np.nan)),
        ({"negatives": "zero"}, (-0.002, 1), (0, 1)),
        ({"negatives": "zero", "missing_values": [-1]}, (-0.002, -1), (0, np.nan)),
        ({"similarity": "none"}, (1, 2), (1, 2)),
    ],
)
def test_every_form_is_recoded_alike_and_left_unchanged(random, options, sent, meant):
    square, cells = noisy(random, 7), [(0, 2), (3, 6)]
    expected = squareform(with_cells(square, dict(zip(cells, meant, strict=True))), checks=False)
    square = with_cells(square, dict(zip(cells, sent, strict=True)))
    before = square.copy()
    for form in forms_of(square):
        np.testing.assert_array_equal(read(**form, **options), expected)
    np.testing.assert_array_equal(square, before)


def test_a_marker_on_the_diagonal_is_an_empty_cell(random):
    square = noisy(random, 6)
    for form in forms_of(square + 9999 * np.eye(6)):
        np.testing.assert_array_equal(read(**form, missing_values=[9999]), squareform(square))


def test_a_marker_is_not_the_largest_similarity():
    rows, options = [[1], [9999, 1], [0.5, 0.75, 1]], {"similarity": "complement", "missing_values": [9999]}
    assert count_objects(Data(rows), ModelOptions(**options)) == 3
    np.testing.assert_array_equal(read(distances=rows, **options), [np.nan, 0.5, 0.25])


@pytest.mark.parametrize("size", [4, 70])
@pytest.mark.parametrize("triangle", ["lower", "upper"])
@pytest.mark.parametrize("other", [0.001, -3, np.inf, np.nan])
def test_the_other_triangle_plays_no_part(random, size, triangle, other):
    square = with_cells(noisy(random, size), {(0, 2): np.nan})
    passed_over = np.tri(size, k=-1, dtype=bool).T if triangle == "lower" else np.tri(size, k=-1, dtype=bool)
    sent = np.where(passed_over, other, square) + np.diag(random.uniform(0, 0.01, size))
    for form in ({"distances": sent}, {"pairs": melted(sent)}):
        np.testing.assert_array_equal(read(**form, triangle=triangle), squareform(square, checks=False))


def test_triangle_chooses_among_the_weights_too(random):
    square, weights = noisy(random, 6), random.uniform(1, 2, (6, 6))
    found = embed(np.tril(square) + 7 * np.tri(6, k=-1).T, weights=weights, triangle="lower")
    assert found.stress == embed(square, weights=np.tril(weights) + np.tril(weights).T).stress


@pytest.mark.parametrize(
    ("given", "message", "cell"),
    [
        ({"condensed": [1, -1, 1]}, "`missing_values`.*`negatives=zero`", (1, 0)),
        ({"condensed": [1, -1, 1], "similarity": "none"}, "is negative", (1, 0)),
        ({"distances": [[1, 0.5], [0.5, 1]], "similarity": "none"}, "is not zero", (0, 0)),
        ({"distances": [[1, 0.2], [0.5, 1]], "triangle": "lower"}, "`similarity`", (0, 0)),
        ({"distances": [[0, 1], [2, 0]]}, "`triangle`.*`symmetrize`", (0, 1)),
        ({"distances": [[0, 1], [-2, 0]], "triangle": "lower"}, r"\[1\]\[0\].*negative", (1, 0)),
        ({"condensed": [1, -np.inf, 1], "negatives": "zero"}, "infinite", (1, 0)),
        ({"condensed": [1, 1, 1], "weights": [1, -1, 1], "negatives": "zero"}, "Give zero or more", (1, 0)),
        ({"distances": [[0, 0], [2, 0]], "triangle": "upper"}, "upper triangle is empty", None),
        ({"distances": [[0], [2, 0]], "triangle": "upper"}, "only the lower triangle", None),
        ({"distances": [[0, 1], [2, 0]], "triangle": "upper", "symmetrize": True}, "Keep one", None),
        ({"condensed": [1], "triangle": "lower"}, "each pair once", None),
        ({"pairs": listed("ab", "bc", [1, 1]), "triangle": "lower"}, "no pair both ways", None),
        (
            {"condensed": [1], "similarity": "none", "similarity_max": 1},
            "only to similarity=complement",
            None,
        ),
        ({"condensed": [1], "missing_values": ["NA"]}, "finite number", None),
        ({"points": [[0], [1]], "missing_values": [-1]}, "with `gaps`", None),
        ({"points": [[0], [1]], "negatives": "zero"}, "does not apply to `points`", None),
        ({"points": [[0], [1]], "triangle": "lower"}, "does not apply to `points`", None),
    ],
)
def test_refusals(given, message, cell):
    with pytest.raises(InputError, match=message) as caught:
        embed(**given)
    assert caught.value.cell == cell


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"negatives": "zero", "similarity": "none"}, [np.nan, 0, 0.75]),
        ({"similarity": "complement", "similarity_max": 1}, [np.nan, 1.5, 0.25]),
    ],
)
def test_new_objects_are_read_as_the_mapped_ones(options, expected):
    table = np.array([[9999, -0.5, 0.75]])
    found = as_dissimilarities(table, "distances", Options(missing_values=(9999,), **options))
    np.testing.assert_array_equal(found, [expected])
    assert table[0, 0] == 9999


def stated_share(result):
    (notice,) = (notice for notice in result.warnings if notice.code == "asymmetric")
    return float(re.search(r"([\d.]+)%", notice.message)[1]) / 100, notice.message


def test_asymmetry_is_told_with_its_share_and_worst_pair(random):
    square = noisy(random, 12) * random.uniform(0.6, 1.4, (12, 12))
    square[3, 8] += 9
    expected = (((square - square.T) / 2) ** 2).sum() / (square**2).sum()
    similar = {"similarity": "complement", "similarity_max": 100}
    for values, options in ((square, {}), (100 - square, similar)):
        for form in ({"distances": values, "labels": list(map(str, range(12)))}, {"pairs": melted(values)}):
            share, message = stated_share(embed(**form, **options, symmetrize=True))
            assert share == pytest.approx(expected, abs=5e-4)
            assert "'3' and '8'" in message
            assert "`triangle`" in message


def test_the_share_of_a_large_matrix_is_estimated_closely(random):
    square = noisy(random, 900) * random.uniform(0.5, 1.5, (900, 900))
    share, _ = stated_share(embed(square, symmetrize=True, method="classical"))
    expected = (((square - square.T) / 2) ** 2).sum() / (square**2).sum()
    assert share == pytest.approx(expected, rel=0.05)


def test_slight_differences_and_blank_triangles_are_no_asymmetry(random):
    square = noisy(random, 12)
    slight = square * random.normal(1, 0.05, (12, 12))
    for form in ({"distances": slight}, {"pairs": melted(slight)}, {"distances": np.tril(square)}):
        assert "asymmetric" not in codes(embed(**form, symmetrize=True))
