import json

import numpy as np
import pytest

from proximap_service.formats.json.floats import STAND_IN, parse_cells, parse_rows

HARD_TO_ROUND = [
    "2.2250738585072011e-308",
    "4.9e-324",
    "2.4703282292062327e-324",
    "1e-999",
    "1.7976931348623157e308",
    "9007199254740993",
    "9007199254740993.000000000000000000000001",
    "18446744073709550592",
    "-9223372036854775807",
    "0." + "0" * 400 + "1e400",
    "-0.0",
]


@pytest.mark.parametrize("more", ["", "1" + "0" * 30, str(2**64), str(-(2**63) - 1)])
def test_numbers_have_the_bits_that_float_gives(more):
    values = np.random.default_rng(0).integers(0, 0x7FF0 << 48, 1000).view(float).tolist()
    cells = [*HARD_TO_ROUND, *map(repr, values), *map("{:.25e}".format, values), *more.split()]
    text, expected = ",".join(cells).encode(), np.array(list(map(float, cells))).tobytes()
    assert parse_cells(text, b"NA").tobytes() == expected
    assert parse_rows(b"[[%b]]" % text).values.tobytes() == expected


@pytest.mark.parametrize("number", [b"5", STAND_IN])
def test_only_null_is_missing(number):
    rows = parse_rows(b"[[null, %b], [], [1, null, 2]]" % number)
    np.testing.assert_array_equal(rows.values, [np.nan, json.loads(number), 1, np.nan, 2])
    assert rows.lengths.tolist() == [2, 0, 3]
    np.testing.assert_array_equal(parse_cells(b"NA,%b" % number, b"NA"), [np.nan, json.loads(number)])


@pytest.mark.parametrize("cell", [b"[2]", b"[]", b"null5", b"1null", b"-null", b"1e999", b"true", b"{}"])
def test_what_is_no_number_is_refused(cell):
    assert parse_rows(b"[[1, %b]]" % cell) is None
    assert parse_cells(b"1,%b" % cell.replace(b"null", b"NA"), b"NA") is None


def test_a_row_may_be_null_only_where_that_is_allowed():
    rows = parse_rows(text := b"[null, [1, null], null, [2]]", null_rows=True)
    np.testing.assert_array_equal(rows.values, [1, np.nan, 2])
    assert rows.lengths.tolist() == [0, 2, 0, 1]
    assert parse_rows(text) is None
    assert parse_rows(b"[[1], 2]", null_rows=True) is None
    assert parse_rows(b"[[[1]], null]", null_rows=True) is None


def test_a_comma_within_quotes_parts_no_cells():
    np.testing.assert_array_equal(parse_cells(b'"1.5","NA","2"', b"NA"), [1.5, np.nan, 2])
    assert parse_cells(b'"1,5","2"', b"NA") is None
