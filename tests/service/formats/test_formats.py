import io
import itertools
import math
import random

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from scipy.spatial.distance import squareform

from proximap import InputError, Options, prepare
from proximap.errors import LimitError
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.result import with_implied
from tests.service.formats.writing import GROVE, TREES, cells_of, random_square, read, square_of

COUNTS = np.array([[10, 0, 3, 1], [8, 1, 4, 0], [0, 9, 1, 6], [1, 7, 0, 8], [4, 4, 4, 4], [0, 0, 12, 2]])
PAIRS = list(itertools.combinations(range(6), 2))


def lines_of(rows, delimiter=" "):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def wrapped(rows, width):
    cells = list(itertools.chain(*rows))
    return lines_of(cells[at : at + width] for at in range(0, len(cells), width))


def mega(form="lower", header="!Title: trees;\n!Format DataType=Distance DataFormat=LowerLeft NTaxa=6;\n"):
    names = lines_of([f"[{index + 1}]", f"#{name}"] for index, name in enumerate(TREES))
    rows = lines_of([f"[{index + 1}]", *row] for index, row in enumerate(cells_of(GROVE, form)))
    return f"#mega\n{header}\n{names}\n[ 1 2 3 4 5 6 ]\n{rows}"


@pytest.mark.parametrize(
    "body",
    [
        mega(),
        mega("upper", "!Title x;\n!Format DataType=distance\n  DataFormat=upperright;\n"),
        mega("upper", "TITLE: an old title, with 1 number\n"),
        mega("lower", "!Title: [no end\n!Description\n  No. of Sites : 896\n  d : Estimate\n;\n"),
        mega("lower", "!Title: a;!Format DataFormat=LowerLeft;!Description b;\n"),
        mega().replace("13\n", "13 [0.5] [0.4]\n").replace("#mega", "\ufeff#MEGA").replace("\n", "\r\n"),
        mega().replace("42 29", "42,0 29,0"),
        mega() + "\nTable. Divergence\nThe analysis involved 6 sequences.\n1. Tamura K. (2021)\n",
    ],
)
def test_mega(body):
    data = read(body).data
    assert (square_of(data).tolist(), data.labels, data.reading.format) == (GROVE.tolist(), TREES, "mega")


def test_mega_has_groups_and_missing_values():
    data = read(
        mega().replace("#Alder", "#Alder_{wet}").replace("#Fir", "#Fir{dry}").replace("42 29", "? n/c")
    ).data
    assert (data.labels, data.groups) == (TREES, ["wet", "", "", "", "", "dry"])
    assert np.argwhere(np.isnan(square_of(data))).tolist() == [[0, 2], [1, 2], [2, 0], [2, 1]]


def nexus(settings, matrix, names=TREES):
    taxa = f"begin taxa; dimensions ntax = {len(names)};\ntaxlabels {' '.join(names)};\nend;\n"
    other = "BEGIN TREES; tree t = [&U] ((a,b),'c;d'); END;\n"
    distances = f"BEGIN DISTANCES;\n FORMAT {settings};\n MATRIX\n{matrix};\nEND;\n"
    return f"#NEXUS [by [two] hands;\n it's so]\n{taxa}{other}{distances}"


@pytest.mark.parametrize("layout", ["rows", "wrapped", "one line", "no labels", "numbers", "interleave"])
@pytest.mark.parametrize("diagonal", ["", "DIAGONAL", "NODIAGONAL", "no diagonal"])
@pytest.mark.parametrize("triangle", ["lower", "upper", "both"])
def test_nexus(triangle, diagonal, layout):
    def is_shown(row, column):
        if row == column:
            return not diagonal.lower().startswith("no")
        return triangle == "both" or (column < row) == (triangle == "lower")

    def panel(columns, names):
        return [[names[i], *(GROVE[i, j] for j in columns if is_shown(i, j))] for i in range(6)]

    rows = panel(range(6), TREES)
    settings, matrix = {
        "rows": ("LABELS=left", lines_of(rows)),
        "wrapped": ("", "".join(wrapped([row], 3) for row in rows)),
        "one line": ("", wrapped(rows, 99)),
        "no labels": ("nolabels", lines_of(row[1:] for row in rows)),
        "numbers": ("", lines_of(panel(range(6), range(1, 7)))),
        "interleave": ("Interleave", lines_of(panel(range(4), TREES) + panel(range(4, 6), TREES))),
    }[layout]
    data = read(nexus(f"Triangle = {triangle} {diagonal} {settings}", matrix)).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), TREES)


