import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from proximap import embed
from proximap_service.formats.writers.map_csv import map_csv


def rows_of(coordinates, labels):
    embedding = replace(embed([[0, 1], [1, 0]], method="classical"), coordinates=coordinates, labels=labels)
    return list(csv.reader(io.StringIO(b"".join(map_csv(embedding)).decode(), newline="")))


@pytest.mark.parametrize("shape", [(1, 1), (40_000, 3)])
def test_coordinates_read_back_exactly(shape):
    coordinates = np.asfortranarray(np.random.default_rng(0).normal(size=shape))
    header, *rows = rows_of(coordinates, None)
    assert header == ["label", "x1", "x2", "x3"][: shape[1] + 1]
    assert [row[0] for row in rows] == list(map(str, range(shape[0])))
    assert [list(map(float, row[1:])) for row in rows] == coordinates.tolist()


def test_labels_stay_text():
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", '=HYPERLINK("a","b")']
    plain = ["007", "NA", "Köln", "a,b", 'a"b', "a\nb", "a\rb", "a-b", "a;=1", ""]
    labels = formulas + plain
    _, *rows = rows_of(np.full((len(labels), 1), -1.0), labels)
    assert rows == [[label, "-1.0"] for label in [f"'{formula}" for formula in formulas] + plain]
