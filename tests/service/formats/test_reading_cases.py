"""Files that were once misread, real files, and the options that settle what a table leaves open."""

import io
import json
from urllib.parse import parse_qsl, urlencode

import httpx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from python_calamine import CalamineWorkbook
from scipy.spatial.distance import pdist, squareform

from proximap import InputError
from proximap.operations.embed import EMBED
from proximap_service.calls import read_call
from proximap_service.cli.environment import job_limits
from tests.service.formats.saving import workbook
from tests.service.formats.writing import GROVE, TREES, square_of
from tests.service.live import problem

COUNTS = "site,a,b,c\np,4,0,7\nq,0,3,2\nr,9,1,0\ns,2,8,5\nt,6,0,1\n"
VALUES = [[4, 0, 7], [0, 3, 2], [9, 1, 0], [2, 8, 5], [6, 0, 1]]
LONG = "site,species,count\nn,wren,26\nn,rook,5\ns,wren,3\ns,teal,7\ne,rook,1\ne,teal,9\n"


def sent(data, query="", **files):
    """Return the data of a request with these files, as they were read."""
    request = httpx.Request("POST", "/", files={"data": data, **files})
    body, kind = io.BytesIO(request.read()), request.headers["content-type"]
    return read_call(EMBED, body, kind, parse_qsl(query), job_limits()).data


def mapped(client, data, query="", **files):
    reply = client.post(f"/v1/embeddings?{query}", files={"data": data, **files})
    assert reply.status_code == 200, reply.text
    return reply.json()


def refusal(client, data, query="", **files):
    return problem(client.post(f"/v1/readings?{query}", files={"data": data, **files}), 422)["detail"]


def assert_distances(client, data, query, wanted):
    """Classical scaling with every dimension gives Euclidean distances back."""
    size = len(squareform(wanted))
    found = mapped(client, data, f"{query}&method=classical&dimensions={size - 1}")
    assert_allclose(pdist(found["coordinates"]), wanted, rtol=1e-4, atol=1e-6)


def frame_of(body, **options):
    return pd.read_csv(io.BytesIO(body), **{"index_col": 0} | options)


def with_column(name, cells, table=COUNTS):
    return "".join(f"{line},{cell}\n" for line, cell in zip(table.splitlines(), [name, *cells], strict=True))


def tells_how_to_keep(data, name):
    return any(f"('{name}')" in each and "`keep_columns`" in each for each in data.reading.skipped_numbers)


def told(data):
    return " ".join(data.reading.skipped_numbers)


@pytest.fixture
def case(shared):
    return lambda name: (shared / "cases" / "reading" / name).read_bytes()


@pytest.fixture
def real(shared):
    return lambda name: (shared / "formats" / "real" / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "query", "shape"),
    [
        ("sample_named_media.csv", "", (5, 2)),
        ("last_row_like_a_sum.csv", "keep_totals=true", (6, 3)),
        ("comma_label_grid.tsv", "", (9, 4)),
    ],
)
def test_awkward_rows_stay_objects(case, name, query, shape):
    data = sent(case(name), f"input=points&{query}")
    frame = frame_of(case(name), sep="\t" if name.endswith("tsv") else ",")
    assert (data.labels, data.points.shape, told(data)) == (list(frame.index), shape, "")
    assert_array_equal(data.points, frame)


def test_a_last_row_like_a_sum_is_kept_or_told(client, case):
    found = mapped(client, case("last_row_like_a_sum.csv"), "input=points")
    warnings = {each["code"]: each["message"] for each in found["warnings"]}
    assert len(found["labels"]) == 6 or "'s6'" in warnings["skipped_numbers"]


@pytest.mark.parametrize(
    ("name", "query", "shape"),
    [("numbered_raters.csv", "similarity=complement", (6, 4)), ("survey_two_demographics.csv", "", (9, 5))],
)
def test_what_describes_the_raters_is_no_object(case, name, query, shape):
    data, frame = sent(case(name), f"input=preferences&{query}"), frame_of(case(name)).select_dtypes("number")
    assert (data.rater_labels, data.labels) == (list(map(str, frame.index)), list(frame))
    assert data.preferences.shape == shape
    assert_array_equal(data.preferences, frame)


def pivoted(body, rows, columns):
    frame = frame_of(body, index_col=None, converters={0: str}, encoding="cp1252")
    return frame.pivot_table(frame.columns[2], *frame.columns[:2]).loc[rows, columns]