def test_nexus_has_quoted_names_and_its_own_missing_mark():
    names = ["'Homo sapiens'", "'it''s [x]'", "B_b"]
    data = read(nexus("missing=x", f"{names[0]} 0\n{names[1]} X 0\n{names[2]} 2 3 0", names)).data
    assert data.labels == ["Homo sapiens", "it's [x]", "B_b"]
    np.testing.assert_array_equal(square_of(data), [[0, np.nan, 2], [np.nan, 0, 3], [2, 3, 0]])


def matrix_market(matrix, **options):
    file = io.BytesIO()
    scipy.io.mmwrite(file, matrix, comment="made by\nscipy", **options)
    return file.getvalue()


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("storage", [np.array, scipy.sparse.coo_array])
def test_matrix_market_as_scipy_writes_it(storage, symmetry):
    square = random_square(random.Random(0), 9)
    body = matrix_market(storage(square), symmetry=symmetry)
    assert np.array_equal(square_of(read(body).data), square)
    assert np.array_equal(read(body, input="points").data.points, square)


@pytest.mark.parametrize("storage", [np.array, scipy.sparse.coo_array])
def test_matrix_market_holds_features_either_way_round(storage):
    body = matrix_market(storage(COUNTS))
    assert np.array_equal(read(body, input="points").data.points, COUNTS)
    assert np.array_equal(read(body, input="points", objects_in="columns").data.points, COUNTS.T)
    with pytest.raises(InputError, match=r"6 rows and 4 columns.*input=points"):
        read(body)


def tsplib(kind, rest, size=6):
    return f"NAME : t\nTYPE: TSP\nCOMMENT: 6\nDIMENSION : {size}\nEDGE_WEIGHT_TYPE: {kind}\n{rest}EOF\n"


@pytest.mark.parametrize("width", [3, 4, 99])
@pytest.mark.parametrize("order", ["ROW", "COL"])
@pytest.mark.parametrize("diagonal", ["", "DIAG_"])
@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
def test_tsplib_triangles(side, diagonal, order, width):
    cells = [(a, b) if order == "ROW" else (b, a) for a in range(6) for b in range(6)]
    values = [GROVE[i, j] for i, j in cells if (diagonal if i == j else (i < j) == (side == "UPPER"))]
    sections = f"EDGE_WEIGHT_SECTION\n{wrapped([values], width)}DISPLAY_DATA_SECTION\n1 5.0 6.0\n"
    data = read(tsplib("EXPLICIT", f"EDGE_WEIGHT_FORMAT: {side}_{diagonal}{order} \n{sections}")).data
    assert square_of(data).tolist() == GROVE.tolist()


def test_tsplib_ignores_the_diagonal_of_a_full_matrix():
    rows = lines_of(GROVE + 9999 * np.eye(6))
    data = read(tsplib("EXPLICIT", f"EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n{rows}")).data
    assert data.distances.tolist() == GROVE.tolist()


@pytest.mark.parametrize(
    ("kind", "metric", "scale"),
    [
        ("EUC_2D", "euclidean", 1),
        ("MAN_2D", "manhattan", 1),
        ("MAX_2D", "chebyshev", 1),
        ("ATT", "euclidean", 10**-0.5),
    ],
)
def test_tsplib_coordinates_are_points(kind, metric, scale):
    file = read(tsplib(kind, "NODE_COORD_SECTION\n1 0 0\n2 3e0 4\n3 -1 2.5\n", 3))
    np.testing.assert_allclose(file.data.points, scale * np.array([[0, 0], [3, 4], [-1, 2.5]]))
    assert (file.data.labels, file.implied) == (["1", "2", "3"], {"metric": metric})


