"""Workbooks, Parquet and Arrow: the layouts of text, and the limits."""

import datetime
import io
import random
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap import InputError
from proximap.errors import LimitError
from proximap_service.formats.errors import UnreadableError
from tests.service.formats.saving import arrow, frame_as, workbook
from tests.service.formats.writing import LIMITS, NAMES, read, square_of

KINDS = ["xlsx", "parquet", "file", "stream"]
SMALL = replace(LIMITS, bytes=1 << 20)
ROWS = [["", "a", "b", "c"], ["a", 0, 1.234, 587], ["b", 1.234, 0, 586.5], ["c", 587, 586.5, 0]]
SQUARE = [row[1:] for row in ROWS[1:]]


def points(size):
    return np.random.default_rng(size).normal(size=(size, 3)).round(9)


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("size", [6, 70])  # Within the rows that show the layout, and beyond them.
@pytest.mark.parametrize("kind", KINDS)
class TestLayouts:
    @pytest.mark.parametrize("names", ["tricky", "from one", "codes"])
    @pytest.mark.parametrize("form", ["square", "lower", "upper", "shuffled"])
    def test_matrix(self, kind, size, names, form):
        square, labels = squareform(pdist(points(size))).round(9), NAMES[names](size)
        frame = pd.DataFrame(square, labels, labels)
        lower = np.tri(size, dtype=bool)
        forms = {"lower": frame.where(lower), "upper": frame.where(lower.T), "shuffled": frame[labels[::-1]]}
        data = read(frame_as(kind, forms.get(form, frame))).data
        assert data.labels == labels
        np.testing.assert_array_equal(square_of(data), square)
        assert (data.reading.format, data.reading.encoding) == (kind if kind in KINDS[:2] else "arrow", None)

    def test_pair_list(self, kind, size):
        labels, (first, second) = np.array(NAMES["tricky"](size)), np.triu_indices(size, 1)
        flat = pdist(points(size)).round(9)
        frame = pd.DataFrame({"a": labels[first], "b": labels[second], "distance": flat})
        data = read(frame_as(kind, frame)).data
        assert data.labels == list(labels)
        np.testing.assert_array_equal(square_of(data), squareform(flat))

    def test_features(self, kind, size):
        frame = pd.DataFrame(points(size), NAMES["tricky"](size), ["x", "y", "z"])
        frame.insert(1, "site", ["dry", "wet"] * (size // 2))
        data = read(frame_as(kind, frame), input="points").data
        assert (data.labels, data.groups, data.features) == (list(frame.index), list(frame.site), list("xyz"))
        np.testing.assert_array_equal(data.points, points(size))

    def test_samples_in_columns(self, kind, size):
        frame = pd.DataFrame(points(size), range(100, 100 + 2 * size, 2), ["001", "1e5", "s"])
        frame = frame.rename_axis("#OTU ID").assign(taxonomy="k__Bacteria; p__")
        data = read(frame_as(kind, frame), input="points").data
        assert (data.labels, data.features) == (["001", "1e5", "s"], list(map(str, frame.index)))
        np.testing.assert_array_equal(data.points, points(size).T)


def test_types_tell_text_from_numbers():
    table = {
        "key": [2**60 + 1, 2**60 + 2, 2**60 + 4],
        "class": ["1", "2", "1"],
        "seen": [True, False, None],
        "vector": pa.array([[0.1, 2], [3, 4], [5, 6]], pa.list_(pa.float32())),
    }
    data = read(parquet(pa.table(table)), input="points").data
    assert (data.labels, data.groups) == (list(map(str, table["key"])), table["class"])
    assert data.features == ["seen", "vector[0]", "vector[1]"]
    np.testing.assert_array_equal(data.points, [[1, np.float32(0.1), 2], [0, 3, 4], [np.nan, 5, 6]])


@pytest.mark.parametrize("label", ["# 1", "a\tb", "a\nb", '"', "#"])
def test_a_stored_label_is_never_a_comment_or_a_delimiter(label):
    labels = [label, "b", "c"]
    assert read(frame_as("parquet", pd.DataFrame(SQUARE, labels, labels))).data.labels == labels


def test_batches_may_share_a_dictionary_or_have_their_own():
    kinds = pa.array([f"k{index % 7}" if index % 9 else None for index in range(200)]).dictionary_encode()
    table = pa.table({"kind": kinds[5:], "x": pa.array([None, *range(1, 200)], pa.float32())[5:]})
    for body in (arrow(table), parquet(table, row_group_size=3)):
        data = read(body, input="points", row_labels=False).data
        assert data.groups == [kind or "" for kind in table["kind"].to_pylist()]
        assert data.points[:, 0].tolist() == list(range(5, 200))


def test_ragged_lists_are_refused_unless_ignored():
    body = parquet(pa.table({"x": [1.5, 2.5], "tags": [[1], [1, 2]]}))
    with pytest.raises(InputError, match="'tags' holds neither"):
        read(body, input="points")
    assert read(body, input="points", ignore_columns=("tags",)).data.points.tolist() == [[1.5], [2.5]]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_points_of_single_precision_stay_so_unless_a_column_would_lose_digits(kind):
    frame = pd.DataFrame(points(70).astype(np.float32), columns=list("xyz"))
    for table in (frame, frame.assign(z=points(70)[:, 2])):
        found = read(frame_as(kind, table), input="points").data.points
        np.testing.assert_array_equal(found, table.to_numpy(), strict=True)


def test_a_parquet_footer_that_contradicts_itself_is_refused():
    """pyarrow aborts the process when it is asked to describe a chunk of such a file."""
    table = pa.table({"id": list("abcd"), "x": [1.0, 2, 4, 8], "y": [[1.0, 2], [3, 4], [5, 7], [0, 1]]})
    content, refused = parquet(table, store_schema=False, row_group_size=2), 0
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    for place in range(footer, len(content) - 8):
        try:
            read(content[:place] + b"\0" + content[place + 1 :], input="points")
        except InputError:
            refused += 1
    assert refused > 100


def test_several_sheets_need_one_to_be_named():
    body = workbook(notes=[["Hello"]], Distances=ROWS, empty=[])
    with pytest.raises(InputError, match=r"several sheets.*'notes', 'Distances'\.") as error:
        read(body)
    assert error.value.field == "sheet"
    with pytest.raises(InputError, match="no sheet 'other'"):
        read(body, sheet="other")
    for sheet in ("distances", "2"):
        assert read(body, sheet=sheet).data.distances.tolist() == SQUARE


def test_empty_and_hidden_sheets_do_not_count():
    body = workbook(empty=[], table=ROWS, lists=[["a"]], edit=lambda _, sheet: sheet.hide())
    assert read(body).data.distances.tolist() == SQUARE


@pytest.mark.parametrize("body", [b"0,1\n1,0", parquet(pa.table({"x": [1.0]}))], ids=["text", "parquet"])
def test_only_a_workbook_takes_sheet(body):
    with pytest.raises(InputError, match="`sheet` does not apply"):
        read(body, sheet="1")


def test_a_table_may_stand_anywhere_and_errors_name_its_cells():
    data = read(workbook([["Distances"], [], *ROWS, [], ["Source: a survey of three places"]], at="C3")).data
    assert (data.labels, data.distances.tolist(), data.reading.skipped_lines) == (
        list("abc"),
        SQUARE,
        [3, 10],
    )
    body = workbook(ROWS, at="C3", edit=lambda _, sheet: sheet.write_formula("F5", "=1/0", None, "#DIV/0!"))
    with pytest.raises(InputError, match="line 5, column 6, but found '#DIV/0!'"):
        read(body)


def test_cells_are_read_as_the_sheet_shows_them():
    rows = [["day", "site", "x"], *([datetime.date(2024, 1, day), "wet", day / 2] for day in (1, 2, 3))]
    for row in rows[1:3]:
        row[1] = None
    body = workbook(rows, edit=lambda _, sheet: sheet.merge_range("B2:B3", "dry"))
    data = read(body, input="points").data
    assert (data.labels, data.groups) == (["2024-01-01", "2024-01-02", "2024-01-03"], ["dry", "dry", "wet"])


def test_numbers_that_were_typed_as_text_follow_decimal():
    rows = [[str(cell).replace(".", ",") if cell == 586.5 else cell for cell in row] for row in ROWS]
    with pytest.raises(InputError, match="`decimal`"):
        read(workbook(rows))
    assert read(workbook(rows), decimal="comma").data.distances.tolist() == SQUARE


def test_a_formula_without_a_value_is_not_taken_for_missing():
    book = openpyxl.Workbook()
    for row in [*ROWS[:3], ["c", "=D2", 586.5, 0]]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="formula in cell B4 has no saved value"):
        read(file.getvalue())


def test_a_far_cell_counts_only_if_it_holds_something():
    with pytest.raises(LimitError, match="range of 90,000 rows and 703 columns"):
        read(workbook(ROWS, edit=lambda _, sheet: sheet.write("AAA90000", 1)))
    body = workbook(
        ROWS, edit=lambda book, sheet: sheet.write("AAA90000", None, book.add_format({"bold": 1}))
    )
    assert read(body).data.distances.tolist() == SQUARE


ZEROS = pa.table({"x": np.zeros(200_000)})
LONG = pa.table({"x": ["a" * 2_000_000]})
SHARED = pa.table({"x": pa.DictionaryArray.from_arrays([0] * 2000, ["a" * 900])})
BOMBS = {
    "sheet": lambda: workbook([["a" * 30_000 + str(row)] for row in range(40)]),
    "shared string": lambda: workbook([["a" * 30_000]] * 40),
    "parquet rows": lambda: parquet(ZEROS),
    "parquet page": lambda: parquet(LONG),
    "parquet list": lambda: parquet(pa.table({"x": [np.zeros(200_000)]})),
    "parquet dictionary": lambda: parquet(SHARED, store_schema=False),
    "arrow file": lambda: arrow(LONG, compression="zstd"),
    "arrow stream": lambda: arrow(LONG, pa.ipc.new_stream, compression="lz4"),
    "arrow dictionary": lambda: arrow(pa.table({"x": LONG["x"].dictionary_encode()}), compression="zstd"),
    "arrow nulls": lambda: arrow(pa.table({"x": pa.nulls(10**6)})),
}


@pytest.mark.parametrize("name", BOMBS)
def test_the_limit_is_on_the_unpacked_size(name):
    body, reserved = BOMBS[name](), []
    assert len(body) < SMALL.bytes / 5
    with pytest.raises(LimitError, match="Unpacked"):
        read(body, SMALL, reserved.append, input="points")
    assert sum(reserved) < SMALL.bytes / 2


@pytest.mark.parametrize("kind", KINDS)
def test_damage_ends_in_data_or_a_refusal(kind):
    body, chance = frame_as(kind, pd.DataFrame(SQUARE, list("abc"), list("abc"))), random.Random(0)
    with pytest.raises(UnreadableError, match="damaged"):
        read(body[:-30])
    for _ in range(150):
        damaged = bytearray(body)
        damaged[chance.randrange(len(body))] = chance.randrange(256)
        try:
            assert read(bytes(damaged)).data.reading.objects
        except InputError:
            continue
