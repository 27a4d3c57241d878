"""Tables of `variables` and `fixed`, as QIIME 2, R, pandas and spreadsheets write them."""

import io
import random

import numpy as np
import pandas as pd
import pytest

from proximap import InputError
from proximap_service.formats.budget import Budget
from proximap_service.formats.metadata.reader import read_metadata
from proximap_service.formats.metadata.values import METADATA_FIELDS
from proximap_service.formats.opening import open_table
from proximap_service.formats.options import FileOptions
from tests.service.formats.saving import frame_as, workbook
from tests.service.formats.writing import LIMITS

PLAIN = {"pH": [6.5, 7.25, None], "site": ["dry", "wet", None]}


def matched(body, labels, field):
    file = io.BytesIO(body.encode() if isinstance(body, str) else body)
    table = read_metadata(open_table(file, FileOptions(), budget := Budget(LIMITS), None))
    return METADATA_FIELDS[field](table, labels, budget)


def variables(body, labels=("a", "b", "c")):
    return {
        each.name: each.categories or [None if np.isnan(value) else value for value in each.numbers]
        for each in matched(body, list(labels), "variables")
    }


@pytest.mark.parametrize(
    "text",
    [
        "id,pH,site\nb,7.25,wet\na,6.5,dry\n",
        "#SampleID\tpH\tsite\n#q2:types\tnumeric\tcategorical\n"
        "# one, two\na\t6.5\tdry\n#b\t1\tx\nb\t7.25\twet\nc",
        "# made\tby\thand\n#older\tnote\there\nsample-id\tpH\tsite\n\na\t6.5\tdry\nb\t7.25\twet\nc\tNA\tNA\n",
        "#NAME,pH,site\na,6.5,dry\nb,7.25,wet\nc,not collected,Missing: not provided\n",
        "Soil survey;;\n;;\nPlot;pH;site\na;6,5;dry\nb;7,25;wet\nblank;none taken;\nMean;6,9;\n",
        '"pH" "site"\n"a" 6.5 "dry"\n"b" 7.25 "wet"\n"c" NA NA\n',
        '"","SampleID","pH","site"\n"1","a",6.5,"dry"\n"2","b",7.25,"wet"\n',
        "\ufeffsep=;\r\n;pH;site;\r\n a ; 6.5 ; dry ;\r\nb;7.25;wet;\r\n;;;\r\n",
        "pH,name,site\nnumeric,#q2:types,\n6.5,a,dry\n7.25,b,wet\n",
        ",,name,pH,site\n,,a,6.5,dry\n,,b,7.25,wet\n,,b,7.25,wet\n,,x,1,p\n,,x,2,q\n",
    ],
)
def test_ways_of_writing_one_table(text):
    assert variables(text) == PLAIN


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "stream"])
@pytest.mark.parametrize("seed", range(3))
def test_rows_are_matched_in_any_order(kind, seed):
    labels = ["001", "1", "1e5", "100000", "NA", "#7", "Köln", "a,b", *(f"s{index}" for index in range(80))]
    chance = random.Random(seed)
    frame = pd.DataFrame({"depth": np.arange(88) / 8, "site": chance.choices(["x;y", "z"], k=88)}, labels)
    objects = chance.sample(labels[:70], 70)
    found = variables(frame_as(kind, frame.sample(frac=1, random_state=seed)), [*objects, "absent"])
    assert found == {name: [*frame[name][objects], None] for name in frame}


def test_a_table_needs_no_number():
    assert variables("id,site\na,dry\nb,wet\n") == {"site": PLAIN["site"]}


def test_the_kind_of_each_column():
    text = (
        "id\tplot\tdose\tcode\tsign\tregion\n#q2:types\tcategorical\n#q2:missing\t\t\t\t\tblank\n"
        "a\t1\t1.234\t007\t-\tNA\nb\t2.0\t587\t010\tNone\tEU\n"
    )
    assert variables(text, "ab") == {
        "plot": ["1", "2.0"],
        "dose": [1.234, 587],
        "code": ["007", "010"],
        "sign": ["-", "None"],
        "region": ["NA", "EU"],
    }


def test_an_accent_is_one_letter_however_it_is_written():
    assert variables("id,site\nKo\u0308ln,e\u0301\nb,\u00e9\n", ["Köln", "b"]) == {"site": ["é", "é"]}


def test_numbers_in_a_later_column_are_not_taken_for_labels():
    with pytest.raises(InputError, match="No label in the first column"):
        variables("plot,rank\nP1,2\nP2,1\n", "12")


def test_stored_types_decide():
    frame = pd.DataFrame({"plot": ["1", "2"], "grade": pd.Categorical([3, 4]), "n": [5, 6]}, ["a", "b"])
    found = variables(frame_as("parquet", frame.assign(wet=[True, False])), "ab")
    assert found == {"plot": ["1", "2"], "grade": ["3", "4"], "n": [5, 6], "wet": ["true", "false"]}


def test_a_workbook_holds_ids_as_numbers():
    body = workbook([["id", "x"], [101, 1], [7, 2], [1.5, 3], [8, 4]], at="B2")
    assert variables(body, ["1.5", "007", "101", "08", "008"]) == {"x": [3, 2, 1, None, None]}
    assert variables("id,x\n101,1\n7,2\n", ["007", "101"]) == {"x": [None, 1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\nA,1\nB,2\n", "such as 'A', is an object's, such as 'a'"),
        ("id,x\na,1\nb,2\na,3\n", "Lines 2 and 4 both have the label 'a'"),
        ("a,1\nb,2\n", "Put a header above it"),
        ("id,x\n#q2:types,numeric\na,1\nb,low\n", r"line 4, column 2 \('x'\), but found 'low'"),
        ("id,x\n#q2:types,ordinal\na,1\n", "'ordinal', not numeric or categorical"),
        ("id,x\na,0.5\nb,0.7\nc,<0.1\nd,1.2\n", "'<0.1'.*`#q2:types`"),
        ("id\tx\na\t1,234\nb\t2,345\n", "'1,234'.*thousands separator"),
        ("id,x\na,1\nb,2,5\nc,3\n", "Line 3 has more cells"),
        (f"id,x\na,{'w' * 1001}\n", "line 2, column 2 .* is longer than the limit"),
        ("plot,x\na,1,5\nb,2,5\n", "Line 2 has more cells"),
        ("id,x\n", "no rows"),
        ("a\nb\n", "no table"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        variables(text, "abcd")


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y\n3,3,4.5\n1,0,0\n2,,\n",
        "3 3 4.5\n1 0 0\n",
        ",0,1\n1,0,0\n3,3,4.5",
        "n;x;y;room\n1;0;0;hall\n3;3;4,5;",
    ],
)
def test_positions(text):
    np.testing.assert_array_equal(matched(text, list("123"), "fixed"), [[0, 0], [np.nan] * 2, [3, 4.5]])


def test_a_slip_in_a_position_is_refused():
    with pytest.raises(InputError, match="line 3, column 3"):
        matched("id,x,y\na,0,0\nb,3,4o\n", list("abc"), "fixed")
