"""Nothing that a caller builds by hand reaches the kernels, which check no bounds, before it is checked."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from proximap import (
    Data,
    InputError,
    Options,
    Pairs,
    Rows,
    align,
    count_objects,
    embed,
    evaluate,
    memory_needed,
    prepare,
    project,
)
from tests.core.plain import stress_of

ENTRIES = [count_objects, memory_needed, prepare]
FIRST, SECOND, VALUES = np.array([0, 0, 1]), np.array([1, 2, 2]), np.array([3.0, 4, 5])


@pytest.mark.parametrize(
    "kind", [np.uint8, np.int16, np.int32, np.uint64, np.float32, ">i4", object, None], ids=str
)
def test_any_kind_of_index_gives_the_same_stress(random, kind):
    """With 250 objects, a pair's number overflows 16 bits."""
    points, coordinates = random.random((250, 3)), random.random((250, 2))
    ends = [end.astype(kind) if kind else end.tolist() for end in np.triu_indices(250, 1)]
    found = evaluate(coordinates, pairs=Pairs(*ends, pdist(points).tolist())).stress.raw
    assert found == pytest.approx(np.sum((pdist(coordinates) - pdist(points)) ** 2))


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Data(pairs=Pairs(FIRST + 1, SECOND + 1, VALUES), labels=list("abc")), "index 3.*counted from 0"),
        (Data(pairs=Pairs(FIRST + 1, SECOND + 1, VALUES)), "from 1 to 3.*from 0"),
        (Data(pairs=Pairs(FIRST, SECOND * 10**8, VALUES)), "from 0 to 200000000"),
        (Data(pairs=Pairs(FIRST, SECOND + 2**32, VALUES)), "whole numbers"),
        (Data(pairs=Pairs(FIRST, (-SECOND).astype(np.uint64), VALUES)), "whole numbers"),
        (Data(pairs=Pairs(FIRST - 1, SECOND, VALUES)), "whole numbers"),
        (Data(pairs=Pairs(FIRST + 0.5, SECOND, VALUES)), "whole numbers"),
        (Data(pairs=Pairs([0, None, 1], SECOND, VALUES)), "whole numbers"),
        (Data(pairs=Pairs([0, np.inf, 1], SECOND, VALUES)), "whole numbers"),
        (Data(pairs=Pairs(list("aab"), list("bcc"), VALUES)), "not a number"),
        (Data(pairs=Pairs(FIRST[:, None], SECOND, VALUES)), "flat list"),
        (Data(pairs=Pairs(FIRST[:1], SECOND, VALUES)), "as many"),
        (Data(pairs=Pairs(FIRST, SECOND, VALUES[:2])), "as many"),
        (Data(pairs=(FIRST, SECOND, VALUES)), "`Pairs`"),
        (Data(Rows(VALUES, np.array([1, 2, 3]))), "add up to 6, but it has 3"),
        (Data(Rows(np.ones(9), np.array([1, 2, 3]))), "add up to 6, but it has 9"),
        (Data(Rows(VALUES, np.array([4, -1]))), "whole numbers"),
        (Data(Rows(VALUES, np.array([1.5, 1.5]))), "whole numbers"),
        (Data(Rows(np.ones((3, 1)), np.array([1, 2]))), "flat list"),
        (Data(points=Rows(VALUES, [4, -1])), "whole numbers"),
        (Data(condensed=[[1], [2, 3]]), "not a number"),
    ],
)
def test_every_entry_refuses(entry, data, message):
    with pytest.raises(InputError, match=message):
        entry(data, Options())


def test_rows_are_checked_wherever_a_table_goes():
    short, square = Rows(VALUES, np.array([2, 2, 2])), [[0, 3, 4], [3, 0, 5], [4, 5, 0]]
    calls = [
        lambda: embed(points=short),
        lambda: embed(square, initial=short),
        lambda: embed([[3], [4, 5]], weights=Rows(VALUES[:1], np.array([1, 2]))),
        lambda: evaluate(short, square),
        lambda: align(np.eye(3, 2), short),
        lambda: project(np.eye(2), short),
    ]
    for call in calls:
        with pytest.raises(InputError, match="add up"):
            call()


def test_rows_may_hold_lists_and_narrow_types():
    expected = embed(condensed=VALUES).coordinates
    for rows in (Rows([3, 4, 5], [1, 2]), Rows(VALUES.astype(np.float32), np.array([1, 2], np.uint8))):
        np.testing.assert_array_equal(embed(rows).coordinates, expected)


@pytest.mark.parametrize(
    "change",
    [
        {"size": 5},
        {"pairs": None},
        {"checked": {"initial": np.ones((2, 2))}},
        {"options": Options(dimensions=3)},
    ],
)
def test_a_problem_cannot_be_changed_so_that_its_parts_disagree(change):
    problem = prepare(Data(condensed=VALUES, initial=np.eye(3, 2)), Options())
    with pytest.raises(InputError, match="`prepare`"):
        replace(problem, **change)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 5)), min_size=1, max_size=6))
def test_pairs_are_refused_or_scored_rightly(ends):
    first, second = np.array(ends, np.int8).T
    coordinates, values = np.arange(10.0).reshape(5, 2) ** 2, np.abs(first - second) * 1.0
    data = {"pairs": Pairs(first, second, values), "labels": list("abcde")}
    if np.min(ends) < 0 or np.max(ends) > 4:
        with pytest.raises(InputError):
            evaluate(coordinates, **data)
    elif values.any():
        square = np.full((5, 5), np.nan)
        square[first, second] = square[second, first] = values
        assert evaluate(coordinates, **data).stress.raw == pytest.approx(stress_of(coordinates, square)[0])
