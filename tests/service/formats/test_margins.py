import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap import InputError, Options, prepare
from proximap_service.formats.sources import lines
from tests.service.formats.writing import (
    GROVE,
    NAMES,
    SPANS,
    TREES,
    Style,
    cells_of,
    random_square,
    read,
    square_of,
)

NOTES = [
    "This is a dissimilarity matrix",
    "Source: field survey, 2024",
    "* p < 0.05",
    "a. Rounded to the nearest metre",
    "N = 6",
    "\nConfidential",
    "\nPage 1",
    "Note: all values are in km\nMeasured by two teams, in May and in June",
]
POINTS = pd.DataFrame(np.random.default_rng(0).integers(1, 99, (6, 3)) / 4, TREES, list("xyz"))


def joined(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(5))
def test_notes_below_any_matrix_change_nothing_and_are_listed(seed):
    rng = random.Random(seed)
    for _ in range(100):
        style = replace(
            Style.random(rng), encoding="utf-8", line_end="\n", names=rng.choice(["words", "tricky"])
        )
        square, note = random_square(rng, rng.choice([4, 7, 58, 65])), rng.choice(NOTES)
        clean = style.write(square).decode()
        data, body = read(clean).data, clean + note
        noted = read(body).data
        assert np.array_equal(square_of(noted), square), body
        assert noted.labels == data.labels, body
        below = [number for number, line in enumerate(note.split("\n"), clean.count("\n") + 1) if line]
        assert noted.reading.skipped_lines == data.reading.skipped_lines + below, body


@pytest.mark.parametrize("note", NOTES)
@pytest.mark.parametrize("rows", [3, 3000])
def test_notes_below_long_tables(note, rows, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 64)
    features = read(joined([f"s{row}", row, 1.5] for row in range(rows)) + note, input="points").data
    pairs = read(joined([f"s{row % 50}", f"t{row // 50}", 1.5] for row in range(rows)) + note).data
    assert (len(features.points), len(pairs.pairs.distance)) == (rows, rows)
    assert features.reading.skipped_lines[-1] == rows + 1 + note.count("\n")


@pytest.mark.parametrize("last", ["Fir", "Fir,1", "Fir,x,y", "Rio de Janeiro,1", "Fir,1,about 2"])
def test_a_damaged_last_row_is_no_note(last):
    with pytest.raises(InputError, match="line 4"):
        read(f"name,x,y\nAlder,1,2\nBirch,3,4\n{last}\n", input="points")


@pytest.mark.parametrize("name", ["Total", "Sum", "Mean", "Yhteensä", ""])
@pytest.mark.parametrize("sides", ["row", "column", "both", "both, blank corner"])
@pytest.mark.parametrize("size", [6, 70])
def test_totals_of_a_matrix(name, sides, size):
    square, labels = random_square(random.Random(size), size), NAMES["words"](size)
    frame = pd.DataFrame(square, labels, labels)
    if sides != "row":
        frame[name] = frame.mean(axis=1).round(3) if name == "Mean" else frame.sum(axis=1)
    if sides != "column":
        frame.loc[name] = frame.mean().round(3) if name == "Mean" else frame.sum()
    if "blank" in sides:
        frame.loc[name, name] = np.nan
    data = read(frame.to_csv()).data
    assert (data.distances.tolist(), data.labels) == (square.tolist(), labels)
    assert data.reading.skipped_lines == [size + 2] * (sides != "column")
    assert data.reading.ignored_columns == [name or str(size + 2)] * (sides != "row")


@pytest.mark.parametrize("name", ["Total", "Max", "Mean", "Notes", "Rio de Janeiro"])
@pytest.mark.parametrize("form", SPANS)
@pytest.mark.parametrize("header", [True, False])
def test_an_object_may_have_any_name(name, form, header):
    labels = [*TREES[:5], name]
    rows = [["", *labels]] * header + [
        [label, *row] for label, row in zip(labels, cells_of(GROVE, form), strict=True)
    ]
    data = read(joined(rows)).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), labels)


def test_summaries_of_features():
    frame = POINTS.assign(Total=POINTS.sum(axis=1))
    summaries = frame.agg(["sum", "mean", "std", "min", "max"]).round(2)
    data = read(pd.concat([frame, summaries]).to_csv(), input="points").data
    assert (data.points.tolist(), data.labels) == (POINTS.to_numpy().tolist(), TREES)
    assert (data.reading.ignored_columns, data.reading.skipped_lines) == (["Total"], [8, 9, 10, 11, 12])
    assert read(frame.to_csv(), input="points", row_labels=False).data.points.shape == (6, 4)


@pytest.mark.parametrize(
    "body",
    [
        "n,x,y\nBP,5,1\nShell,7,2\nTotal,6,9\n",
        "n,x,y\nAnna,5,1\nBen,7,2\nMax,7,2\n",
        "n,x,y\na,0,0\nb,1,0\nc,0,1\nd,1,1\n",
    ],
)
def test_features_that_only_look_like_summaries_stay(body):
    assert len(read(body, input="points").data.points) == body.count("\n") - 1


