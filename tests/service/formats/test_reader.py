import io
import itertools
import random
from pathlib import Path

import numpy as np
import pytest

from proximap import Data, InputError, Options, prepare, solve
from proximap_service.formats.errors import UnreadableError, UnsupportedError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.reader import read_file
from scripts import fuzz_readers
from tests.service.formats.writing import LIMITS, NAMES, Style, random_square, read, square_of

SAMPLES = Path(__file__).parent / "samples"
LABELS = ["007", "NA", "Köln", "New York"]
SQUARE = [[0, 1.5, 2.25, 1200.5], [1.5, 0, 3, 1199.75], [2.25, 3, 0, 1201], [1200.5, 1199.75, 1201, 0]]


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir() if "points" not in path.name))
def test_every_sample_gives_the_map_of_the_clean_data(name):
    data = read((SAMPLES / name).read_bytes()).data
    assert square_of(data).tolist() == SQUARE
    assert data.labels == (None if "condensed" in name else LABELS)
    options = Options(method="classical")
    clean = solve(prepare(Data(distances=SQUARE), options))
    np.testing.assert_allclose(solve(prepare(data, options)).coordinates, clean.coordinates, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "size", "labels", "pair", "distance"),
    [
        ("bare_square_voles.txt", 14, None, (2, 13), 0.55),
        ("lsmat_moving_pictures.tsv", 33, ["L1S105", "L1S140"], (0, 1), 0.5390370298457626),
        ("lsmat_qiime2_NxN.tsv", 8, ["f2", "f1"], (3, 4), 0.7847285623990449),
        ("mash_dist_rectangular.tsv", 4, ["genome1.fna", "reads"], (2, 1), 0.12827),
        ("pairs_snp_dists_molten.csv", 4, ["seq1", "seq2"], (0, 3), 3),
        ("phylip_lower_primates.dist", 14, ["Mouse", "Bovine"], (12, 13), 0.2712),
        ("phylip_square_primates.dat", 7, ["Bovine", "Mouse"], (2, 6), 0.5583),
        ("r_write_csv_voting.csv", 15, ["Hunt(R)", "Sandman(R)"], (1, 2), 17),
    ],
)
def test_public_files(shared, name, size, labels, pair, distance):
    data = read((shared / "formats" / name).read_bytes()).data
    assert (data.labels and data.labels[:2]) == labels
    assert square_of(data)[pair] == distance
    assert prepare(data, Options()).size == size


def test_public_pairs_in_unconnected_groups_are_refused(shared):
    data = read((shared / "formats" / "mothur_column_head.dist").read_bytes()).data
    with pytest.raises(InputError, match=r"U68602.*U68605"):
        prepare(data, Options())


@pytest.mark.parametrize("seed", range(10))
def test_any_style_reads_back_exactly_or_names_the_option_that_settles_it(seed):
    rng = random.Random(seed)
    for _ in range(150):
        style, square = Style.random(rng), random_square(rng, rng.choice([4, 4, 5, 7, 14, 65]))
        body, is_named = style.write(square), style.header or style.row_labels
        try:
            data, refusal = read(body).data, None
        except InputError as error:
            data, refusal = read(body, header=style.header, row_labels=style.row_labels).data, error
        if refusal:
            assert refusal.field in ("header", "row_labels"), body
            assert style.names in ("from zero", "from one"), body
            assert not style.diagonal, body
        assert np.array_equal(square_of(data), square), body
        assert data.labels == (NAMES[style.names](len(square)) if is_named else None), body


@pytest.mark.parametrize("reader", fuzz_readers.READERS)
def test_damaged_files_are_read_or_refused(reader):
    cases = itertools.islice(fuzz_readers.fuzz(reader, seed=0), 1000)
    assert {fuzz_readers.outcome(*case) for case in cases} >= {"read", "refused"}


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "as CSV"),
        (b"\x80\x04\x95", "never loaded"),
        (b"\x1f\x8b\x08", "gzip"),
    ],
)
def test_other_kinds_of_file_say_what_to_do(body, advice):
    with pytest.raises(UnsupportedError, match=advice):
        read(body)


@pytest.mark.parametrize(
    "body", [b"", b"\n \n,,\n", bytes(range(256)), b"a,b,c\n", b"Dear reader,\nhello.\n"]
)
def test_what_holds_no_table_is_unreadable(body):
    with pytest.raises(UnreadableError):
        read(body)


def test_the_file_is_read_from_its_start_and_left_open(tmp_path):
    (path := tmp_path / "d.csv").write_text("0,1\n1,0\n")
    with path.open("rb") as file:
        file.seek(0, io.SEEK_END)
        distances = read_file(file, FileOptions(), LIMITS).data.distances
        assert not file.closed
    assert distances.tolist() == [[0, 1], [1, 0]]
    assert distances.flags.writeable


@pytest.mark.parametrize(
    ("body", "options", "where"),
    [
        ("title\n\n,a,b\na,0,-1\nb,-1,0\n", {}, "line 4, column 3"),
        (",b,a\na,-1,0\nb,0,-1\n", {}, "line 2, column 2"),
        ("a\nb,1\n\nc,2,-3\n", {}, "line 4, column 3"),
        (",b,c\na,1,2\nb,,-3\n", {}, "line 3, column 3"),
        ("3\na\nb 1\nc 2\n  -3\n", {}, "line 5, column 1"),
        ("d\n1\n\n2\n-3\n", {}, "line 5, column 1"),
        ("1,2,-3\n", {}, "line 1, column 3"),
        ("from,to,distance\na,b,1\n# note\nb,c,-1\n", {}, "line 4, column 3"),
        ("x,name,y\n1,a,2\n3,b,NA\n", {"input": "points"}, "line 3, column 3"),
    ],
)
def test_errors_of_the_core_gain_line_and_column(body, options, where):
    file = read(body, **options)
    with pytest.raises(InputError) as raised:
        prepare(file.data, Options())
    assert str(file.locate(raised.value)) == f"{raised.value} In the file, see {where}."


@pytest.mark.parametrize(
    "options",
    [
        {"label_column": "a"},
        {"input": "points", "layout": "pairs"},
        {"layout": "matrix", "ignore_columns": ["a"]},
        {"encoding": "hex"},
        {"encoding": "no such"},
        {"delimiter": ":"},
    ],
)
def test_options_that_cannot_apply_are_refused(options):
    with pytest.raises(InputError):
        FileOptions(**options)
