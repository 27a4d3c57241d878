"""The map is made with what the form shows, and errors say how to go on."""

import json
from dataclasses import fields

import pytest

from proximap.operations.embed import EMBED
from proximap.options import Options, ReadingOptions
from proximap_service.requests.headers import file_options_of
from tests.service.page.using import (
    choose,
    curl_result,
    draw,
    example,
    legend_of,
    press,
    redrawn,
    refusal,
    result_of,
    shown,
)

SIMILARITIES = b",a,b,c\na,1,0.9,0.2\nb,0.9,1,0.3\nc,0.2,0.3,1\n"
SQUARE = b",a,b,c\na,0,3,5\nb,3,0,4\nc,5,4,0\n"
COUNTS = (
    b"#OTU ID\ts1\ts2\ts3\ts4\ts5\ts6\nA\t9\t5\t7\t0\t0\t1\nB\t1\t5\t0\t2\t0\t0\n"
    b"C\t0\t0\t3\t8\t4\t0\nD\t0\t0\t0\t0\t6\t9\n"
)
TREE = b"((A:1,B:2):1,(C:1,D:3):2);"
ABOUT = b"id,site,pH\ns1,bog,4.1\ns2,bog,4.6\ns3,bog,5.2\ns4,fen,6.3\ns5,fen,5.9\ns6,fen,7.4\n"
TABLE = b"name,year,zip,class,u,v\nw,1990,101,1,0,0\nx,2005,803,2,3,0\ny,1970,200,1,3,4\nz,2020,506,2,0,4\n"


def test_the_page_knows_the_options_as_they_are_declared(visit, server):
    known = visit(server).evaluate(
        "import('./page/options.js').then(({ DEFAULTS, READING }) => [DEFAULTS, READING])"
    )
    defaults = {each.name: each.default for each in fields(Options) if each.default is not False}
    assert known[0] == {name: value for name, value in defaults.items() if value not in (None, ())}
    declarations = [*file_options_of(EMBED), ReadingOptions]
    assert {*known[1], "from_job", "fixed_from_job"} == {
        each.name for declared in declarations for each in fields(declared)
    }


def test_what_the_user_set_stays_and_an_example_s_settings_go(visit, server):
    page = visit(server)
    example(page, "700 in clusters")
    choose(page, "distances.csv", b"0,3,5\n3,0,4\n5,4,0\n")
    shown(page)
    assert page.text_content("#recipe").startswith("Distances")

    example(page, "700 in clusters")
    page.get_by_label("Colour by column").fill("class")
    page.get_by_label("Other options").fill("ignore_columns=year ignore_columns=zip")
    choose(page, "table.csv", TABLE)
    shown(page)
    result = result_of(page)
    assert (result["groups"], result["reading"]["ignored_columns"]) == (list("1212"), ["year", "zip"])

    example(page, "8 cities")
    page.get_by_label("The numbers are").select_option("similarities")
    page.get_by_label("Other options").fill("seed=1")
    choose(page, "alike.csv", SIMILARITIES)
    shown(page)
    assert result_of(page)["options"]["similarity"] == "complement"


def test_the_form_and_the_map_tell_what_was_used(visit, server):
    page = visit(server)
    method, keep = page.get_by_label("Method"), page.get_by_label("Keep")
    example(page, "8 cities")
    keep.select_option("ordinal")
    assert page.is_visible("#changed")
    assert "Keeps ratios" in page.text_content("#recipe")
    method.select_option("classical")
    assert (keep.input_value(), keep.is_disabled()) == ("ratio", True)

    page.get_by_label("Other options").fill("method=smacof seed=3")
    press(page, "Draw the map")
    shown(page)
    assert (method.input_value(), keep.input_value(), page.input_value("#more")) == (
        "smacof",
        "ordinal",
        "seed=3",
    )
    assert page.text_content("#recipe").endswith("SMACOF · Keeps rank order · 2 dimensions · seed=3")

    page = visit(server)
    draw(page, json.dumps({"condensed": [3, 5, 4], "method": "classical", "dimensions": 1}))
    shown(page)
    assert page.get_by_label("Method").input_value() == "classical"
    assert page.text_content("#recipe").endswith("(PCoA) · Keeps ratios · 1 dimension")
    draw(page, json.dumps({"condensed": [3, 5, 4]}))
    shown(page)
    assert page.get_by_label("Method").input_value() == "auto"


@pytest.mark.parametrize(
    ("text", "remedies", "expected"),
    [
        ("0,3,5\n3,0,4\n9,4,0\n", ["Average the two triangles"], {"symmetrize": True}),
        (
            "0,3,5\n3,0,4\n9,4,0\n",
            ["Average the two triangles", "Use the upper triangle"],
            {"triangle": "upper"},
        ),
        (SIMILARITIES.decode(), ["Read it as similarities"], {"similarity": "complement"}),
    ],
)
def test_an_option_that_settles_an_error_is_a_button(visit, server, text, remedies, expected):
    page = visit(server)
    draw(page, text)
    for remedy in remedies:
        press(page, remedy)
        page.wait_for_selector(f"button:text-is('{remedy}')", state="hidden")
        shown(page)
    assert result_of(page)["options"].items() >= expected.items()


