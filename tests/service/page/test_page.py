"""The page, in Chromium, against the live service."""

import json
import re

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from proximap_service.page.routes import FILES
from proximap_service.plots.style import COLOURS, FAINT
from tests.service.live import problem, wait_until
from tests.service.page.using import choose, curl_result, download, press, shown, tip_of
from tests.service.plots.pictures import texts
from tests.service.tools import program


def test_the_policy_is_strict_and_only_the_page_s_files_are_served(client):
    policy = client.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|\*|http", policy)
    problem(client.get("/page/routes.py"), 404)


def test_groups_have_the_colours_of_the_plots():
    palette = re.search("--palette:([^;]+)", FILES["style.css"].read_text())[1]
    assert palette.split() == [*COLOURS, FAINT]


def test_an_example_gives_a_map_its_diagnostics_and_downloads(visit, server, cities, tmp_path):
    page = visit(server, has_plots=True)
    press(page, "8 cities")
    shown(page)
    expected = server.client.post("/v1/embeddings", json=cities).json()
    assert f"Stress-1 is {expected['stress']['stress1']:.4f}" in page.text_content("#verdict")
    worst = [cities["labels"][index] for index in np.argsort(expected["point_stress"])[::-1]]
    assert page.locator("#worst button").all_text_contents() == worst[:6]
    for plot in ("#shepard", "#scree", "#trace"):
        assert page.wait_for_selector(f"{plot}[src]").evaluate(
            "image => image.decode().then(() => image.naturalWidth)"
        )
    assert json.loads(download(page, "JSON"))["coordinates"] == expected["coordinates"]
    assert download(page, "Coordinates").startswith(b"\xef\xbb\xbflabel,x1,x2\nAthens,")
    assert "Athens" in texts(download(page, "SVG"))
    assert download(page, "PNG").startswith(b"\x89PNG")
    assert download(page, "PDF").startswith(b"%PDF-")
    assert curl_result(page, tmp_path)["coordinates"] == expected["coordinates"]


def test_the_pointer_finds_each_object_where_the_result_puts_it(visit, server):
    page = visit(server)
    page.fill("#text", '{"points": [[-4, 0], [0, 0], [4, 0]], "labels": ["west", "middle", "east"]}')
    press(page, "Draw the map")
    shown(page)
    box = page.locator("#map").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    tip_of(page, "middle")
    page.mouse.move(x + 0.42 * box["width"], y)
    tip_of(page, "st")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 100, y + 50)
    page.mouse.up()
    page.mouse.move(x, y)
    page.wait_for_selector("#tip", state="hidden")
    page.mouse.move(x - 100, y + 50)
    tip_of(page, "middle")
    page.mouse.move(x - 50, y + 50)
    page.wait_for_selector("#tip", state="hidden")
    page.mouse.wheel(0, -300 * np.log(3))  # Three times as far from the pointer.
    wait_until(lambda: page.mouse.move(x - 200, y + 50) or "middle" in page.text_content("#tip"))


def test_it_works_by_keyboard_alone(visit, server):
    page = visit(server)

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(selector).evaluate("target => target === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {selector}.")

    tab_to("#examples button:first-of-type")
    page.keyboard.press("Enter")
    shown(page)
    tab_to("#map")
    page.keyboard.type("nn")
    places = [tip_of(page, "Berlin")]
    page.keyboard.press("ArrowUp")
    wait_until(lambda: tip_of(page, "Berlin") != places[0])
    page.keyboard.type("0nn")
    wait_until(lambda: tip_of(page, "Berlin") == places[0])
    tab_to("#worst li:first-child button")
    page.keyboard.press("Enter")
    tip_of(page, page.text_content("#worst button"))