def test_a_long_table_of_liking(case):
    data = sent(body := case("long_liking.csv"), "input=preferences&similarity=complement")
    assert data.preferences.shape == (6, 5)
    assert_array_equal(data.preferences, pivoted(body, data.rater_labels, data.labels))


def test_a_long_table_of_counts(case):
    data = sent(body := case("long_counts.csv"), "input=points")
    assert data.points.shape == (5, 4)
    assert_array_equal(data.points, pivoted(body, data.labels, data.features).fillna(0))


@pytest.mark.parametrize(("name", "labels"), [("row_id_then_pairs.csv", "012345"), ("stacked.csv", TREES)])
def test_pair_lists_of_arcgis_and_pandas(case, name, labels):
    data = sent(case(name))
    assert data.labels == list(labels)
    assert_array_equal(square_of(data), GROVE)


def test_a_population_named_ibs_leaves_a_matrix_of_distances(client, case):
    found = mapped(client, case("matrix_one_group_ibs.csv"))
    assert found["labels"] == ["NOR", "DAN", "IBS", "KOR", "THA", "LAO"]
    wanted = frame_of(case("matrix_one_group_ibs.csv"), index_col=[0, 1]).to_numpy()
    assert_allclose(pdist(found["coordinates"]), squareform(wanted), atol=0.002)


def test_identities_are_not_taken_for_distances(client, case):
    assert "similarity=complement" in refusal(client, case("five_genomes.matrix"))


def test_a_weight_could_be_a_strength_or_a_length(client, case):
    assert "edge_values" in refusal(client, case("tie_strength_gephi.csv"), "input=edges")


@pytest.mark.parametrize("spelling", ["north", "north."])
def test_two_spellings_of_a_category_are_refused(client, case, spelling):
    variables = case("categories_in_two_cases.csv").replace(b"north", spelling.encode())
    detail = refusal(client, case("sites.csv"), "input=points", variables=variables)
    assert "'North'" in detail
    assert f"'{spelling}'" in detail


def test_two_spellings_in_a_pair_list_are_refused(client):
    pairs = "North,East,3 North,West,4 East,West,5 South,East,2 South,West,6 north,South,4"
    detail = refusal(client, "\n".join(["from,to,distance", *pairs.split()]))
    assert "'North'" in detail
    assert "'north'" in detail


def test_names_may_rightly_differ_by_case():
    assert sent("from,to,distance\na,A,3\na,b,4\nA,b,5\n").labels == ["a", "A", "b"]


def test_a_hidden_column_is_told_and_can_be_kept(case):
    data = sent(case("hidden_col.xlsx"), "input=points")
    assert data.features == ["a", "b", "c"]
    assert "hidden" in told(data)
    assert tells_how_to_keep(data, "helper")


def test_a_far_cell_is_refused_as_too_large(client, case):
    problem(client.post("/v1/readings", content=case("indented_far_cell.xlsx")), 413)


def test_travel_times_are_numbers(case):
    square = square_of(sent(case("m_hmm.xlsx")))
    book = CalamineWorkbook.from_filelike(io.BytesIO(case("m_hmm.xlsx")))
    rows = book.get_sheet_by_name(book.sheet_names[0], load_merged_cells=False).to_python()[1:]
    seconds = squareform([[pd.Timedelta(str(time)).total_seconds() for time in row[1:]] for row in rows])
    assert square.shape == (8, 8)
    assert_allclose(squareform(square) / square.max(), seconds / seconds.max())


@pytest.mark.parametrize(("name", "kind"), [("orange_labelled.dst", "Orange"), ("ring.dot", "DOT")])
def test_a_format_that_is_not_read_is_named(case, name, kind):
    with pytest.raises(InputError, match=kind):
        sent(case(name))


def test_plink_s_eigenvectors_without_a_header(case):
    data = sent(body := case("no_header.eigenvec"), "input=points")
    frame = frame_of(body, sep=" ", header=None, index_col=[0, 1])
    assert data.labels == [f"per{number}" for number in range(12)]
    assert_allclose(data.points, frame)


def test_a_sorting_task_in_words(case):
    data = sent(body := case("sorting_words.csv"), "input=points&metric=hamming")
    found = pdist(data.points, "hamming")
    assert found[0] == 0.25
    assert_array_equal(found, pdist(frame_of(body).apply(lambda words: words.factorize()[0]), "hamming"))


