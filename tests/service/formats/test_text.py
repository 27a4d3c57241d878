import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import encodings
from proximap import LimitError
from proximap_service.formats.encodings import CANDIDATES
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.sources import lines
from tests.service.formats.writing import LIMITS, read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("label", ["Köln", "Liège", "Tromsø", "São Paulo", "10 µg", "O’Hare", "€"])
def test_short_files_keep_their_accents(encoding, label):
    assert read(f"{label},0,1\r\nUlm,1,0\r\n".encode(encoding)).data.labels == [label, "Ulm"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    assert read(("a,b,1\n" * 100_000 + "a,Köln,2\n").encode(encoding)).data.labels == ["a", "b", "Köln"]


def test_names_in_ten_languages_are_seldom_misread():
    counts = encodings.misreads(CANDIDATES, seed=1)
    assert counts["UTF-8"] == 0
    assert counts.total() <= 12  # Of 400.


@pytest.mark.parametrize(
    ("row", "label"),
    [
        (r'"5\" disk" 1', '5" disk'),
        (r'"the \"one\"" 1', 'the "one"'),
        (r'"a \" b \" c",1', 'a " b " c'),
        (r'"C:\data\",1', "C:\\data\\"),
        (r'"a\""b",1', r"a\"b"),
    ],
)
def test_quotes_as_r_escapes_them(row, label):
    assert read(f"{row}\nb{row[-2]}2\n", input="points").data.labels == [label, "b"]


def test_another_code_page_can_be_named():
    body = "Омск,0,1\nУфа,1,0\n".encode("cp1251")
    assert read(body, encoding="cp1251").data.labels == ["Омск", "Уфа"]
    with pytest.raises(UnreadableError, match="encoding"):
        read(body, encoding="utf-8")


def test_blocks_may_end_anywhere(monkeypatch):
    body = 'name,x\r\n"a\r\nb",1\r\n\r\n# note\r\nc,2\r\n'
    for size in range(8, 30):
        monkeypatch.setattr(lines, "BLOCK_CHARACTERS", size)
        file = read(body, input="points")
        assert (file.data.labels, file.place_of(1, 0)) == (["a\nb", "c"], "line 6, column 2")


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (("0," * 599 + "0\n") * 20, {}),
        ("".join("1 " * row + "\n" for row in range(1, 600)), {}),
        ("999999999\na 0\n", {}),
        ("".join(f"a{row},b{row},1\n" for row in range(600)), {}),
        ("1.5\n" * 130_000, {}),
        ("1.5,2\n" * 50_001, {"input": "points"}),
    ],
    ids=["square", "triangle", "phylip", "pairs", "condensed", "points"],
)
def test_too_many_objects(body, options):
    with pytest.raises(LimitError, match=f"objects from {options.get('input', 'distances')}"):
        read(body, **options)


@pytest.mark.parametrize(
    ("start", "repeated", "message"),
    [
        ("", "1", "longer than"),
        ("0,1\n", "1,", "longer than"),
        ("", "1," * 600_000 + "\n", "more cells"),
        ("0\n", "\n", "empty lines"),
    ],
    ids=["endless line", "endless row", "cells", "empty lines"],
)
def test_endless_input_is_refused_before_its_end(start, repeated, message):
    calls = []
    body = start + repeated * (20_000_000 // len(repeated))
    with pytest.raises(LimitError, match=message):
        read(body, reserve=calls.append)
    assert len(calls) < 20


@pytest.mark.parametrize("length", [1001, 200_000])
@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("a,0,1\n{},1,0\n", {}),
        ("a,{}\n0,1\n1,0\n", {}),
        ("2\na\n{} 1\n", {}),
        ("a,b,1\nb,{},1\n", {}),
        ("a,1\n{},2\n", {"input": "points"}),
    ],
)
def test_a_huge_label_is_refused(body, options, length):
    with pytest.raises(LimitError, match="label"):
        read(body.format("x" * length), **options)


def test_arrays_count_against_the_limit_of_bytes():
    with pytest.raises(LimitError, match="8 bytes a number"):
        read(("0," * 99 + "0\n") * 100, replace(LIMITS, bytes=50_000))


def test_a_matrix_takes_little_more_than_its_array_and_says_so_first():
    square = np.random.default_rng(0).random((1000, 1000))
    np.fill_diagonal(square, 0)
    body = "\n".join(",".join(map(repr, row)) for row in square.tolist()).encode()
    reserved = []
    read("0")
    tracemalloc.start()
    distances = read(body, replace(LIMITS, objects=1000), reserved.append).data.distances
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(distances, square)
    assert sum(reserved) == square.nbytes
    assert peak < 1.3 * square.nbytes