def test_a_column_that_is_in_the_way_can_be_left_out(visit, server):
    page = visit(server)
    page.get_by_label("The numbers are").select_option("points")
    draw(page, "name,kind,share of it,u,v\na,p,5%,1,2\nb,q,7%,3,1\nc,p,9%,4,6\nd,q,5%,0,3\n")
    press(page, "Leave out “share of it”")
    shown(page)
    assert "Columns passed over: share of it." in page.text_content("#reading")


def test_a_pandas_table_typed_over_an_example_is_read_as_the_user_says(visit, server):
    page = visit(server)
    example(page, "Plots with variables")
    draw(page, '{"columns": ["u", "v"], "index": ["a", "b", "c"], "data": [[0, 1], [2, 3], [5, 1]]}')
    press(page, "Read it as features")
    shown(page)
    result = result_of(page)
    assert (result["labels"], result["options"]["metric"]) == (["a", "b", "c"], "euclidean")


def test_errors_speak_of_rows_and_files(visit, server):
    page = visit(server)
    draw(page, '{"distances": [[0, 3, 5], [3, 0, "x"], [5, 4, 0]]}')
    assert refusal(page).startswith("Row 2, column 3 of the distances")
    choose(page, "empty.csv", b"")
    page.wait_for_selector("#error span:text-is('The file is empty.')")


def test_a_choice_that_an_example_replaced_does_not_come_back_unseen(visit, server):
    page = visit(server)
    kind = page.get_by_label("The numbers are")
    kind.select_option("points")
    example(page, "8 cities")
    redrawn(page, lambda: choose(page, "square.csv", SQUARE))
    assert (kind.input_value(), page.text_content("#recipe")[:9]) == ("distances", "Distances")

    kind.select_option("points")
    redrawn(page, lambda: press(page, "Draw the map"))
    assert "symmetric square with a zero diagonal" in page.text_content("#warnings")
    redrawn(page, lambda: press(page, "Read it as distances"))
    assert (kind.input_value(), page.input_value("#more"), page.text_content("#warnings")) == (
        "distances",
        "",
        "",
    )


def test_a_metric_that_is_chosen_overrules_that_of_the_format(visit, server):
    page = visit(server)
    choose(page, "counts.tsv", COUNTS)
    shown(page)
    assert page.get_by_label("Compare by").input_value() == "braycurtis"
    page.get_by_label("Compare by").select_option("euclidean")
    redrawn(page, lambda: press(page, "Draw the map"))
    assert result_of(page)["options"]["metric"] == "euclidean"


def test_a_tree_and_variables_reach_the_tests_and_go_with_their_data(visit, server, tmp_path):
    page = visit(server)
    for summary in ("Variables and statistics", "More models and files"):
        page.click(f"text={summary}")
    files = {"tree.nwk": TREE, "about.csv": ABOUT, "counts.tsv": COUNTS}
    choose(page, "tree.nwk", TREE, "Choose a tree")
    choose(page, "about.csv", ABOUT, "Choose variables")
    page.get_by_label("Terms", exact=True).fill("site, pH")
    page.get_by_label("Test the terms").check()
    page.get_by_label("Test each pair").check()
    choose(page, "counts.tsv", COUNTS)
    shown(page)
    result = result_of(page)
    assert result["options"]["metric"] == "unifrac"
    rows = [
        row.locator("th, td").all_text_contents() for row in page.locator("#further-tests tbody tr").all()
    ]
    assert [row[0] for row in rows] == ["site", "pH", "site: bog, fen"]
    assert rows[1][2] == f"{result['permanova']['terms'][1]['r2']:.3f}"
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert curl_result(page, tmp_path)["permanova"] == result["permanova"]

    page.get_by_label("The numbers are").select_option("distances")
    redrawn(page, lambda: choose(page, "square.csv", SQUARE))
    assert result_of(page)["options"]["include"] == []
    assert page.locator("[data-extra] span").all_text_contents() == [""] * 5


def test_further_models_are_in_the_form_and_in_the_line_of_settings(visit, server):
    page = visit(server)
    page.click("text=More models and files")
    page.get_by_label("Show asymmetry").check()
    page.get_by_label("Weights").select_option("sammon")
    page.get_by_label("Other options").fill("symmetrize=true")
    draw(page, "0,3,5,2\n4,0,4,3\n9,4,0,6\n2,2,6,0\n")
    shown(page)
    assert "Weights: Sammon" in page.text_content("#recipe")
    assert legend_of(page)[0].startswith("Drift, magnified")
    assert "The asymmetry holds" in page.text_content("#further-tests")


def test_a_menu_takes_the_place_of_a_typed_option_and_a_ticked_box_is_sent(visit, server):
    page = visit(server)
    page.get_by_label("Other options").fill("metric=canberra")
    draw(page, '{"points": [[1, 2], [3, 1], [4, 6], [2, 9]]}')
    shown(page)
    page.get_by_label("Compare by").select_option("manhattan")
    page.click("text=Variables and statistics")
    page.get_by_label("Find the features").check()
    redrawn(page, lambda: press(page, "Draw the map"))
    assert result_of(page)["options"].items() >= {"metric": "manhattan", "include": ["features"]}.items()