def test_tsplib_places_on_the_globe_follow_its_formula():
    places = [(16.47, 96.10), (-33.52, 151.13), (38.24, -20.42)]
    data = read(
        tsplib("GEO", "NODE_COORD_SECTION\n" + lines_of((i + 1, *at) for i, at in enumerate(places)), 3)
    ).data
    angles = [[math.pi * (int(x) + 5 * (x - int(x)) / 3) / 180 for x in place] for place in places]
    for found, ((a, b), (c, d)) in zip(data.condensed, itertools.combinations(angles, 2), strict=True):
        q1, q2, q3 = math.cos(b - d), math.cos(a - c), math.cos(a + c)
        assert found == pytest.approx(6378.388 * math.acos(0.5 * ((1 + q1) * q2 - (1 - q1) * q3)))


def distmat():
    heading = "Distance Matrix\n---------------\n\nUncorrected\nGap weighting is 0.000000\n\n"
    rows = [
        "\t" * (index + 1)
        + "".join(f"{value:6.2f}\t" for value in GROVE[index, index:])
        + f"\t{name} {index + 1}\n"
        for index, name in enumerate(TREES)
    ]
    return heading + "".join(f"\t    {index + 1}" for index in range(6)) + "\n" + "".join(rows)


def test_emboss():
    data = read(distmat()).data
    assert (square_of(data).tolist(), data.labels) == (GROVE.tolist(), TREES)


@pytest.mark.parametrize(
    ("body", "labels", "skipped"),
    [
        ("|  | a | b |\n|:--|--:|:-:|\n| a | 0 | 5 |\n| b | 5 | 0 |\n", ["a", "b"], []),
        (
            "# Trees\n\nFrom 2 sites:\n\n||a|b|\n|-|-|-|\n|**a**|0|5|\n|**b**|5|0|\n\n3 more to come\n",
            ["a", "b"],
            [1, 3, 10],
        ),
        ("id | a | b\n--- | --- | ---\na | 0 | 5\nb | 5 | 0\n", ["a", "b"], []),
        (
            '| | a\\|x | b\\_"y" |\n|---|---|---|\n| a\\|x | - | 5 |\n| b\\_"y" | 5 | - |\n',
            ["a|x", 'b_"y"'],
            [],
        ),
        ("|    |   0 |   1 |\n|---:|----:|----:|\n|  0 |   0 |   5 |\n|  1 |   5 |   0 |\n", ["0", "1"], []),
        (
            "+---+---+---+\n|   | a | b |\n+===+===+===+\n| a | 0 | 5 |\n| b | 5 | 0 |\n+---+---+---+\n",
            ["a", "b"],
            [1],
        ),
        (" from | to | km\n------+----+---\n a    | b  |  5\n(1 row)\n", ["a", "b"], [4]),
    ],
)
def test_markdown(body, labels, skipped):
    data = read(body).data
    assert (square_of(data).tolist(), data.labels) == ([[0, 5], [5, 0]], labels)
    assert (data.reading.format, data.reading.skipped_lines) == ("markdown", skipped)


def test_markdown_holds_features_too():
    body = "| name | x | y |\n|---|---|---|\n| a | 1 | 2 |\n| b | 3 | 5 |\n| **Total** | 4 | 7 |\n"
    data = read(body, input="points").data
    assert (data.points.tolist(), data.labels) == ([[1, 2], [3, 5]], ["a", "b"])


def shared_file(names=TREES, label="0.03"):
    return lines_of([[label, name, 4, *row, ""] for name, row in zip(names, COUNTS, strict=True)], "\t")


SHARED_HEADER = "label\tGroup\tnumOtus\tOtu1\tOtu2\tOtu3\tOtu4\t\n"
NUMBERED = ["101", "7", "55", "102", "9", "1"]


