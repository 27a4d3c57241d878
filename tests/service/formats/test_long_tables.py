"""pyarrow parses the blocks of a large table, and must read them as the cell-by-cell reader does."""

import io
import random

import numpy as np
import pandas as pd
import pytest

from proximap import InputError
from proximap_service.formats.sources import delimited, lines
from tests.service.formats.writing import read

ODD_CELLS = [
    *("", " ", "NA", "nA", "-", ".", "nan(1)", "+nan", "inf", "1e999", "0x10", "1_0", "+5", ".5", "5.", "−2"),
    *("1,5", "1.5", "1,234", "1.234", '"7"', ' "7"', '"7" ', '"a,b"', '"a""b"', 'a"b', '"a"b', '"a\nb"', '"'),
    *("s1 ", " s1", "Köln", "Ko\u0308ln", "\ufeffs1", "\0", "\t", "#", "\n", "1 2", "true"),
]


def outcome(body, **options):
    try:
        file = read(body, **options)
    except InputError as error:
        return str(error)
    data = file.data
    arrays = [data.points] if data.pairs is None else vars(data.pairs).values()
    places = [file.place_of(row, 0) for row in range(len(next(iter(arrays))))]
    return [repr(array.tolist()) for array in arrays], data.labels, data.groups, data.reading, places


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize("kind", ["distances", "points"])
def test_an_odd_cell_reads_the_same_either_way(monkeypatch, kind, delimiter):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 128)
    chance, outcomes = random.Random(0), set()
    for cell in ODD_CELLS * 2:
        fraction = chance.choice(["", ".25", ".25" if delimiter == "," else ",25"])
        first = "s{}" if kind == "points" else "s{1}"
        rows = [[first.format(row, row // 9), f"s{row % 9}", f"{row}{fraction}"] for row in range(90)]
        rows[chance.randrange(62, 85)][chance.randrange(3)] = cell
        body = "\n".join(map(delimiter.join, [["from", "to", "distance"], *rows]))
        monkeypatch.setattr(delimited, "ARROW_BYTES", len(body) * 9)
        expected = outcome(body, input=kind)
        monkeypatch.setattr(delimited, "ARROW_BYTES", 0)
        assert outcome(body, input=kind) == expected, cell
        outcomes.add(type(expected))
    assert outcomes == {str, tuple}


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"quoting": 2, "na_rep": "NA"}])
def test_a_large_pair_list_is_read_as_pandas_wrote_it(monkeypatch, dialect):
    monkeypatch.setattr(delimited, "ARROW_BYTES", 0)
    rng = np.random.default_rng(0)
    ends = rng.integers(400, size=(60_000, 2))
    frame = pd.DataFrame(np.char.add("site ", ends.astype(str)), columns=["from", "to"])
    frame["distance"] = np.where(rng.random(len(frame)) < 0.01, np.nan, rng.random(len(frame)))
    frame.to_csv(text := io.StringIO(), index=False, **dialect)
    file = read(text.getvalue())
    codes, labels = pd.factorize(frame[["from", "to"]].to_numpy().ravel())
    assert file.data.labels == labels.tolist()
    np.testing.assert_array_equal(np.c_[file.data.pairs.first, file.data.pairs.second].ravel(), codes)
    np.testing.assert_array_equal(file.data.pairs.distance, frame["distance"])
    assert file.place_of(59_000, 0) == "line 59002, column 3"


def test_a_short_row_and_a_long_one_do_not_make_up_for_each_other():
    rows = [[f"s{row}", *map(str, range(row, row + 6))] for row in range(90)]
    rows[71].append(rows[70].pop())
    with pytest.raises(InputError, match="lacking at line 72"):
        read("\n".join(map(",".join, [["id", *"abcdef"], *rows])), input="points")