def test_mixed_traits_by_gower(client, case):
    frame = frame_of(body := case("traits_mixed.csv"))
    kinds = frame[["diet", "nest"]].apply(lambda words: words.factorize()[0])
    wanted = (pdist(frame[["mass"]]) / np.ptp(frame["mass"]) + 2 * pdist(kinds, "hamming")) / 3
    found = mapped(client, body, "input=points&metric=gower&method=classical")
    plain = client.post("/v1/embeddings?method=classical", json={"condensed": wanted.tolist()}).json()
    assert_allclose(pdist(found["coordinates"]), pdist(plain["coordinates"]), rtol=1e-4)


def test_gaps_are_skipped_as_r_does(client, case):
    table = frame_of(body := case("traits_gaps.csv")).to_numpy()
    assert "gaps=skip" in refusal(client, body, "input=points")
    wanted = pdist(table, lambda one, other: np.sqrt(3 * np.nanmean((one - other) ** 2)))
    found = mapped(client, body, "input=points&gaps=skip&method=classical")
    plain = client.post("/v1/embeddings?method=classical", json={"condensed": wanted.tolist()}).json()
    assert_allclose(pdist(found["coordinates"]), pdist(plain["coordinates"]), rtol=1e-4)


def test_blank_cover_is_zero(client, case):
    body = case("cover_blank_zero.csv")
    assert "gaps=zero" in refusal(client, body, "input=points")
    assert_distances(client, body, "input=points&gaps=zero", pdist(frame_of(body).fillna(0)))


def test_numbered_otus(case):
    data = sent(body := case("otus_numbered.csv"), "input=points&objects_in=columns")
    assert data.labels == ["gutA", "gutB", "soilA", "soilB"]
    assert_array_equal(data.points, frame_of(body).T)


def test_replicates_are_told_to_be_coloured_by_the_product(client, case):
    detail = refusal(client, case("panel_replicates.csv"), "input=points")
    assert all(part in detail for part in ("'product'", "To colour by it", "`group_column`"))


def test_an_object_without_a_distance_is_named(client, case):
    assert "'Deal' has no distance" in refusal(client, case("one_unreachable.csv"), "missing_values=-1")


@pytest.mark.parametrize(
    "name",
    [
        *(
            "DoubsEnv.csv",
            "bryophytes.txt",
            "grasslands-spe.csv",
            "tikus-spe.csv",
            "mite.txt",
            "eurodist.txt",
        ),
        *("nemcicky_spe.txt", "hiv_distance_matrix.csv", "dm_dkegle.csv", "gp500-uuf.csv", "otu_table.csv"),
        *("europe.csv", "perfumes_fcp.csv", "dm_brouwern.csv"),
    ],
)
def test_a_real_file_has_its_known_distances(real, name):
    (known,) = (each for each in json.loads(real("expected.json")) if each["file"] == name)
    data, metric = sent(real(name), urlencode(known["options"])), known["options"].get("metric", "euclidean")
    found = squareform(square_of(data), checks=False) if data.points is None else pdist(data.points, metric)
    assert (data.reading.objects, told(data)) == (known["objects"], "")
    assert np.sum(found**2) == pytest.approx(known["sum_of_squares"], rel=1e-6)


def test_real_liking_in_both_shapes(real):
    query = "input=preferences&similarity=complement"
    long, wide = (sent(real(f"perfumes_liking{shape}.csv"), query) for shape in ("", "_wide"))
    frame = frame_of(real("perfumes_liking_wide.csv"))
    assert long.preferences.shape == (103, 12)
    assert_array_equal(long.preferences, pivoted(real("perfumes_liking.csv"), long.rater_labels, long.labels))
    assert (wide.rater_labels, wide.labels) == (list(frame.index), list(frame))
    assert_array_equal(wide.preferences, frame)


def test_a_real_sorting_task(real):
    data = sent(body := real("perfumes_sorting.csv"), "input=points&metric=hamming")
    frame = frame_of(body, sep="\t", encoding=data.reading.encoding)
    assert (data.labels, data.features) == (list(frame.index), list(frame))
    wanted = pdist(frame.apply(lambda words: words.factorize()[0]), "hamming")
    assert_array_equal(pdist(data.points, "hamming"), wanted)