@pytest.mark.parametrize("names", [TREES, NUMBERED])
@pytest.mark.parametrize("label", ["0.03", "unique", "1"])
def test_mothur(names, label):
    file = read(SHARED_HEADER + shared_file(names, label))
    assert (file.data.points.tolist(), file.data.labels, file.data.groups) == (COUNTS.tolist(), names, None)
    assert (file.implied, file.data.reading.ignored_columns) == (
        {"metric": "braycurtis", "preprocess": ("rarefy",)},
        ["label", "numOtus"],
    )


@pytest.mark.parametrize(
    ("names", "label"), [(TREES, "0.03"), (NUMBERED, "0.03"), (TREES, "1"), (TREES, "ASV")]
)
@pytest.mark.parametrize("options", [{}, {"input": "points"}, {"input": "points", "header": False}])
def test_mothur_without_its_header(names, label, options):
    data = read(shared_file(names, label), **options).data
    assert (data.points.tolist(), data.labels, data.groups) == (COUNTS.tolist(), names, None)
    assert (data.reading.format, data.reading.ignored_columns) == ("mothur_shared", ["1", "3"])


@pytest.mark.parametrize("body", ["5\t1\t2\t7\t9\n5\t8\t2\t3\t1\n", "0.5\t1\t3\t7\t9\n0.5\t8\t3\t3\t1\n"])
def test_plain_counts_are_no_mothur_file(body):
    assert read(body, input="points").data.points.shape == (2, 5)


@pytest.mark.parametrize(
    "start", ["# Constructed from biom file\n#OTU ID", "#OTU ID", "# Constructed from biom file\nTaxon"]
)
@pytest.mark.parametrize("names", [TREES, NUMBERED, [f"plot_{name}_id" for name in "abcdef"]])
@pytest.mark.parametrize("taxonomy", [[], ["k__Bacteria; p__Firmicutes; c__"]])
@pytest.mark.parametrize("taxa", [["o1", "o2", "o3", "o4"], ["1", "2", "3", "4"]])
def test_biom(start, names, taxonomy, taxa):
    rows = [[taxon, *map(float, column), *taxonomy] for taxon, column in zip(taxa, COUNTS.T, strict=True)]
    body = lines_of([[start, *names, *["taxonomy"] * len(taxonomy)], *rows], "\t")
    data = read(body).data
    assert (data.points.tolist(), data.labels) == (COUNTS.tolist(), names)
    assert read(body, input="points").implied == {"metric": "braycurtis", "preprocess": ("rarefy",)}
    assert read(body, objects_in="rows").data.labels == taxa


def test_distances_between_taxa_are_no_biom_table():
    assert read("#OTU ID\ta\tb\na\t0\t5\nb\t5\t0\n").data.distances.tolist() == [[0, 5], [5, 0]]


def genome(samples):
    header = " FID1 IID1 FID2 IID2 RT EZ Z0 Z1 Z2 PI_HAT PHE DST PPC RATIO\n"
    rows = [
        f"  {samples[i]}   {samples[j]} UN NA 1 0 0 0.01 -1 {1 - GROVE[i, j] / 1000} 0.5 NA\n"
        for i, j in PAIRS
    ]
    return header + "".join(rows)


@pytest.mark.parametrize(
    ("samples", "labels"),
    [
        ([f"0 {name}" for name in TREES], TREES),
        ([f"{name} {name}" for name in NUMBERED], NUMBERED),
        (
            [f"F{family} {child}" for family in "12" for child in "123"],
            ["F1_1", "F1_2", "F1_3", "F2_1", "F2_2", "F2_3"],
        ),
    ],
)
def test_plink_genome(samples, labels):
    file = read(genome(samples))
    assert (file.data.labels, file.implied) == (labels, {"similarity": "complement", "similarity_max": 1})
    np.testing.assert_allclose(file.data.pairs.distance, 1 - squareform(GROVE) / 1000)
    assert set(read(genome(samples), distance_column="PI_HAT").data.pairs.distance) == {0.01}


