import numpy as np
import pandas as pd
import pytest

from proximap import InputError
from tests.service.formats.writing import read, square_of

SQUARE = [[0, 5, 6], [5, 0, 7], [6, 7, 0]]
ABC = ["a", "b", "c"]


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        ("0,5,6\n5,0,7\n6,7,0", None),
        (",5,6\n5,,7\n6,7,\n", None),
        ("-\t5\t6\n5\t-\t7\n6\t7\t-\n", None),
        ("NaN,5,6\n5,0,7\n6,7,0\n", None),
        ("0,5,\n5,0,\n6,7,\n", None),
        ("5\n6 7\n", None),
        ("5,\n6,7\n", None),
        (",5,6\n,,7\n,,\n", None),
        ("0\n5 0\n6 7 0\n", None),
        ("5,6,7\n", None),
        ("d\n5\n6\n7\n", None),
        ("```csv\n0, 5, 6\n5, 0, 7\n6, 7, 0\n```\n", None),
        ("Distances between 3 places\n0 5 6\n5 0 7\n6 7 0\n", None),
        ("#query\ta\tb\tc\na\t0\t5\t6\nb\t5\t0\t7\nc\t6\t7\t0\n", ABC),
        ("Year,2024\nUnit,km\n,a,b,c\na,0,5,6\nb,5,0,7\nc,6,7,0\n", ABC),
        (",c,a,b\n,km,km,km\na,6,0,5\nb,7,5,0\nc,0,6,7\n", ABC),
        (",a,b,c\n,-,-,-\na,0,5,6\nb,5,0,7\nc,6,7,0\n", ABC),
        (",c,b,o\u0308\nö,6,5,0\nb,7,0,5\nc,0,7,6\n", ["ö", "b", "c"]),
        (",C,A,B\na,6,0,5\nb,7,5,0\nc,0,6,7\n", ABC),
        (",V1,V2,V3\na,0,5,6\nb,5,0,7\nc,6,7,0\n", ABC),
        (",a,b,c\n0,0,5,6\n1,5,0,7\n2,6,7,0\n", ABC),
        (",1,2,3\na,0,5,6\nb,5,0,7\nc,6,7,0\n", ABC),
        ("Distances\na,0\nb,5,0\nc,6,7,0\n", ABC),
        ("a\nb,5\n\nc,6,7\n", ABC),
        ("a,-\nb,5,-\nc,6,7,-\n", ABC),
        (",a,b\nb,5,\nc,6,7\n", ABC),
        (",a,b,c\nb,5,,\nc,6,7,\n", ABC),
        (",a,b,c\na,,5,6\nb,,,7\n", ABC),
        ("a,0,5,6\r\r\nb,5,0,7\r\r\nc,6,7,0\r\r\n", ABC),
        ("New York 0 5 6\nRio de Janeiro 5 0 7\nOslo 6 7 0\n", ["New York", "Rio de Janeiro", "Oslo"]),
        (",X2.b,X1.a,c.d\n1-a,5,0,6\n2-b,0,5,7\nc d,7,6,0\n", ["1-a", "2-b", "c d"]),
        ("30,10,20\n0,5,6\n5,0,7\n6,7,0\n", ["30", "10", "20"]),
        ("id,20,30,10\n30,6,0,5\n10,7,5,0\n20,0,6,7\n", ["30", "10", "20"]),
        (",0.5,1.0,1.5\n0.5,0,5,6\n1.0,5,0,7\n1.5,6,7,0\n", ["0.5", "1.0", "1.5"]),
        ("1,0,5,6\n2,5,0,7\nX,6,7,0\n", ["1", "2", "X"]),
        ("#1,0,5,6\n#2,5,0,7\n#3,6,7,0\n", ["#1", "#2", "#3"]),
        ('"a\nx",0,5,6\n5" b,5,0,7\nc,6,7,0\n', ["a\nx", '5" b', "c"]),
    ],
)
def test_layouts(body, labels):
    data = read(body).data
    assert square_of(data).tolist() == SQUARE
    assert data.labels == labels


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("sep", ",;\t ")
def test_default_names_of_pandas_are_not_distances(header, index, sep):
    data = read(pd.DataFrame(SQUARE).to_csv(header=header, index=index, sep=sep)).data
    assert data.distances.tolist() == SQUARE
    assert data.labels == (["0", "1", "2"] if header or index else None)


def test_gaps_are_missing_and_not_zero():
    data = read(",a,b,c\na,0,,NA\nb,nan,0,7\nc,#N/A,7,0\n").data
    assert np.isnan(data.distances).tolist() == [
        [False, True, True],
        [True, False, False],
        [True, False, False],
    ]


def test_a_lower_triangle_may_begin_with_empty_rows():
    data = read(",a,b,c\na,,,\nb,,,\nc,6,7,\n").data
    assert data.labels == ABC
    np.testing.assert_array_equal(square_of(data), [[0, np.nan, 6], [np.nan, 0, 7], [6, 7, 0]])


@pytest.mark.parametrize(
    ("body", "option", "readings"),
    [
        ("1\n2,5\n3,6,7\n", "row_labels", {True: 3, False: 4}),
        ("1,2,3\n5,6\n7\n", "header", {True: 3, False: 4}),
        (",10,20,30\n10,,5,6\n20,5,,7\n30,6,7,\n", "header", {False: 4}),
        (",5.5,4.5,6.5\n5.5,0,5,6\n4.5,5,0,7\n6.5,6,7,0\n", "header", {True: 3, False: 4}),
        ("T\na,1\nb,0.5,1\n", "skip_lines", {0: 3, 1: 2}),
    ],
)
def test_a_real_ambiguity_names_the_option_that_settles_it(body, option, readings):
    with pytest.raises(InputError, match=f"{option}=") as raised:
        read(body)
    assert raised.value.field == option
    for value, size in readings.items():
        assert len(square_of(read(body, **{option: value}).data)) == size


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (",a,b,c\na,0,5,6\nb,5,0\nc,6,7,0\n", "lacking at line 3, column 4"),
        (",a,b,c\na,0,5,6\nb,5,0,7,8\nc,6,7,0\n", "too many at line 3, column 5"),
        (",a,b,c\na,0,about 5,6\nb,5,0,7\nc,6,7,0\n", "line 2, column 3, but found 'about 5'"),
        ("0,5,6\nx,0,7\n6,7,0\n", "line 2, column 1"),
        ("0,5,6\n5,0,true\n6,7,0\n", "line 2, column 3"),
        (",a,b,d\na,0,5,6\nb,5,0,7\nc,6,7,0\n", "'d' labels no row"),
        (",a,b,c\na,0,5,6\nb,5,0,7\n", "'c', which has no row in lines 2 to 3"),
        ("a,b,c,d\n0,5,6\n5,0,7\n6,7,0\n", "4 names"),
        ("0,5,6\n5,0,7\n6,7,0\n8,9,3\n", "3 columns, but has 4 rows: it goes on at line 4"),
        ("a,5\nb,7\n", "[Ll]ine 2"),
        ("id,a,007,b\n", "neither square"),
        ("0,5,6\n", "neither square"),
        ("x,y\n1.5,2\n3,4\n5,6\n7,8\n", "input=points"),
        ('"a,0,5\nb,5,0\n', "line 1 is never closed"),
    ],
)
def test_faults_are_named(body, message):
    with pytest.raises(InputError, match=message):
        read(body)