def test_a_real_network(real):
    data = sent(body := real("got-edges.csv"), "input=edges&edge_values=strength")
    labels, edges = np.array(data.labels), data.edges
    found = zip(labels[edges.first], labels[edges.second], edges.distance, strict=True)
    assert list(found) == list(frame_of(body, index_col=None).itertuples(index=False, name=None))


@pytest.mark.parametrize("name", ["class", "target", "Label"])
def test_a_column_of_classes_gives_the_groups_unless_it_is_kept(name):
    data = sent(table := with_column(name, [0, 1, 1, 2, 0]), "input=points")
    assert (data.features, data.groups) == (list("abc"), list("01120"))
    assert tells_how_to_keep(data, name)
    kept = sent(table, f"input=points&keep_columns={name}")
    assert (kept.features, kept.groups, told(kept)) == ([*"abc", name], None, "")
    assert told(sent(table, f"input=points&group_column={name}")) == ""


def test_a_measured_target_is_a_feature():
    assert sent(with_column("target", [0.5, 1.2, 1.9, 2.4, 0.1]), "input=points").features == [
        *"abc",
        "target",
    ]


@pytest.mark.parametrize("query", ["", "metric=braycurtis"])
@pytest.mark.parametrize("names", [("lat", "lon"), ("Latitude", "Longitude")])
def test_a_place_is_no_species_unless_it_is_kept(names, query):
    table = with_column(names[0], [51.5, 52.1, 50.9, 51.2, 53.4])
    table = with_column(names[1], [4.2, 4.9, 5.3, 3.8, 6.1], table)
    data = sent(table, f"input=points&{query}")
    assert_array_equal(data.points, VALUES)
    assert all(tells_how_to_keep(data, name) for name in names)
    kept = sent(table, f"input=points&{query}&keep_columns={names[0]}&keep_columns={names[1]}")
    assert (kept.features, told(kept)) == ([*"abc", *names], "")


def test_places_alone_are_features():
    assert sent(
        "city,lat,lon\nOslo,59.9,10.7\nRome,41.9,12.5\nLima,-12,-77\n", "input=points"
    ).points.shape == (3, 2)


@pytest.mark.parametrize("column", ["plot_id", "5"])
def test_a_column_like_ids_can_be_kept(column):
    table = with_column("plot_id", [11, 14, 12, 19, 17])
    assert tells_how_to_keep(sent(table, "input=points"), "plot_id")
    assert sent(table, f"input=points&keep_columns={column}").features == [*"abc", "plot_id"]


def test_a_column_to_keep_must_exist():
    with pytest.raises(InputError, match="`keep_columns` names 'depth'"):
        sent(COUNTS, "input=points&keep_columns=depth")


@pytest.mark.parametrize(
    ("table", "shape"),
    [
        (COUNTS + "Total,21,12,15\n", (6, 3)),
        (with_column("Total", [11, 5, 10, 15, 7]), (5, 4)),
        (with_column("Total", [11, 5, 10, 15, 7]) + "Total,21,12,15,48\n", (6, 4)),
    ],
    ids=["row", "column", "both"],
)
def test_totals_are_told_unless_the_caller_decides(table, shape):
    unasked, dropped, kept = (
        sent(table, f"input=points&{query}") for query in ("", "keep_totals=false", "keep_totals=true")
    )
    assert_array_equal(unasked.points, VALUES)
    assert told(unasked).count("('Total')") == table.count("Total")
    assert_array_equal(dropped.points, VALUES)
    assert (kept.points.shape, told(dropped), told(kept)) == (shape, "", "")


def test_quoted_numbers_among_bare_ones_are_categories(client):
    table = '"","mass","plot"\n"a",1.5,"1"\n"b",2,"2"\n"c",7,"30"\n"d",4,"1"\n"e",3,"2"\n'
    query = "input=points&metric=gower&method=classical"
    quoted, stated, bare = (
        pdist(mapped(client, text, query + more)["coordinates"])
        for text, more in (
            (table, ""),
            (table.replace('"', ""), "&categorical=plot"),
            (table.replace('"', ""), ""),
        )
    )
    assert_allclose(quoted, stated)
    assert not np.allclose(quoted, bare)


def test_numbers_that_are_all_quoted_stay_numbers():
    table = "".join('"' + line.replace(",", '","') + '"\n' for line in COUNTS.splitlines())
    assert_array_equal(sent(table, "input=points").points, VALUES)


