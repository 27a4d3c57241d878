import itertools
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from proximap import InputError
from tests.service.formats.writing import read

POINTS = [[1.5, 2], [3, 4.5], [5.5, 6]]
ABC = ["a", "b", "c"]


def points(body, **options):
    return read(body, input="points", **options).data


@pytest.mark.parametrize("name", ["points_named.csv", "points_r_write_csv2.csv"])
def test_samples(name):
    data = points((Path(__file__).parent / "samples" / name).read_bytes())
    assert data.points.tolist() == [[1.5, 10], [2.25, 20], [3, 1200.5], [-4, 40]]
    assert (data.labels, data.groups) == (["007", "NA", "Köln", "New York"], ["a", "a", "b", "b"])


def test_a_first_row_before_an_empty_line_is_no_title():
    assert points("a,1,u\n\nb,2,u\nc,3,v\n").labels == ABC


def test_public_table(shared):
    path = shared / "reference" / "breast_cancer.csv"
    data, frame = points(path.read_bytes()), pd.read_csv(path)
    assert np.array_equal(data.points, frame.iloc[:, 1:-1])
    assert (data.labels, data.groups) == (list(frame["sample"]), list(frame["class"]))


@pytest.mark.parametrize(
    ("body", "options", "labels", "groups"),
    [
        ("1.5 2\n3 4.5\n5.5 6\n", {}, None, None),
        ("x,y,\n1.5,2,\n3,4.5,\n5.5,6,\n", {}, None, None),
        (",x,y\n,1.5,2\n,3,4.5\n,5.5,6\n", {}, None, None),
        ("Boise ID,1.5,2\nb,3,4.5\nc,5.5,6\n", {}, ["Boise ID", "b", "c"], None),
        ("x,y,name\n1.5,2,a\n3,4.5,b\n5.5,6,c\n", {}, ABC, None),
        ("x,y,kind\n1.5,2,u\n3,4.5,u\n5.5,6,v\n", {}, None, ["u", "u", "v"]),
        ('"x" "y"\n"7" 1.5 2\n"8" 3 4.5\n"9" 5.5 6\n', {}, ["7", "8", "9"], None),
        ("x,patient_id,y\n1.5,31,2\n3,17,4.5\n5.5,90,6\n", {}, ["31", "17", "90"], None),
        ("007,1.5,2\n012,3,4.5\n100,5.5,6\n", {}, ["007", "012", "100"], None),
        (",name,x,y\n0,a,1.5,2\n1,b,3,4.5\n2,c,5.5,6\n", {}, ABC, None),
        ("id,10,20\na,1.5,2\nb,3,4.5\nc,5.5,6\n", {}, ABC, None),
        (
            "n,x,y,k\n9,1.5,2,1\n8,3,4.5,1\n7,5.5,6,2\n",
            {"label_column": "n", "group_column": "4"},
            list("987"),
            list("112"),
        ),
        (
            'N,x,note,y\na,1.5,"p, q",2\nb,3,,4.5\nc,5.5,r,6\n',
            {"label_column": "n", "ignore_columns": ["note"]},
            ABC,
            None,
        ),
        ("x,y,k\n1.5,2,a\n3,4.5,b\n5.5,6,c\n", {"group_column": "k"}, None, ABC),
    ],
)
def test_layouts(body, options, labels, groups):
    data = points(body, **options)
    assert (data.points.tolist(), data.labels, data.groups) == (POINTS, labels, groups)


@pytest.mark.parametrize("width", [3, 12])
@pytest.mark.parametrize("rows", [4, 3000])
def test_what_pandas_writes_reads_back(rows, width):
    rng = random.Random(rows)
    values = np.random.default_rng(rows).normal(size=(rows, width))
    names = [rng.choice(["s", "a b", "a,b;c", 'a"b']) + str(row) for row in range(rows)]
    for index, columns, (sep, decimal) in itertools.product(
        [None, names], [None, [f"v{column}" for column in range(width)]], [",.", ";,", "\t."]
    ):
        frame = pd.DataFrame(values, index, columns).assign(kind="u")
        data = points(frame.to_csv(sep=sep, decimal=decimal))
        assert np.array_equal(data.points, values)
        assert (data.labels, data.groups) == (index or list(map(str, range(rows))), ["u"] * rows)


@pytest.mark.parametrize(
    ("body", "option", "shapes"),
    [
        ("no,v\n1,5\n2,3\n3,8\n4,1\n5,9\n", "row_labels", [(5, 1), (5, 2)]),
        ("0,1,2\n4,4,1\n3,0,2\n", "header", [(2, 3), (3, 3)]),
        ("1,2,3,4,5,6,7,8\n4,1,1,0,7,2,3,1\n", "header", [(1, 8), (2, 8)]),
        ("country,2019,2020\na,5,6\nb,7,8\n", "header", [(2, 2), (3, 2)]),
    ],
)
def test_a_real_ambiguity_names_the_option_that_settles_it(body, option, shapes):
    with pytest.raises(InputError, match=f"{option}=true"):
        points(body)
    assert [points(body, **{option: value}).points.shape for value in (True, False)] == shapes


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("a,1,2\nb,x,3\nc,4,5\n", {}, "line 2, column 2"),
        ("a,x,2\nb,1,3\nc,4,5\n", {}, "line 1, column 2"),
        ("a,1,2\nb,3\nc,4,5\n", {}, "lacking at line 2, column 3"),
        ("a,1,2\nb,3,4,5\nc,4,5\n", {}, "too many at line 2, column 4"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", {}, "[Ll]ine 1"),
        ("n,x,y\na,1,5%\nb,2,7%\n", {}, "Column 3 .* holds text"),
        ("x,y\n1,TRUE\n2,FALSE\n", {}, "Column 2 .* holds text"),
        ("a,u,p,1\nb,u,q,2\n", {}, "ignore_columns"),
        ("n,x\na,1\n", {"label_column": "name"}, r"1 \('n'\), 2 \('x'\)"),
        ("1,2,\n" * 100 + "1,2,3\n", {}, "line 101, column 3"),
        ("1,2,3,4,5,6\n" * 100 + "1,2,3,4,5\n1,2,3,4,5,6,7\n", {}, "lacking at line 101"),
    ],
)
def test_faults_are_named(body, options, message):
    with pytest.raises(InputError, match=message):
        points(body, **options)


def table_with_first(name, numbers):
    return "\n".join([f"{name},x,y", *(f"{number},{at}.5,{at * at}" for at, number in enumerate(numbers))])


@pytest.mark.parametrize(
    "name", ["Sample No", "No.", "Nr", "Sample Number", "Plot", "Site", "Station", "Code"]
)
def test_numbers_of_samples_are_labels(name):
    data = points(table_with_first(name, [101, 102, 105, 210, 310]))
    assert data.labels == ["101", "102", "105", "210", "310"]
    assert data.points.shape == (5, 2)


def test_a_first_column_that_counts_from_anywhere_is_asked_about():
    with pytest.raises(InputError, match="row_labels"):
        points(table_with_first("quadrat", range(101, 107)))
    assert points(table_with_first("depth", [3, 8, 9, 14, 30])).points.shape == (5, 3)


@pytest.mark.parametrize(("total", "labels"), [("10,12.5", ABC), ("1,2", ["Total", *ABC])])
def test_a_total_above_the_rows_is_passed_over_if_it_adds_up(total, labels):
    assert points(f"name,x,y\nTotal,{total}\na,1.5,2\nb,3,4.5\nc,5.5,6\n").labels == labels
