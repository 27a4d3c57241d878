import random

import numpy as np
import pytest

from proximap import InputError
from tests.service.formats.writing import SPANS, random_square, read, square_of

NAMINGS = {
    "strict": lambda index: f"Sp. {index}".ljust(10),
    "touching": lambda index: f"Sample_{index:03}",
    "long": lambda index: f"Escherichia_coli_{index} ",
    "long with spaces": lambda index: f"Escherichia coli K {index}  ",
    "numbers": lambda index: f"{index + 1:<10}",
    "spaces late": lambda index: (f"s{index}" if index < 3 else f"s {index}").ljust(10),
}


@pytest.mark.parametrize("size", [4, 9, 70])
@pytest.mark.parametrize("wrap", [3, 100])
@pytest.mark.parametrize("form", SPANS)
@pytest.mark.parametrize("naming", NAMINGS)
def test_round_trip(naming, form, wrap, size):
    square = random_square(random.Random(size), size)
    names = list(map(NAMINGS[naming], range(size)))
    body = f"{size:5}\n"
    for row, name in enumerate(names):
        cells = list(map(repr, square[row, SPANS[form](row)].tolist()))
        body += name + "\n ".join(" ".join(cells[at : at + wrap]) for at in range(0, len(cells), wrap)) + "\n"
    data = read(body).data
    assert data.labels == [name.strip() for name in names]
    assert np.array_equal(square_of(data), square)


def test_a_bare_triangle_that_starts_with_a_whole_number_is_not_phylip():
    assert square_of(read("1\n2 3\n").data)[2].tolist() == [2, 3, 0]
    assert square_of(read("2\n3 4\n5 6 7\n").data)[3].tolist() == [5, 6, 7, 0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("4\na\nb 1\nc 2 3\n", "announces 4 objects, but ends after 3"),
        ("2\na 0 1\nb 1 0\n2\na 0 1\nb 1 0\n", "goes on at line 4"),
        ("3\na 0 1 2\nb 1 0\nc 2 3 0\n", "'b' on line 3 has 2 distances"),
        ("3\na 0 1 2\nb 1 0 x\nc 2 3 0\n", "line 3, column 4"),
    ],
)
def test_faults_are_named(body, message):
    with pytest.raises(InputError, match=message):
        read(body)
