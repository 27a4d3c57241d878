import random

import numpy as np
import pytest

from proximap import InputError
from tests.service.formats.writing import read, square_of

SQUARE = [[0, 5, 6], [5, 0, 7], [6, 7, 0]]


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        ("a b 5\na c 6\nb c 7\n", "abc"),
        ("a;b;5,0;\na;c;6;\nb;c;7;\n", "abc"),
        ("Pairs\n\nx,y,z\na,b,5\na,c,6\nb,c,7\n", "abc"),
        ("a,b,NA\na,b,5\na,c,6\nb,c,7\n", "abc"),
        ("a,b,5\nc,c,NA\na,c,6\nb,c,7\nb,a,\n", "abc"),
        ("a b 5,0\na c 6,0\nb c 7,0\n", "abc"),
        ("distance,to,from\n5,b,a\n6,c,a\n7,c,b\n", "abc"),
        ("a,b,p,dist\na,b,0.1,5\na,c,0.1,6\nb,c,0.1,7\n", "abc"),
        (",i,j,d\n0,1,2,5\n1,1,3,6\n2,2,3,7\n", "123"),
        ('"Var1" "Var2" "value"\n"1" "a" "b" 5\n"2" "a" "c" 6\n"3" "b" "c" 7\n', "abc"),
        ("1,2,5\n1,3,6\n2,3,7\n", "123"),
        ("i,j,d\n0,1,5\n0,2,6\n1,2,7\n", "012"),
        ("0 0 0\n0 1 5\n0 2 6\n1 0 5\n1 1 0\n1 2 7\n", "012"),
        ("1,2,5\n1,X,6\n2,X,7\n", "12X"),
        ("1,01,5\n1,001,6\n01,001,7\n", ["1", "01", "001"]),
        ("NA,EU,5\nNA,AS,6\nEU,AS,7\n", ["NA", "EU", "AS"]),
        ("EU,NA,5\nEU,AS,6\nNA,AS,7\n", ["EU", "NA", "AS"]),
    ],
)
def test_layouts(body, labels):
    data = read(body).data
    assert data.labels == list(labels)
    assert square_of(data).tolist() == SQUARE


def test_three_rows_with_an_even_diagonal_are_a_matrix():
    assert read("0,1,2\n1,0,3\n2,3,0\n").data.pairs is None
    assert read("9,1,2\n1,9,3\n2,3,9\n").data.pairs is None
    assert read("0,1,2\n1,0,3\n2,3,0\n", layout="pairs").data.pairs.distance.tolist() == [2, 3, 0]


def test_a_long_list_reads_back():
    rng = random.Random(0)
    pairs = [(f"s{rng.randrange(400)}", f"s{rng.randrange(400)}", rng.random()) for _ in range(30_000)]
    data = read("".join(f'{first},"{second}",{value!r}\n' for first, second, value in pairs)).data
    labels = np.array(data.labels)
    assert (
        list(zip(labels[data.pairs.first], labels[data.pairs.second], data.pairs.distance, strict=True))
        == pairs
    )


def test_of_several_columns_of_numbers_one_must_be_named():
    body = "a,b,km,minutes\nx,y,1,10\nx,z,2,20\ny,z,3,30\n"
    with pytest.raises(InputError, match="distance_column"):
        read(body)
    for options in ({"distance_column": "minutes"}, {"distance_column": "4"}, {"ignore_columns": ["km"]}):
        assert read(body, **options).data.pairs.distance.tolist() == [10, 20, 30]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("c,d", "lacking at line 100, column 3"),
        ("c,d,1,5", "too many at line 100, column 4"),
        ("c,d,far", "line 100, column 3"),
        ("c,,1", "line 100, column 2 is empty"),
    ],
)
def test_faults_are_named(last, message):
    with pytest.raises(InputError, match=message):
        read("a,b,1\n" * 99 + last)


def test_a_slip_in_the_first_pair_does_not_make_it_a_header():
    with pytest.raises(InputError, match=r"[Ll]ine 1"):
        read("a,b,5 km\na,c,6\nb,c,7\n")


def test_an_accent_written_in_two_ways_names_one_object():
    data = read("é,b,5\ne\u0301,c,6\nb,c,7\n").data
    assert (data.labels, square_of(data).tolist()) == (["é", "b", "c"], SQUARE)


@pytest.mark.parametrize("time", ["{}", "1700000000.{}", "2026-01-01T10:00:0{}"])
@pytest.mark.parametrize("nodes", [["A1", "A2", "T1", "T2"], ["1", "2", "11", "12"]])
@pytest.mark.parametrize(
    ("header", "options"),
    [("time,anchor,tag,range,rssi", {}), ("Time (s),base,rover,metres,rssi", {"distance_column": "metres"})],
)
def test_the_times_of_a_ranging_log_are_no_objects(time, nodes, header, options):
    ends = [(anchor, tag) for anchor in nodes[:2] for tag in nodes[2:]] * 2
    rows = [f"{time.format(row)},{anchor},{tag},{row}.5,-7{row}" for row, (anchor, tag) in enumerate(ends)]
    data = read("\n".join([header, *rows]), **options).data
    assert [
        (data.labels[i], data.labels[j]) for i, j in zip(data.pairs.first, data.pairs.second, strict=True)
    ] == ends
    np.testing.assert_array_equal(data.pairs.distance, np.arange(8) + 0.5)


@pytest.mark.parametrize("header", ["time1,time2,n,distance", "time,reference,distance,n"])
def test_moments_may_be_the_objects(header):
    data = read(f"{header}\n1,2,5,5\n1,3,6,6\n2,3,7,7\n").data
    np.testing.assert_array_equal(square_of(data), SQUARE)


def test_a_no_break_space_makes_no_other_object():
    assert read("San José,b,5\nSan\xa0José,c,6\nb,c,7\n").data.labels == ["San José", "b", "c"]
