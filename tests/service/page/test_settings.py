"""The map is made with what the form shows, and errors say how to go on."""

import json
from dataclasses import fields

import pytest

from proximap.operations.embed import EMBED
from proximap.options import Options, ReadingOptions
from proximap_service.requests.headers import file_options_of
from tests.service.page.using import choose, draw, example, press, refusal, result_of, shown

SIMILARITIES = b",a,b,c\na,1,0.9,0.2\nb,0.9,1,0.3\nc,0.2,0.3,1\n"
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