@pytest.mark.parametrize("form", SPANS)
@pytest.mark.parametrize("delimiter", ",\t ")
@pytest.mark.parametrize("header", [[], TREES])
def test_labels_at_the_right(form, delimiter, header):
    rows = [header] + [[*row, label] for label, row in zip(TREES, cells_of(GROVE, form), strict=True)]
    data = read(joined(rows, delimiter)).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), TREES)


def test_labels_at_the_right_may_have_a_heading_and_cells_keep_their_place():
    file = read(joined([[*TREES, "tree"], *([*row, label] for label, row in zip(TREES, GROVE, strict=True))]))
    assert (file.data.labels, file.data.reading.label_column) == (TREES, "tree")
    assert file.place_of(1, 0) == "line 3, column 1"


@pytest.mark.parametrize("shown", [np.tri(6), np.tri(6).T, np.ones((6, 6))])
def test_names_on_the_diagonal(shown):
    rows = [[TREES[i] if i == j else GROVE[i, j] if shown[i, j] else "" for j in range(6)] for i in range(6)]
    data = read(joined(rows)).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), TREES)


@pytest.mark.parametrize(
    "remarks", [["checked"] * 6, ["", "wet, windy", "", "", "moved in 2019", ""], [""] * 6, TREES]
)
@pytest.mark.parametrize("shown", [np.tri(6), np.tri(6, k=-1), np.ones((6, 6))])
@pytest.mark.parametrize("at", [0, 6])
def test_a_matrix_with_remarks(remarks, shown, at):
    frame = pd.DataFrame(np.where(shown, GROVE, np.nan), TREES, TREES)
    frame.insert(at, "Remarks", remarks)
    data = read(frame.to_csv()).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), TREES)
    assert data.reading.ignored_columns == ["Remarks"]


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("a b c notes\na 0 5 6 dry site\nb 5 0 7\nc 6 7 0 wet\n", {}),
        ("a,b,c,notes\na,0,5,6,dry site\nb,5,0,7\nc,6,7,0\n", {}),
        ("from,to,km,notes\na,b,5,\na,c,6,by ferry\nb,c,7,\n", {}),
        ("from,to,km,notes\na,b,5\na,c,6,by ferry\nb,c,7\n", {}),
        ("n,x,notes,y\na,1,dry,2\nb,3,,4\nc,5,wet,6\n", {"input": "points"}),
    ],
)
def test_remarks_are_listed(body, options):
    data = read(body, **options).data
    assert (data.labels, data.groups, data.reading.ignored_columns) == (["a", "b", "c"], None, ["notes"])


@pytest.mark.parametrize("form", SPANS)
@pytest.mark.parametrize("delimiter", ",\t ")
@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("size", ["6", "6 6"])
def test_a_size_line_is_never_data(form, delimiter, labelled, size):
    rows = [[label] * labelled + row for label, row in zip(TREES, cells_of(GROVE, form), strict=True)]
    data = read(size.replace(" ", delimiter) + "\n" + joined(rows, delimiter)).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), TREES if labelled else None)


@pytest.mark.parametrize("size", ["6", "15", "6 15", "6 6 15"])
def test_a_size_line_above_pairs(size):
    rows = [[i + 1, j + 1, GROVE[i, j]] for i in range(6) for j in range(i + 1, 6)]
    assert square_of(read(f"{size}\n{joined(rows, ' ')}").data).tolist() == GROVE.tolist()


def test_a_size_line_above_other_tables():
    assert read("3\n5\n6\n7\n").data.condensed.tolist() == [5, 6, 7]
    assert read("3 4\n1 2 3 4\n5 6 7 9\n2 2 1 0\n", input="points").data.points.shape == (3, 4)
    with pytest.raises(InputError, match="skip_lines=1 or skip_lines=0"):
        read("3 2\n1 2\n5 6\n2 2\n", input="points")


def test_a_damaged_triangle_under_a_count_does_not_gain_labels():
    with pytest.raises(InputError, match="line 4, column 3"):
        read("4\n0\n13 0\n42 29 0.1\n63 55 43 0\n")


@pytest.mark.parametrize("row", ["# 1,0,-3", "## a,1e-3,NA", '# 1,"0",-3.5'])
def test_a_row_may_look_like_a_comment(row):
    data = read(
        f"# seeds 1,2,3,4\n# Smith, 2020\nname,a,b\nAlder,1,0\n{row}\n# checked,2 times\nFir,4,4\n",
        input="points",
    ).data
    assert (data.labels, data.reading.skipped_lines) == (["Alder", row.partition(",")[0], "Fir"], [1, 2, 6])