def kinds_of(client, variables):
    reply = client.post("/v1/readings?input=points", files={"data": COUNTS, "variables": variables})
    return reply.is_success and [tuple(each.values())[:2] for each in reply.json()["variables"]]


@pytest.mark.parametrize(("ph", "kind"), [("{}", "categories"), ('"{}"', "numbers")])
def test_quoted_numbers_in_metadata(client, ph, kind):
    rows = (f'"{site}",{ph.format(5.5 + at)},"{at % 2 + 1}"\n' for at, site in enumerate("pqrst"))
    assert kinds_of(client, '"","pH","block"\n' + "".join(rows)) == [("pH", "numbers"), ("block", kind)]


@pytest.mark.parametrize("first", ["site", "id"])
@pytest.mark.parametrize(
    "second", ["id,acidity,ground", "SampleID,acidity,ground", "unit,log,type", ",log,type"]
)
def test_a_second_header_row_does_not_name_the_variables(client, first, second):
    variables = f"{first},pH,soil\n{second}\np,7,clay\nq,5.5,sand\nr,6,clay\ns,4,sand\nt,8,loam\n"
    if kinds := kinds_of(client, variables):
        assert kinds == [("pH", "numbers"), ("soil", "categories")]
    else:
        assert "header" in refusal(client, COUNTS, "input=points", variables=variables)


def test_a_column_that_is_hidden_can_be_kept_or_ignored():
    rows = [["site", *"abc"], *([site, *row] for site, row in zip("pqrst", VALUES, strict=True))]
    book = workbook(rows, at="B3", edit=lambda _, sheet: sheet.set_column("D:D", options={"hidden": True}))
    unasked, kept, ignored = (
        sent(book, f"input=points&{query}") for query in ("", "keep_columns=b", "ignore_columns=b")
    )
    assert (unasked.features, kept.features, ignored.features) == (list("ac"), list("abc"), list("ac"))
    assert (tells_how_to_keep(unasked, "b"), told(kept), told(ignored)) == (True, "", "")


@pytest.mark.parametrize("query", ["", "long=site,species,count", "long=1,2,3"])
def test_a_long_table_is_detected_or_stated(query):
    data = sent(LONG, f"input=points&{query}")
    assert (data.labels, data.features) == (list("nse"), ["wren", "rook", "teal"])
    assert_array_equal(data.points, [[26, 5, 0], [3, 0, 7], [0, 1, 9]])


@pytest.mark.parametrize("query", ["long=species,site,count", "long=site,species,count&objects_in=columns"])
def test_a_long_table_can_be_turned(query):
    data = sent(LONG, f"input=points&{query}")
    assert (data.labels, data.features) == (["wren", "rook", "teal"], list("nse"))
    assert_array_equal(data.points, [[26, 3, 0], [5, 0, 1], [0, 7, 9]])


@pytest.mark.parametrize("query", ["", "long=site,species,count"])
def test_repeats_in_a_long_table_are_averaged(query):
    assert sent(LONG + "n,wren,10\nn,wren,0\n", f"input=points&{query}").points[0, 0] == 12


def test_a_rating_that_is_not_listed_is_missing():
    table = "taster,drink,liking\n" + "".join(
        f"{taster},{drink},{1 + (3 * i + j * j) % 7}\n"
        for i, taster in enumerate(["Ann", "Bo", "Cy", "Di", "Ed"])
        for j, drink in enumerate(["plum", "lime", "mint", "fig"])
        if (i, j) != (1, 2)
    )
    data = sent(table, "input=preferences&similarity=complement")
    assert np.argwhere(np.isnan(data.preferences)).tolist() == [[1, 2]]


def test_long_none_reads_three_columns_as_a_wide_table():
    table = "site,depth,count\nn,1,26\nn,2,5\ns,1,3\ns,2,7\ne,1,1\ne,2,9\n"
    with pytest.raises(InputError, match="long=site,depth,count or long=none"):
        sent(table, "input=points")
    assert sent(table, "input=points&long=site,depth,count").labels == list("nse")
    data = sent(table, "input=points&long=none")
    assert (data.features, data.groups) == (["depth", "count"], list("nnssee"))


@pytest.mark.parametrize("columns", ["site,species", "site,site,count", "site,species,mass"])
def test_long_needs_three_columns_of_the_table(columns):
    with pytest.raises(InputError, match="`long`"):
        sent(LONG, f"input=points&long={columns}")


