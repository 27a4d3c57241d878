"""The page shows how the data was read, and takes corrections."""

import pytest

from tests.service.page.using import choose, draw, example, press, redrawn, refusal, result_of, role, shown

TABLE = b'name,year,kind,"mass, kg",a b=c,v\nw,1990,p,1,0,5\nx,2005,q,2,3,0\ny,1970,p,7,3,4\nz,2020,q,2,0,4\n'
# What Excel puts on the clipboard for a range of cells: the text with CRLF, the same as HTML, and a picture.
CELLS = '\tKöln\t"Bad\nEms"\tUlm\r\nKöln\t0\t3,5\t5\r\n"Bad\nEms"\t3,5\t0\t4\r\nUlm\t5\t4\t0\r\n'
HTML = '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><table><tr><td>Köln</td></tr></table></html>'


def first_rows(page):
    return [row.locator("th, td").all_text_contents() for row in page.locator("#first-rows tr").all()]


@pytest.fixture
def page(visit, server):
    page = visit(server)
    page.get_by_label("The numbers are").select_option("points")
    return page


def test_the_first_rows_are_shown_before_there_is_a_map(page):
    held = []
    page.route("**/v1/jobs?name=*", held.append)
    choose(page, "table.csv", TABLE)
    page.wait_for_selector("#first-rows td")
    assert not page.is_visible("#result")
    assert first_rows(page)[:2] == [
        ["Name", "Group", "year", "mass, kg", "a b=c", "v"],
        ["w", "p", "1990", "1", "0", "5"],
    ]
    roles = page.locator("#roles select").evaluate_all("all => all.map(menu => menu.selectedOptions[0].text)")
    assert roles == ["Names", "Numbers", "Groups", "Numbers", "Numbers", "Numbers"]


def test_a_column_s_role_is_corrected_for_this_file_only(page):
    choose(page, "table.csv", TABLE)
    shown(page)
    for column in ("mass, kg", "a b=c", "year"):
        redrawn(page, lambda column=column: role(page, column).select_option(label="Left out"))
    assert result_of(page)["reading"]["ignored_columns"] == ["year", "mass, kg", "a b=c"]
    assert "Left out: year" in page.text_content("#recipe")
    redrawn(page, lambda: role(page, "year").select_option(label="Numbers"))
    redrawn(page, lambda: role(page, "kind").select_option(label="Categories"))
    assert first_rows(page)[:2] == [["Name", "year", "kind", "v"], ["w", "1990", "category 1", "5"]]
    assert result_of(page)["options"].items() >= {"metric": "gower", "categorical": ["kind"]}.items()

    page.locator("#more").press("End")
    page.keyboard.type(" seed=3")
    redrawn(page, lambda: choose(page, "again.csv", TABLE))
    result = result_of(page)
    assert result["options"]["seed"] == 3
    assert (result["reading"]["ignored_columns"], result["options"]["metric"]) == ([], "euclidean")


def test_a_refused_table_shows_its_columns_and_the_message_speaks_of_the_page_s_controls(page):
    draw(page, "name,kind,share,u,v\na,p,5%,1,2\nb,q,7%,3,1\nc,p,9%,4,6\nd,q,5%,0,3\n")
    assert "the role “Left out”" in refusal(page)
    assert "_" not in refusal(page)
    redrawn(page, lambda: role(page, "share").select_option(label="Left out"))
    assert result_of(page)["groups"] == list("pqpq")


def test_a_file_with_two_readings_shows_its_lines_and_is_settled_in_the_card(visit, server):
    page = visit(server)
    draw(page, "1\n2,5\n3,6,7\n")
    assert "“First column: Names”" in refusal(page)
    assert "3  3,6,7" in page.text_content("#first-rows")
    redrawn(page, lambda: page.get_by_label("First column").select_option(label="Names"))
    assert result_of(page)["labels"] == ["1", "2", "3"]


def test_two_refusals_do_not_lead_to_each_other_for_ever(visit, server):
    def refuse(route):
        advice = "false" if "header=true" in route.request.url else "true"
        route.fulfill(status=422, json={"detail": f"It does not fit. Pass header={advice}."})

    page = visit(server)
    page.route("**/v1/jobs?name=*", refuse)
    draw(page, "0,3,5\n3,0,4\n5,4,0\n")
    press(page, "The first line is a header")
    press(page, "The first line is no header")
    page.wait_for_selector("#error:has-text('Choose “First line: Names”')")
    assert page.locator("#error button").count() == 0


def test_a_spreadsheet_s_cells_are_pasted_as_their_text(visit, server):
    page = visit(server)
    example(page, "8 cities")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate(
        """async ([text, html]) => navigator.clipboard.write([new ClipboardItem({
            "text/plain": new Blob([text], { type: "text/plain" }),
            "text/html": new Blob([html], { type: "text/html" }),
            "image/png": await new Promise((done) => map.toBlob(done)),
        })])""",
        [CELLS, HTML],
    )
    page.focus("#title")
    redrawn(page, lambda: page.keyboard.press("Control+V"))
    assert first_rows(page)[1] == ["Köln", "0", "3.5", "5"]
    assert [label.split() for label in result_of(page)["labels"]] == [["Köln"], ["Bad", "Ems"], ["Ulm"]]


def test_a_name_with_a_comma_and_a_typed_list_take_corrections(page):
    page.get_by_label("Standardize").check()
    page.get_by_label("Other options").fill("ignore_columns=year,v")
    choose(page, "table.csv", TABLE)
    shown(page)
    redrawn(page, lambda: role(page, "mass, kg").select_option(label="Categories"))
    redrawn(page, lambda: role(page, "v").select_option(label="Numbers"))
    result = result_of(page)
    assert ("mass, kg" in result["options"]["categorical"], result["reading"]["ignored_columns"]) == (
        True,
        ["year"],
    )


def test_similarities_stay_so_when_a_column_becomes_the_sources(visit, server):
    page = visit(server)
    page.get_by_label("The numbers are").select_option("similarities")
    page.get_by_label("Other options").fill("similarity_max=10")
    rows = (
        f"{judge},{a},{b},{value + bias}\n"
        for judge, bias in (("Ann", 0), ("Bo", 1))
        for a, b, value in (("x", "y", 7), ("x", "z", 5), ("y", "z", 6))
    )
    draw(page, "judge,from,to,value\n" + "".join(rows))
    shown(page)
    redrawn(page, lambda: role(page, "judge").select_option(label="Sources"))
    result = result_of(page)
    assert (len(result["sources"]), result["options"]["similarity"]) == (2, "complement")
