import json

import numpy as np
import pytest

from proximap import InputError
from tests.service.formats.writing import read


def numbers(cells, delimiter=";", **options):
    body = delimiter.join(["a", *cells])
    return read(body, input="points", **options).data.points[0].tolist()


@pytest.mark.parametrize("spelling", ["{!r}", "{:.25e}", "{:+.17E}", '"{!r}"', " {!r} "])
def test_values_are_the_same_floats_as_in_json(spelling):
    rng = np.random.default_rng(0)
    values = np.abs(rng.integers(0, 0x7FF0 << 48, 2000).view(float)).tolist()
    cells = [spelling.format(value) for value in [*values, 5e-324, 0.1, 2.2250738585072011e-308]]
    assert numbers(cells) == [json.loads(cell.strip('"+ ')) for cell in cells]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([".5", "5.", "+5", "05", "1E2", "−2"], [0.5, 5, 5, 5, 100, -2]),
        (["9007199254740993", "1" + "0" * 30], [9007199254740992, 1e30]),
        (["1e999", "Inf"], [np.inf, np.inf]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234,5", "1,5e-3"], [1234.5, 0.0015]),
        (["1\xa0234,5", "1 234", "1'234"], [1234.5, 1234, 1234]),
    ],
)
def test_spellings(cells, expected):
    assert numbers(cells) == expected


@pytest.mark.parametrize(
    ("cells", "delimiter", "with_comma", "with_point"),
    [
        (["587", "1,212"], "\t", 1.212, 1212),
        (["587", '"1,212"'], ",", 1.212, 1212),
        (["5", "1.212"], ";", 1212, 1.212),
        (["587", "1.212"], "\t", 1212, 1.212),
    ],
)
def test_a_mark_that_could_group_thousands_is_not_guessed(cells, delimiter, with_comma, with_point):
    with pytest.raises(InputError, match=r"line 1, column 3 could have .* decimal=comma"):
        numbers(cells, delimiter)
    assert numbers(cells, delimiter, decimal="comma")[1] == with_comma
    assert numbers(cells, delimiter, decimal="point")[1] == with_point


def test_three_decimals_are_plain_in_a_plain_file():
    assert numbers(["587", "1.212"], ",") == [587, 1.212]
    assert numbers(["5", "1.212"], "\t") == [5, 1.212]


def test_the_mark_may_show_far_down_the_file():
    body = "x;y\n" + "1,234;7\n" * 30_000
    assert read(body + "0,5;7\n", input="points").data.points[0, 0] == 1.234
    with pytest.raises(InputError, match="line 2, column 1"):
        read(body + "0.5;7\n", input="points")


@pytest.mark.parametrize(
    "cell", ["1,5", "1.2.3", "1.234.567", "1_000", "0x10", "５", "5%", "1],[2", "true", "1 2"]
)
def test_what_is_no_number_here_is_refused(cell):
    with pytest.raises(InputError, match="line 2, column 2"):
        read(f"0.5;1;2\n0.5;{cell};2\n0.5;1;2\n", input="points")


@pytest.mark.parametrize("header", ["", "distance\n"])
@pytest.mark.parametrize("cells", ["1,5 2,25 3,1 2,5 1,75 2,05", "1,5 2 3,1 2,5 1,75e-1 2"])
def test_one_column_with_decimal_commas_is_read_on_request_and_else_refused(header, cells):
    text = header + cells.replace(" ", "\n")
    expected = [float(cell.replace(",", ".")) for cell in cells.split()]
    assert read(text, input="points", decimal="comma").data.points[:, 0].tolist() == expected
    assert read(text, decimal="comma").data.condensed.tolist() == expected
    with pytest.raises(InputError, match="decimal=comma"):
        read(text)


def test_two_columns_of_whole_numbers_are_refused_only_if_a_line_has_one_cell():
    rows = "1,5\n2,25\n3,1\n2,5"
    for text in (rows, f"x,y\n{rows}"):
        assert read(text, input="points").data.points.tolist() == [[1, 5], [2, 25], [3, 1], [2, 5]]
    with pytest.raises(InputError, match="delimiter=comma"):
        read(f"x\n{rows}", input="points")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Title\nx\n3,5\n4,1\n5,5", [3.5, 4.1, 5.5]),
        ("1.003,5\n4,0\n5,5", [1003.5, 4, 5.5]),
        ("3,5\n4,2", [3.5, 4.2]),
    ],
)
def test_a_named_decimal_comma_never_cuts_a_column(text, expected):
    assert read(text, input="points", decimal="comma").data.points.tolist() == [[each] for each in expected]


@pytest.mark.parametrize("text", ["Distances\n3\n5,4\n", "2\n0,5\n5,0\n"])
def test_a_tiny_matrix_is_not_taken_for_one_column(text):
    assert read(text).data.distances is not None