@pytest.mark.parametrize(
    "start",
    [
        "#FID1\tIID1\tFID2\tIID2\tNSNP\tKINSHIP\nf\ta\tf\tb",
        "#IID1\tIID2\tNSNP\tKINSHIP\na\tb",
        "FID1\tID1\tFID2\tID2\tN_SNP\tKinship\n1\ta\t2\tb",
    ],
)
def test_plink_kinship(start):
    file = read(f"{start}\t300\t-0.04\n")
    assert (file.data.labels, file.data.pairs.distance.tolist()) == (["a", "b"], [-0.04])
    assert file.implied["similarity_max"] == 0.5


@pytest.mark.parametrize(
    "body",
    [
        " FID IID SOL C1 C2 \n 0 7 0 1.5 2 \n 0 8 0 3 4 \n",
        "#IID\tPC1\tPC2\n7\t1.5\t2\n8\t3\t4\n",
        "FID IID PAT MAT SEX PHENOTYPE s1_A s2_C\n1 7 0 0 1 -9 1.5 2\n2 8 0 0 2 -9 3 4\n",
    ],
)
def test_plink_samples(body):
    data = read(body).data
    assert (data.points.tolist(), data.labels, data.groups) == ([[1.5, 2], [3, 4]], ["7", "8"], None)


def test_ani_lists_are_similarities_that_may_differ_by_direction():
    both_ways = [(i, j, 100 - GROVE[i, j] / 10 + (i - j) / 100) for i in range(6) for j in range(6)]
    fastani = lines_of([[f"{TREES[i]}.fna", f"{TREES[j]}.fna", ani, 19, 20] for i, j, ani in both_ways], "\t")
    header = "Ref_file\tQuery_file\tANI\tAlign_fraction_ref\tAlign_fraction_query\tRef_name\tQuery_name\n"
    skani = [
        [f"{TREES[i]}.fna", f"{TREES[j]}.fna", ani, 80.1, 71.5, f"c{i} a, b", f"c{j} a, b"]
        for i, j, ani in both_ways
    ]
    one_file = [
        ["x.fna", "x.fna", ani, 80.1, 71.5, f"{TREES[i]}.fna", f"{TREES[j]}.fna"] for i, j, ani in both_ways
    ]
    for body in (fastani, header + lines_of(skani, "\t"), header + lines_of(one_file, "\t")):
        file = read(body)
        assert file.data.labels == [f"{name}.fna" for name in TREES]
        assert file.implied == {"similarity": "complement", "similarity_max": 100, "symmetrize": True}
        assert file.data.pairs.distance.tolist() == [ani for _, _, ani in both_ways]


BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"
EXPLICIT = "EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (mega().replace("NTaxa=6", "NTaxa=7"), "Line 3 announces 7 taxa"),
        (mega().replace("55 43", "55"), "Line 16 has 2 values"),
        (mega().replace("55 43", "55 x"), "line 16, column 3"),
        (mega("upper"), "Line 13 has 5 values, but that row of the lower triangle has 1"),
        (nexus("", "a 0\nb 1\nc 2 3 0", "abc"), "'b' has too few distances by line 11"),
        (nexus("nodiagonal", "a 0\nb 1 0\nc 2 3 0", "abc"), "'a' has too many distances by line 10"),
        (nexus("", "a 0\nb 1 0\n", "abc"), "2 rows for 3 taxa"),
        (nexus("", "a 0\nb 1 0\nc 2 3 0", "ab"), "goes on at line 12"),
        (nexus("", "a 0\nb 1 0", "ab") + "begin distances; matrix a 0 b 2 0; end;", "second matrix"),
        (BANNER + "3 3 2\n2 1 5\n4 1 6\n", "from 1 to 3 at line 4, column 1"),
        (BANNER + "3 3 3\n2 1 5\n3 1 6\n", "the last on line 4"),
        (BANNER + "3 3 2\n2 1 5\n3 1\n", "Line 4 should have"),
        (BANNER.replace("real", "complex") + "3 3 1\n2 1 1 0\n", "banner on line 1"),
        (BANNER.replace("real", "pattern") + "3 3 1\n2 1 4\n", "Line 3 should have a row and a column"),
        (tsplib("EXPLICIT", EXPLICIT + "1 2 3 4\n", 3), "too many at line 8, column 4"),
        (tsplib("XRAY1", "NODE_COORD_SECTION\n1 2 3\n"), "'XRAY1' on line 5"),
        (tsplib("EUC_2D", "NODE_COORD_SECTION\n1 2 3\n2 3\n", 2), "Line 8 should have"),
        (distmat().replace(" 43.00\t", ""), "Line 10 is not row 3"),
        (SHARED_HEADER + shared_file() + shared_file(label="0.05"), "'0.05', start at line 8"),
        ("FID1 IID1 FID2 IID2 X\n0 a 0 b 1\n", "distance_column"),
    ],
)
def test_faults_are_pinned_on_their_line(body, message):
    with pytest.raises(InputError, match=message):
        read(body)