@pytest.mark.parametrize("width", [30, 200])
def test_names_with_spaces_as_pandas_prints_them(width):
    labels = [f"Site {index}" for index in (1, 2, 10, 11, 120, 7)]
    printed = pd.DataFrame(GROVE, labels, labels).to_string(line_width=width).replace("\\", "")
    data = read(printed).data
    assert (data.distances.tolist(), data.labels) == (GROVE.tolist(), labels)
    data = read(POINTS.set_axis(labels).to_string(), input="points").data
    assert (data.points.tolist(), data.labels) == (POINTS.to_numpy().tolist(), labels)


@pytest.mark.parametrize(
    "body",
    [
        "pop1,ind1,pop2,ind2,dist\nx,a,x,b,5\nx,a,x,c,6\nx,b,x,c,7\n",
        "id,i,j,dist\n1,a,b,5\n2,a,c,6\n3,b,c,7\n",
    ],
)
def test_other_columns_of_ids_are_not_objects(body):
    assert read(body).data.labels == ["a", "b", "c"]


@pytest.mark.parametrize("form", SPANS)
@pytest.mark.parametrize("header", [True, False])
def test_numbered_names_between_spaces(form, header):
    labels = [f"Site {index}" for index in (3, 1, 2, 10, 11, 7)]
    rows = [[label, *row] for label, row in zip(labels, cells_of(GROVE, form), strict=True)]
    data = read(joined([labels] * header + rows, " ")).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), labels)


def test_numbers_in_and_beside_the_labels_of_features_are_no_features():
    assert read("Site 1 5 6\nSite 2 7 8\nSite 3 1 1\n", input="points").data.points.shape == (3, 2)
    assert read("name,No.,x\na,1,5\nb,2,7\nc,3,1\n", input="points").data.reading.ignored_columns == ["No."]


def test_names_beside_the_rows_numbers_are_the_labels():
    rows = [[index + 1, name, *GROVE[index]] for index, name in enumerate(TREES)]
    data = read(joined([["", "", *range(1, 7)], *rows])).data
    assert (data.distances.tolist(), data.labels) == (GROVE.tolist(), TREES)


@pytest.mark.parametrize("total", ["Total,,18", ",Total,18", "Sum,18", "Total,Total,18"])
def test_a_total_below_pairs(total):
    assert read(f"a,b,5\na,c,6\nb,c,7\n{total}\n").data.reading.skipped_lines == [4]


@pytest.mark.parametrize("form", ["lower with diagonal", "square"])
def test_a_count_shows_that_a_file_was_cut_short(form):
    with pytest.raises(InputError, match="announces 6 objects, but ends after 5"):
        read("6\n" + joined(cells_of(GROVE, form)[:5], " "))


@pytest.mark.parametrize("labels", [range(6), [101, 7, 55, 102, 9, 12]])
def test_totals_and_remarks_beside_numbered_objects(labels):
    frame = pd.DataFrame(GROVE, labels, labels)
    frame["Total"] = frame.sum(axis=1)
    frame.loc["Total"] = frame.sum()
    for table in (frame, frame.assign(notes="wet")):
        data = read(table.to_csv()).data
        assert (data.distances.tolist(), data.labels) == (GROVE.tolist(), list(map(str, labels)))


def test_a_table_may_start_in_the_second_column():
    rows = [["", "", *TREES], *(["", name, *row] for name, row in zip(TREES, GROVE, strict=True))]
    data = read(joined([*rows, ["", "This is a dissimilarity matrix", *[""] * 6]])).data
    assert (data.distances.tolist(), data.labels) == (GROVE.tolist(), TREES)


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_matrix_is_never_offered_as_features(seed):
    rng = random.Random(seed)
    for _ in range(100):
        form, labelled = rng.choice(["square", "lower with diagonal"]), rng.random() < 0.5
        rows = [[label] * labelled + row for label, row in zip(TREES, cells_of(GROVE, form), strict=True)]
        at = rng.randrange(1, 5)
        rows[at : at + 1] = rng.choice([[], [rows[at]] * 2, [rows[at][:-1]], [[*rows[at], "8"]]])
        body = joined([[""] * labelled + TREES] * rng.randrange(2) + rows)
        with pytest.raises(InputError) as raised:
            prepare(read(body).data, Options())
        assert "input=points" not in str(raised.value), body


def test_a_dist_that_r_prints_with_a_blank_diagonal():
    data = read("   a  b  c\na    15 16\nb 15    17\nc 16 17   \n").data
    assert (square_of(data).tolist(), data.labels) == (
        [[0, 15, 16], [15, 0, 17], [16, 17, 0]],
        ["a", "b", "c"],
    )


def test_the_farthest_object_may_be_called_max():
    square, labels = squareform(pdist(np.array([*range(69), 500])[:, None])), [*NAMES["words"](69), "Max"]
    assert read(pd.DataFrame(square, labels, labels).to_csv()).data.labels == labels


def test_a_sum_without_a_name_needs_more_than_a_few_rows():
    assert len(read("a,1,1\nb,2,2\nc,3,3\nd,6,6\n", input="points").data.points) == 4
    body = joined([*POINTS.to_numpy(), POINTS.sum()])
    assert read(body, input="points").data.points.tolist() == POINTS.to_numpy().tolist()
