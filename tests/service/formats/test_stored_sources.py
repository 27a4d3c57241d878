"""What workbooks, Parquet and Arrow give before any layout is looked for, and what they refuse."""

import datetime
import io
import re
import uuid
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import python_calamine

from proximap import InputError
from proximap.errors import LimitError
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources import sheet_survey
from proximap_service.formats.sources.arrow import open_arrow, open_parquet
from proximap_service.formats.sources.arrow_texts import text_column, unwrapped
from proximap_service.formats.sources.workbook import open_sheets, open_workbook
from tests.service.formats.saving import arrow, frame_as, workbook
from tests.service.formats.writing import LIMITS, read

ROWS = [["id", "x", "y"], ["a", 1.5, 2], ["b", 3.5, 4], ["c", 0.5, 7]]
FEW = replace(LIMITS, objects=10, points=100)
XML_FORMS = {
    "plain": lambda xml: xml,
    "indented": lambda xml: xml.replace("><", ">\n <"),
    "single quotes": lambda xml: xml.replace('"', "'"),
    "name last": lambda xml: xml.replace("<c r=", '<c s="0" r='),
    "lower case": lambda xml: re.sub(r'(?<=<c r=")\w+', lambda found: found[0].lower(), xml),
    "prefix x": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "other prefix": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1s:", xml).replace("xmlns=", "xmlns:s="),
}


def rewritten(body, edit):
    with zipfile.ZipFile(io.BytesIO(body)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name).decode()) if "worksheets/" in name else old.read(name))
    return file.getvalue()


def sheet_of(body):
    return open_workbook(io.BytesIO(body), FileOptions(), Budget(LIMITS))


def stored(body, budget=None, **options):
    opener = open_parquet if body.startswith(b"PAR1") else open_arrow
    return opener(io.BytesIO(body), FileOptions(**options), budget or Budget(LIMITS))


def cells(table, column):
    text = table.texts[column]
    return [text.words[code] for code in text.codes]


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("form", XML_FORMS.values(), ids=XML_FORMS)
class TestAnyFormOfXml:
    def test_a_far_cell_is_refused_before_it_is_loaded(self, form, monkeypatch):
        monkeypatch.delattr(python_calamine.CalamineWorkbook, "from_filelike")
        with pytest.raises(LimitError, match="range of 90,000 rows and 703 columns"):
            sheet_of(rewritten(workbook(ROWS, edit=lambda _, sheet: sheet.write("AAA90000", 1)), form))

    def test_hidden_columns(self, form):
        def hide(_, sheet):
            sheet.set_column("A:A", 20)
            sheet.set_column("C:XFD", None, None, {"hidden": True})

        sheet = sheet_of(rewritten(workbook(ROWS, edit=hide), form))
        assert (sheet.hidden_columns, list(sheet.rows)) == ({2}, ROWS)

    def test_formulas_saved_as_zero(self, form):
        def with_results(*results):
            def edit(_, sheet):
                for row, result in enumerate(results, 2):
                    sheet.write_formula(f"D{row}", f"=C{row}-2", None, result)

            return rewritten(workbook(ROWS, edit=edit), form)

        with pytest.raises(InputError, match=r"(?i)cell D2 was never calculated"):
            sheet_of(with_results(0, 0, 0))
        assert [row[3] for row in sheet_of(with_results(0, 2, 5)).rows] == ["", 0, 2, 5]


def test_cells_without_names_count_from_their_row():
    far = '<row r="900000">' + "<c/>" * 99 + "<c><v>1</v></c></row></sheetData>"
    with pytest.raises(LimitError, match="900,000 rows and 100 columns"):
        sheet_of(rewritten(workbook(ROWS), lambda xml: xml.replace("</sheetData>", far)))


def test_a_sheet_in_an_unknown_encoding_is_damaged():
    with pytest.raises(UnreadableError, match="damaged sheet"):
        sheet_of(rewritten(workbook(ROWS), lambda xml: xml.replace("UTF-8", "UTF-9")))


def test_a_plain_sheet_is_surveyed_across_blocks(monkeypatch):
    monkeypatch.setattr(sheet_survey, "BLOCK_BYTES", 1000)
    with zipfile.ZipFile(io.BytesIO(workbook(ROWS * 50))) as archive:
        xml = io.BytesIO(archive.read("xl/worksheets/sheet1.xml"))
    survey = sheet_survey._by_patterns(xml, Budget(LIMITS))
    assert (survey.height, survey.width) == (200, 3)


def test_zeros_that_a_spreadsheet_calculated_are_read():
    def edit(book, sheet):
        book.calc_on_load = False
        sheet.write_formula("D2", "=C2-2")

    assert list(sheet_of(workbook(ROWS, edit=edit)).rows)[1][3] == 0


