"""Arguments that carry labels give what plain arrays in the objects' order give."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

from proximap import Data, InputError, Options, align, count_objects, embed, evaluate, memory_needed, prepare
from proximap.inputs.matching import Objects
from tests.core.plain import noisy, symmetric

SIZE = 9
RANDOM = np.random.default_rng(1)
SQUARE, WEIGHTS = noisy(RANDOM, SIZE), symmetric(RANDOM, SIZE)
POINTS, MAP = RANDOM.normal(size=(SIZE, 4)), RANDOM.normal(size=(SIZE, 2))
NAMES, GROUPS = list("qwertyuio"), list("aabbbccca")
FIRST, SECOND = np.triu_indices(SIZE, 1)
INDEXES = [NAMES, [7, 101, 3, 55, 20, 1, 9, 400, 12], [4, 2, 0, 8, 1, 3, 7, 6, 5], range(SIZE)]


def shuffled(table, random):
    return table.iloc[random.permutation(len(table))]


def jumbled(square, index, random):
    """Rows and columns, each in an order of its own."""
    return shuffled(shuffled(pd.DataFrame(square, index, index), random).T, random).T


def assert_same(found, expected):
    np.testing.assert_allclose(found.coordinates, expected.coordinates, atol=1e-9)
    assert found.groups == expected.groups


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("form", ["distances", "points"])
def test_no_argument_s_order_matters(random, index, form):
    values = SQUARE if form == "distances" else POINTS
    data = pd.DataFrame(values, index)
    if form == "distances":
        data = shuffled(data.set_axis(index, axis=1).T, random).T
    beside = {
        "groups": shuffled(pd.Series(GROUPS, index), random),
        "initial": shuffled(pd.DataFrame(MAP, index), random),
        "weights": jumbled(WEIGHTS, index, random),
    }
    found = embed(**{form: data}, **beside)
    assert_same(found, embed(**{form: values}, groups=GROUPS, initial=MAP, weights=WEIGHTS))
    assert found.labels == (None if isinstance(index, range) else list(map(str, index)))
    scored = evaluate(beside["initial"], **{form: data}, weights=beside["weights"])
    assert scored.stress == evaluate(MAP, **{form: values}, weights=WEIGHTS).stress


@pytest.mark.parametrize("kind", [lambda series: series, dict, lambda series: series.astype("category")])
def test_groups_are_looked_up_by_the_labels_and_other_objects_passed_over(random, kind):
    groups = shuffled(pd.Series([*GROUPS, "z"], [*NAMES, "other"]), random)
    assert embed(SQUARE, labels=NAMES, groups=kind(groups)).groups == GROUPS


def test_a_default_index_goes_by_position_beside_labels():
    for labels in (NAMES, list(map(str, INDEXES[2]))):
        assert embed(SQUARE, labels=labels, groups=pd.Series(GROUPS)).groups == GROUPS
    assert embed(pd.DataFrame(SQUARE, NAMES, NAMES), groups=pd.Series(GROUPS)).groups == GROUPS
    assert embed(pd.DataFrame(SQUARE), groups=pd.Series(GROUPS, INDEXES[1])).groups == GROUPS
    assert embed(SQUARE, groups=pd.Series(GROUPS, INDEXES[2])).groups == GROUPS


@pytest.mark.parametrize("index", INDEXES)
def test_columns_of_one_table_stay_together(random, index):
    table = pd.DataFrame({"id": [f"S{name}" for name in NAMES], "cluster": range(SIZE)}, index)
    expected = (table["id"].tolist(), list(map(str, range(SIZE))))
    mixed = shuffled(table, random)
    for found in (
        embed(SQUARE, labels=table["id"], groups=mixed["cluster"]),
        embed(points=pd.DataFrame(POINTS, index), labels=mixed["id"], groups=mixed["cluster"]),
    ):
        assert (found.labels, found.groups) == expected


def test_labels_order_choose_or_rename_labelled_data(random):
    frame = jumbled(SQUARE, NAMES, random)
    assert_same(embed(frame, labels=NAMES), embed(SQUARE))
    assert_same(embed(frame, labels=pd.Index(NAMES[:6])), embed(SQUARE[:6, :6]))
    renamed = embed(
        pd.DataFrame(SQUARE, NAMES, NAMES), labels=list("ABCDEFGHI"), groups=pd.Series(GROUPS, NAMES)[::-1]
    )
    assert (renamed.labels, renamed.groups) == (list("ABCDEFGHI"), GROUPS)


@pytest.mark.parametrize(
    ("frame", "labels"),
    [
        (pd.DataFrame(SQUARE, columns=NAMES), NAMES),
        (pd.DataFrame(SQUARE, NAMES), NAMES),
        (pd.DataFrame(SQUARE, NAMES, [f"V{place}" for place in range(SIZE)]), NAMES),
        (pd.DataFrame(SQUARE, INDEXES[1], map(str, INDEXES[1])).iloc[:, ::-1], list(map(str, INDEXES[1]))),
        (pd.DataFrame(SQUARE, NAMES, NAMES).astype("Float64").mask(np.tri(SIZE, dtype=bool)), NAMES),
        (pd.DataFrame(SQUARE, GROUPS, GROUPS), None),
        (pd.DataFrame(SQUARE, NAMES, NAMES).to_dict(), NAMES),
        ({NAMES[i]: {NAMES[j]: SQUARE[i, j] for j in range(i + 1, SIZE)} for i in range(SIZE - 1)}, NAMES),
        (dict(zip(NAMES, SQUARE, strict=True)), NAMES),
    ],
)
def test_squares_as_they_come(frame, labels):
    found = embed(frame)
    assert found.labels == labels
    assert_same(found, embed(SQUARE))
    assert count_objects(Data(frame), Options()) == SIZE
    assert memory_needed(Data(frame), Options()) == memory_needed(Data(SQUARE, labels=labels), Options())


def test_a_distance_matrix_of_scikit_bio(random):
    skbio = pytest.importorskip("skbio")
    weights = skbio.DistanceMatrix(WEIGHTS, NAMES).filter(random.permutation(NAMES).tolist())
    for condensed in (False, True):
        matrix = skbio.DistanceMatrix(SQUARE, NAMES, condensed=condensed)
        found = embed(matrix, groups=pd.Series(GROUPS, NAMES)[::-1], weights=weights)
        assert found.labels == NAMES
        assert_same(found, embed(SQUARE, groups=GROUPS, weights=WEIGHTS))


def test_tables_of_pairs(random):
    names, expected = np.array(NAMES), embed(SQUARE, weights=WEIGHTS)
    table = pd.DataFrame({"from": names[FIRST], "to": names[SECOND], "distance": squareform(SQUARE)})
    table = shuffled(table.assign(weight=squareform(WEIGHTS)), random)
    three, keyed = table.iloc[:, :3], table.set_index(["from", "to"])["distance"]
    for pairs in (
        table.iloc[:, ::-1],
        three.set_axis(["a", "b", "km"], axis=1),
        dict(three),
        keyed,
        dict(keyed),
    ):
        assert_same(embed(pairs=pairs, labels=NAMES, weights=jumbled(WEIGHTS, NAMES, random)), expected)
    by_row, by_ends = (shuffled(each["weight"], random) for each in (table, table.set_index(["from", "to"])))
    for pairs, weights in (
        (table, by_row),
        (dict(three), by_row),
        (keyed, by_ends),
        (dict(keyed), dict(by_ends)),
    ):
        assert_same(embed(pairs=pairs, labels=NAMES, weights=weights), expected)
    assert_same(
        embed(condensed=squareform(SQUARE), labels=NAMES, weights=jumbled(WEIGHTS, NAMES, random)), expected
    )


def test_numbered_ends_of_pairs_match_a_default_index(random):
    table = shuffled(pd.DataFrame({"from": FIRST, "to": SECOND, "distance": squareform(SQUARE)}), random)
    found = embed(pairs=table, groups=pd.Series(GROUPS))
    assert found.groups == [GROUPS[int(label)] for label in found.labels]


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.coo_array, sparse.csc_array, sparse.bsr_array, sparse.dok_array]
)
def test_a_sparse_matrix_is_a_list_of_pairs(kind):
    known = np.quantile(SQUARE, 0.8) > SQUARE
    expected = embed(np.where(known, SQUARE, np.nan), weights=WEIGHTS)
    assert_same(embed(kind(SQUARE * known), weights=kind(WEIGHTS)), expected)
    assert_same(embed(pairs=kind(np.triu(SQUARE * known)), weights=kind(WEIGHTS)), expected)
    assert_same(embed(points=kind(POINTS.clip(0))), embed(points=POINTS.clip(0)))


def test_a_sparse_matrix_keeps_its_stored_zeros_and_its_size():
    matrix = sparse.coo_array(([0.0, 2, 1, 3], ([0, 0, 0, 1], [1, 2, 2, 2])), shape=(4, 4))
    assert evaluate([[0], [0], [3], [9]], matrix).stress.raw == 0
    assert evaluate([[0], [6], [3], [9]], matrix).stress.raw == 36
    assert matrix.nnz == 4
    with pytest.raises(InputError, match="object 3"):
        embed(matrix)


@pytest.mark.parametrize("index", INDEXES[:3])
def test_the_columns_of_new_objects_are_put_in_the_mapped_ones_order(index):
    objects, expected = Objects(list(map(str, index))), SQUARE[:2].copy()
    table = pd.DataFrame(SQUARE[:2], columns=index).iloc[:, :0:-1]
    expected[:, 0] = np.nan
    np.testing.assert_array_equal(objects.columns(table, "distances", SIZE), expected)
    np.testing.assert_array_equal(objects.columns(table.iloc[1], "weights", SIZE), expected[1])
    np.testing.assert_array_equal(objects.columns(pd.DataFrame(SQUARE), "distances", SIZE), SQUARE)


def test_a_problem_keeps_the_names_of_its_features():
    problem = prepare(Data(points=pd.DataFrame(POINTS, NAMES, list("wxyz"))), Options())
    assert problem.objects.features == list("wxyz")


def test_a_result_serves_as_coordinates(random):
    result = embed(SQUARE, labels=NAMES)
    frame = jumbled(SQUARE, NAMES, random)
    assert evaluate(result, frame).stress.raw == pytest.approx(result.stress.raw)
    assert embed(frame, initial=result).stress.raw == pytest.approx(result.stress.raw, rel=1e-4)
    assert align(result, pd.DataFrame(result.coordinates * 2, NAMES)[::-1]).scale == pytest.approx(2)


@pytest.mark.parametrize("index", INDEXES)
def test_a_target_may_be_in_any_order_and_lack_objects(random, index):
    truth = MAP @ [[0, -2], [2, 0]] + 5
    target = pd.DataFrame(truth, index).iloc[[7, 2, 5, 0]]
    for given in (target, dict(zip(target.index, target.to_numpy(), strict=True))):
        np.testing.assert_allclose(align(pd.DataFrame(MAP, index), given).coordinates, truth)


def test_a_mapping_s_keys_number_unlabelled_objects():
    assert embed(SQUARE, groups=dict(reversed(list(enumerate(GROUPS))))).groups == GROUPS
    np.testing.assert_allclose(align(MAP, {place: -MAP[place] for place in (5, 0, 3)}).coordinates, -MAP)


FRAME = pd.DataFrame(SQUARE, NAMES, NAMES)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"distances": FRAME, "groups": pd.Series(GROUPS, NAMES)[2:]}, "no entry for 'q' and 1 more"),
        ({"distances": FRAME, "groups": pd.Series(GROUPS, INDEXES[1])}, "No label of `groups`, such as '7'"),
        ({"distances": FRAME, "groups": pd.Series([*GROUPS, "z"], [*NAMES, "q"])}, "'q' 2 times"),
        ({"distances": FRAME, "groups": pd.Series([None, *GROUPS[1:]], NAMES)}, r"`groups`\[0\] is missing"),
        ({"distances": FRAME, "groups": {}}, "no entry for 'q'"),
        ({"distances": FRAME, "labels": [*NAMES[1:], "x"]}, "no entry for 'x'"),
        ({"distances": FRAME, "labels": set(NAMES)}, "list of strings"),
        ({"distances": FRAME, "initial": pd.DataFrame(MAP, NAMES)[1:]}, "`initial` has no entry for 'q'"),
        ({"distances": FRAME, "weights": FRAME.iloc[1:, 1:]}, "`weights` has no entry for 'q'"),
        ({"distances": FRAME.rename(columns={"w": "w."})}, "no column for 'w'"),
        ({"distances": FRAME.reset_index()}, "column 'index'.*make it the index"),
        ({"distances": FRAME, "weights": dict(zip(NAMES[::-1], MAP, strict=True))}, "9 rows of 2"),
        ({"distances": FRAME.iloc[:, :4]}, "9 rows of 4"),
        ({"distances": SQUARE, "groups": dict(zip(NAMES, GROUPS, strict=True))}, "`labels`"),
        ({"points": pd.DataFrame(POINTS, GROUPS), "groups": pd.Series(NAMES, GROUPS[::-1])}, "3 times"),
        ({"distances": sparse.csr_array(POINTS)}, "must be square"),
        ({"pairs": FRAME}, "`from`, `to` and `distance`"),
        ({"pairs": [("a", "b", 1)]}, "`from`, `to` and `distance`"),
        ({"pairs": {"from": ["a"], "to": [None], "distance": [1]}}, r"`pairs.to`\[0\] is missing"),
    ],
)
def test_what_cannot_be_matched_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        embed(**given)


def test_the_core_imports_no_package_for_labels():
    check = "import sys, proximap; sys.exit('pandas' in sys.modules or 'skbio' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_series_that_names_its_pairs_is_not_read_by_position(seed):
    lower = pd.DataFrame(SQUARE, NAMES, NAMES).where(np.tri(SIZE, k=-1, dtype=bool)).stack().dropna()
    series = shuffled(lower, np.random.default_rng(seed)) if seed else lower
    scored = evaluate(pd.DataFrame(MAP, NAMES), condensed=series)
    assert scored.stress.raw == pytest.approx(evaluate(MAP, SQUARE).stress.raw)