@pytest.mark.parametrize("form", ["text", "workbook"])
@pytest.mark.parametrize(
    ("names", "judges"), [("X1 Y1 X2 Y2 X3 Y3", "1 2 3"), ("Ann_x Ann_y Bo_x Bo_y Cy_x Cy_y", "Ann Bo Cy")]
)
def test_a_napping_sheet_gives_each_judge_s_distances(form, names, judges):
    places = np.random.default_rng(0).uniform(0, 60, (6, 6)).round(1)
    rows = [
        ["wine", *names.split()],
        *([tree, *row] for tree, row in zip(TREES, places.tolist(), strict=True)),
    ]
    body = workbook(rows) if form == "workbook" else "\n".join(",".join(map(str, row)) for row in rows)
    data = sent(body, "input=sources")
    assert (data.labels, data.source_labels) == (TREES, judges.split())
    assert_allclose(data.sources, [squareform(pdist(sheet)) for sheet in np.hsplit(places, 3)], rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("id,x,y\na,1.5,2\nb,3,1\nc,0.5,7\n", ("comma", "point", 1)),
        ("Survey\n\nid;x;y\na;1,5;2\nb;3;1\nc;0,5;7\n", ("semicolon", "comma", 3)),
        ("# by hand\nid\tx\ty\na\t1\t2\nb\t3\t1\nc\t5\t7\n", ("tab", None, 2)),
        ("id|x|y\na|1,5|2\nb|3|1\nc|0,5|7\n", ("pipe", "comma", 1)),
        ("1.5  2\n3  1\n0.5  7\n", ("space", "point", None)),
    ],
)
def test_the_reading_tells_the_dialect_and_the_header(text, wanted):
    reading = sent(text, "input=points").reading
    assert (reading.delimiter, reading.decimal, reading.header_line) == wanted


@pytest.mark.parametrize("order", [["sample", "otu"], ["otu", "sample"]])
def test_a_long_table_is_found_however_it_is_sorted(order):
    counts = np.random.default_rng(0).integers(1, 99, (3, 4000))
    wide = pd.DataFrame(counts, pd.Index(list("abc"), name="sample"), [f"o{at:04}" for at in range(4000)])
    table = wide.rename_axis(columns="otu").stack().rename("count").reset_index().sort_values(order)
    assert_array_equal(sent(table.to_csv(index=False), "input=points").points, counts)


@pytest.mark.parametrize(
    ("table", "query", "shape"),
    [
        ("id,a,b,c\np,,,\nq,1,2,3\nr,4,1,1\ns,2,2,9\n", "&gaps=zero", (4, 3)),
        ("id,a,b,Media,Sum\np,1,2,9,12\nq,4,1,7,12\nr,2,8,5,15\n", "", (3, 3)),
        (",,id,x,y\n,0,a,1.5,2\n,1,b,3,4\n,2,c,5,7\n", "", (3, 2)),
        ("wine,A,B,C\np,x,y,z\nq,x,x,z\nr,y,3,z\ns,y,y,x\n", "&metric=hamming", (4, 3)),
        ("judge,A,B,C\np,x,y,z\nq,x,x,z\n", "&metric=hamming&objects_in=columns", (3, 2)),
    ],
)
def test_rows_and_columns_that_look_like_margins(table, query, shape):
    assert sent(table, f"input=points{query}").points.shape == shape


def test_all_that_pandas_describes_is_no_object():
    table = pd.DataFrame(
        np.random.default_rng(0).random((20, 3)), [f"s{at}" for at in range(20)], list("abc")
    )
    assert_array_equal(sent(pd.concat([table, table.describe()]).to_csv(), "input=points").points, table)


def test_a_favourite_product_is_not_taken_for_the_raters_ids():
    table = "Coke,Pepsi,Fanta\n95,40,55\n80,60,35\n72,45,50\n88,30,62\n"
    with pytest.raises(InputError, match="row_labels"):
        sent(table, "input=preferences&similarity=complement")


@pytest.mark.parametrize("name", ["length", "distance", "km"])
def test_networkx_attributes_give_the_lengths(name):
    edges = sent(f"a b {{'{name}': 2, 'kind': 'road'}}\nb c {{'{name}': 3.5}}\n", "input=edges").edges
    assert edges.distance.tolist() == [2, 3.5]