def test_a_workbook_is_opened_once_for_all_its_sheets(monkeypatch):
    opened, original = [], python_calamine.CalamineWorkbook.from_filelike
    monkeypatch.setattr(
        python_calamine.CalamineWorkbook, "from_filelike", lambda file: opened.append(1) or original(file)
    )
    sheets = list(open_sheets(io.BytesIO(workbook(a=ROWS, b=ROWS[:2])), FileOptions(), Budget(LIMITS)))
    assert ([list(sheet.rows) for sheet in sheets], opened) == ([ROWS, ROWS[:2]], [1])


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
class TestArrow:
    def test_too_many_rows_are_refused_before_memory_is_taken(self, kind):
        body, reserved = frame_as(kind, pd.DataFrame({"x": np.zeros(1000)})), []
        for given in ("points", "distances"):
            with pytest.raises(LimitError, match="objects from"):
                stored(body, Budget(FEW, reserved.append), input=given)
        assert set(reserved) == {len(body)}

    def test_rows_that_are_not_objects_may_be_many(self, kind):
        frame = pd.DataFrame({"a": ["p", "q"] * 500, "b": "r", "n": 1.5})
        for options in ({}, {"input": "edges"}, {"input": "points", "objects_in": "columns"}):
            assert len(stored(frame_as(kind, frame), Budget(FEW), **options).numbers) == 1000
        with pytest.raises(LimitError, match="`long`"):
            stored(frame_as(kind, frame), Budget(FEW), input="points")

    @pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s"])
    def test_periods_are_text(self, kind, frequency):
        periods = pd.PeriodIndex(["1960-03-04", "2020-11-30 13:14:15", None], freq=frequency)
        table = stored(frame_as(kind, pd.DataFrame({"p": periods, "x": 1.5})))
        assert cells(table, 0) == [*map(str, periods[:2]), ""]

    @pytest.mark.parametrize(
        ("values", "texts"),
        [
            (pd.to_datetime(["2020-01-02", None]), ["2020-01-02", ""]),
            (
                pd.to_datetime(["2020-01-02 03:04", "2020-01-03 00:00"]),
                ["2020-01-02 03:04:00", "2020-01-03 00:00:00"],
            ),
            ([datetime.date(2020, 1, 2), None], ["2020-01-02", ""]),
            (pd.to_timedelta(["90min", "25h"]), ["1:30:00", "1 day, 1:00:00"]),
            (pd.interval_range(0, 2), ["(0, 1]", "(1, 2]"]),
            ([" a\0b ", "Köln\xa0"], ["a\0b", "Köln"]),
        ],
    )
    def test_times_and_intervals_are_text(self, kind, values, texts):
        assert cells(stored(frame_as(kind, pd.DataFrame({"t": values, "x": 1.5}))), 0) == texts

    def test_the_numbers_of_sliced_rows_are_not_labels(self, kind):
        frame = pd.DataFrame({"id": list("abcdefg"), "x": np.arange(7) * 1.5, "y": np.arange(7) ** 2.5})[3:]
        found, wanted = (read(frame_as(each, frame), input="points").data for each in (kind, "csv"))
        assert (
            (found.labels, found.features) == (wanted.labels, wanted.features) == (list("defg"), ["x", "y"])
        )


def test_a_period_is_text_where_pandas_is_not_imported():
    marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "M"}'}
    column = unwrapped(pa.field("p", pa.int64(), metadata=marks), pa.chunked_array([[600]]))
    assert "2020-01" in text_column(*column, Budget(LIMITS)).words


def test_uuids_and_intervals_of_duckdb():
    table = stored((Path(__file__).with_name("stored") / "duckdb.parquet").read_bytes())
    assert cells(table, 0)[1] == str(uuid.UUID("5c3970ac0f7c4ee9901d6baca9946741"))
    assert cells(table, 3)[:2] == ["1 month, 1:30:00", "2 months, 1:30:00"]


@pytest.mark.parametrize("values", [[b"\xff", b"\xfe"], [{"a": 1}, {"a": 2}], [["a"], []]])
def test_an_ignored_column_may_have_any_type(values):
    body = parquet(pa.table({"x": [1.5, 2.5], "odd": values}))
    with pytest.raises(InputError, match=r"'odd' holds neither.*`ignore_columns`"):
        stored(body, input="points")
    for name in ("odd", "2"):
        assert stored(body, input="points", ignore_columns=(name,)).numbers.tolist() == [[1.5], [2.5]]


def test_a_stream_needs_its_end_and_nothing_after_it():
    body = arrow(pa.table({"x": np.arange(80.0)}), pa.ipc.new_stream)
    with pytest.raises(UnreadableError, match="its end is missing"):
        stored(body[:-8])
    with pytest.raises(UnreadableError, match="goes on after its end"):
        stored(body + body)


def test_many_distinct_labels():
    labels = [f"sample {row}" for row in range(200_000)]
    table = stored(parquet(pa.table({"id": [*labels, None], "x": np.arange(200_001)})))
    assert cells(table, 0) == [*labels, ""]


def test_a_long_string_that_many_rows_share_is_not_copied_for_each():
    words = pa.array(["a" * 5000, *(f"sample {row}" for row in range(100_000))])
    column = pa.DictionaryArray.from_arrays(np.maximum(np.arange(200_000) - 99_999, 0), words)
    reserved = []
    with pytest.raises(LimitError, match="Unpacked"):
        stored(
            parquet(pa.table({"id": column, "x": column.indices}), store_schema=False),
            Budget(LIMITS, reserved.append),
        )
    assert sum(reserved) < LIMITS.bytes