@pytest.mark.parametrize(
    ("body", "where"),
    [
        (mega().replace("55 43", "55 -43"), "line 16, column 3"),
        (nexus("triangle=both nodiagonal", "a 1 2\nb 1 -3\nc 2 -3", "abc"), "line 11, column 3"),
        (nexus("interleave", "a 0\nb 1\nc 2\nb 0\nc -3 0", "abc"), "line 14, column 2"),
        (BANNER + "3 3 2\n2 1 5\n% note\n3 1 -6\n", "line 5, column 3"),
        (tsplib("EXPLICIT", EXPLICIT + "1 2\n-3\n", 3), "line 9, column 1"),
    ],
)
def test_errors_of_the_core_gain_line_and_column(body, where):
    file = read(body)
    with pytest.raises(InputError) as raised:
        prepare(file.data, Options.parse(with_implied({}, file.implied)))
    assert str(file.locate(raised.value)).endswith(f"see {where}.")


@pytest.mark.parametrize(
    "body",
    [
        "#MEGA\n!Format DataType=DNA;\n#a\nACGT\n#b\nACGA\n",
        "#MEGA\n#a\nACGT\n#b\nACGA\n",
        "#NEXUS\nbegin data; dimensions ntax=2 nchar=2; matrix a 01 b 11; end;\n",
    ],
)
def test_sequences_are_not_distances(body):
    with pytest.raises(UnsupportedError, match="distances"):
        read(body)


@pytest.mark.parametrize(
    "body",
    [
        BANNER + "99999 99999 1\n2 1 5\n",
        tsplib("EXPLICIT", EXPLICIT, 99999),
        "#nexus begin taxa; dimensions ntax=99999;",
    ],
)
def test_a_declared_size_is_held_to_the_limit(body):
    with pytest.raises(LimitError):
        read(body)


@pytest.mark.parametrize("options", [{"input": "points"}, {"layout": "matrix"}, {"header": False}])
def test_no_option_makes_a_format_fall_through(options):
    with pytest.raises(InputError, match="does not apply to a file in the mega format"):
        read(mega(), **options)


def test_objects_in_columns():
    frame = pd.DataFrame(COUNTS.T, list("wxyz"), TREES).assign(kind=list("aabb"))
    data = read(frame.to_csv(), input="points", objects_in="columns").data
    assert (data.points.tolist(), data.labels, data.reading.ignored_columns) == (
        COUNTS.tolist(),
        TREES,
        ["kind"],
    )
    np.save(file := io.BytesIO(), COUNTS.T)
    assert read(file.getvalue(), input="points", objects_in="columns").data.points.tolist() == COUNTS.tolist()
    named = read("gene,55,7,101\nw,1,2,3\nx,6,5,4\n", input="points", objects_in="columns")
    assert named.data.labels == ["55", "7", "101"]
    with pytest.raises(InputError, match="header=true"):
        read("v,55,7,101\nw,1,2,3\nx,6,5,4\n", input="points", objects_in="columns")
    with pytest.raises(InputError, match="input=points"):
        read("0,1\n1,0\n", objects_in="columns")