def test_a_file_s_text_stays_text_and_its_options_reach_curl(visit, server, tmp_path):
    names = ["<img src=x onerror=alert(1)>", "$(touch run)", "A & B", "東京"]
    table = "name,the class,a,b,c\n" + "".join(
        f"{name},<b>{row % 2},{row},{row**2},{7 * row % 4}\n" for row, name in enumerate(names)
    )
    (file := tmp_path / "it's $(touch run).csv").write_text(table)
    page = visit(server)
    page.get_by_label("The numbers are").select_option(label="Features, one row per object")
    page.get_by_label("Compare by").select_option("manhattan")
    page.fill("[name=dimensions]", "3")
    page.get_by_label("Other options").fill("group_column=the class weighting=sammon")
    choose(page, file.name, file.read_bytes())
    shown(page)
    assert sorted(page.locator("#worst button").all_text_contents()) == sorted(names)
    assert page.locator("#legend li").all_text_contents() == ["<b>0", "<b>1"]
    page.get_by_label("Across").select_option("3")
    assert "Dimension 3" in texts(download(page, "SVG"))
    result = curl_result(page, tmp_path)
    assert (
        result["options"].items() >= {"metric": "manhattan", "dimensions": 3, "weighting": "sammon"}.items()
    )
    assert result["coordinates"] == json.loads(download(page, "JSON"))["coordinates"]
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_dropping_or_pasting_anywhere_draws_at_once(visit, server, event):
    page = visit(server)
    page.evaluate(
        """([type, text]) => {
            const data = new DataTransfer();
            if (type === "drop") data.items.add(new File([text], "three.tsv"));
            else data.setData("text/plain", text);
            const Kind = type === "drop" ? DragEvent : ClipboardEvent;
            const details = { dataTransfer: data, clipboardData: data, bubbles: true };
            document.body.dispatchEvent(new Kind(type, details));
        }""",
        [event, "0\t3\t5\n3\t0\t4\n5\t4\t0\n"],
    )
    shown(page)
    assert pdist(json.loads(download(page, "JSON"))["coordinates"]) == pytest.approx([3, 5, 4])
    assert "every object fits" in page.text_content("#worst-note")


def test_features_taken_for_distances_are_one_press_from_their_map(visit, server):
    page = visit(server)
    rows = "".join(f"{row / 4},{row % 3 + 1},{row**2 / 8},{row % 5}\n" for row in range(1, 21))
    choose(page, "table.csv", f"length,width,mass,age\n{rows}".encode())
    press(page, "Read it as features")
    shown(page)
    assert page.text_content("#size").startswith("20 objects")


def test_a_large_map_fits_a_phone(visit, server, tmp_path):
    page = visit(
        server, has_plots=True, viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True
    )
    page.get_by_label("Method").select_option("classical")
    press(page, "100,000")
    shown(page)
    page.wait_for_selector("#scree[src]")
    assert not page.is_visible("#trace")
    box = page.locator("#map").bounding_box()
    assert 0 < box["y"] < 640 - box["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    painted = (
        "map => map.getContext('2d').getImageData(0, 0, map.width, map.height).data.filter(Boolean).length"
    )
    assert page.locator("#map").evaluate(painted) > 10_000
    page.locator("#worst button").first.tap()
    tip_of(page, "Cluster")
    page.fill("#search", "e99995")
    tip_of(page, "E99995")
    program("jq")
    (tmp_path / "example.csv").write_bytes(download(page, "Save the data"))
    assert len(curl_result(page, tmp_path)["coordinates"]) == 100_000


def test_a_file_in_a_code_page_keeps_its_names_and_what_was_passed_over_is_shown(visit, server):
    page = visit(server)
    table = ",Москва,Казань,Самара,notes\nМосква,0,720,860,\nКазань,720,0,295,x\nСамара,860,295,0,\n* in km\n"
    choose(page, "cities.csv", table.encode("cp1251"))
    shown(page)
    assert page.text_content("#reading") == (
        "Read as a matrix, encoded in windows-1251. Names are from column 1. "
        "Columns passed over: notes. Lines passed over: 5."
    )
    assert json.loads(download(page, "JSON"))["labels"] == ["Москва", "Казань", "Самара"]
