"""What the map shows. A picture of the view is SVG, so it tells what was drawn and where."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist
from scipy.stats import chi2

from tests.service.live import wait_until
from tests.service.page.using import (
    ENDLESS,
    choose,
    curl_result,
    dots_of,
    download,
    draw,
    example,
    job_of,
    legend_of,
    picture_of,
    press,
    redrawn,
    result_of,
    shown,
    tip_of,
    view_of,
)
from tests.service.plots.pictures import texts


def numbers_of(path):
    return [float(number) for number in re.findall(r"-?[\d.]+(?:e-?\d+)?", path.get("d"))]


def test_a_name_is_found_and_stays_in_view_and_the_picture_follows(visit, server):
    page = visit(server)
    labels, points = ["Köln", "twin", "other twin", "far"], [[0, 0], [9, 1], [9, 1], [4, 8]]
    draw(page, json.dumps({"points": points, "labels": labels, "groups": ["a", "", "a", "a"]}))
    shown(page)
    assert legend_of(page) == ["a", "(missing)"]
    assert "Köln" in download(page, "Coordinates").decode("utf-8-sig")
    page.fill("#search", "twin")
    tip_of(page, "Also here: other twin")
    assert "twin, other twin" in [text.text for text in view_of(page)["text"]]

    page.fill("#search", "KOLN")
    before = tip_of(page, "Köln")
    for _ in range(6):
        press(page, "Zoom in")
    page.wait_for_selector("#pdf:has-text('whole')")
    assert tip_of(page, "Köln") == pytest.approx(before, abs=1)
    assert {"Köln", "far"} & set(texts(download(page, "SVG"))) == {"Köln"}
    width = page.locator("#map").evaluate("map => map.clientWidth")
    assert Image.open(io.BytesIO(download(page, "PNG"))).width > 2 * width


def test_objects_without_names_are_counted_from_one(visit, server):
    page = visit(server)
    draw(page, '{"points": [[0, 0], [1, 2], [3, 1], [2, 2]], "metric": "braycurtis"}')
    shown(page)
    assert "zero for object 1." in page.text_content("#warnings")
    page.press("#map", "n")
    tip_of(page, "Object 1")
    assert [line[:2] for line in download(page, "Coordinates").splitlines()[1:]] == [
        b"1,",
        b"2,",
        b"3,",
        b"4,",
    ]


def test_variables_give_colours_ellipses_arrows_and_tests(visit, server):
    random = np.random.default_rng(3)
    points = random.normal(size=(30, 3)) * [3, 2, 1]
    acidity = points @ [1, -2, 2] + random.normal(size=30)
    acidity[4] = np.nan
    sites = np.where(points[:, 0] + points[:, 1] > 0, "<i>east", "west")
    table = "name,a,b,c\n" + "".join(f"s{at},{a},{b},{c}\n" for at, (a, b, c) in enumerate(points))
    variables = "name,site,pH\n" + "".join(f"s{at},{sites[at]},{acidity[at]}\n" for at in range(30)[::-1])
    page = visit(server)
    page.get_by_label("The numbers are").select_option("points")
    page.fill("[name=dimensions]", "3")
    page.click("text=Variables and statistics")
    choose(page, "variables.csv", variables.encode(), "Choose variables")
    choose(page, "table.csv", table.encode())
    shown(page)
    page.reload()
    shown(page)
    job, result = job_of(page), result_of(page)
    assert legend_of(page)[:2] == ["<i>east", "west"]
    cells = page.locator("#test-rows tr").first.locator("th, td").all_text_contents()
    assert cells[:3] == ["site", "30", f"{result['variables'][0]['permanova']['r2']:.3f}"]

    view, plane = view_of(page), np.array(result["coordinates"])[:, :2]
    scale = pdist(dots_of(view)).max() / pdist(plane).max()
    east = next(path for path in view["path"] if path.get("stroke") == view_colour(page))
    half_axes = np.sqrt(chi2.ppf(0.95, 2) * np.linalg.eigvalsh(np.cov(plane[sites != "west"].T)))
    assert numbers_of(east)[2:4] == pytest.approx(scale * half_axes[::-1], rel=0.01)

    x, y, end_x, end_y = numbers_of(next(path for path in view["path"] if path.get("stroke-width") == "1.5"))[
        :4
    ]
    known = ~np.isnan(acidity)
    slopes = np.linalg.lstsq(np.c_[plane[known], np.ones(29)], acidity[known])[0][:2]
    correlation = np.corrcoef(plane[known] @ slopes, acidity[known])[0, 1]
    tip = np.array([end_x - x, y - end_y]) / (0.42 * page.locator("#map").bounding_box()["height"] / 1.5)
    assert tip == pytest.approx(correlation * slopes / np.linalg.norm(slopes), abs=1e-3)

    page.select_option("#colour", "pH")
    assert legend_of(page)[::5] == [f"{np.nanmin(acidity):.3g}", "(missing)"]
    assert len({dot.get("fill") for dot in view_of(page)["circle"]}) > 15
    press(page, "Fit")
    assert "pH:" in texts(download(page, "SVG"))
    assert job_of(page) == job


def view_colour(page):
    return page.locator("#legend li").first.evaluate("item => item.style.getPropertyValue('--colour')")


def test_dragging_turns_three_dimensions(visit, server):
    page = visit(server)
    page.fill("[name=dimensions]", "3")
    draw(page, json.dumps({"points": (np.random.default_rng(1).normal(size=(9, 3)) * [3, 2, 1]).tolist()}))
    shown(page)
    coordinates, front = np.array(result_of(page)["coordinates"]), dots_of(view_of(page))
    press(page, "Fit")
    box = page.locator("#map").bounding_box()
    page.mouse.move(box["x"] + 50, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 50 + 150 * np.pi / 2, box["y"] + 50)  # A quarter turn.
    page.mouse.up()
    side = dots_of(view_of(page))
    scale = pdist(front).max() / pdist(coordinates[:, :2]).max()
    assert np.sort(pdist(side)) == pytest.approx(scale * np.sort(pdist(coordinates[:, 1:])), abs=2)


def test_each_further_kind_of_data_has_an_example(visit, server, tmp_path):
    page = visit(server, has_plots=True)
    example(page, "A railway graph")
    assert sum(path.get("d").count("L") for path in view_of(page)["path"]) == 60

    example(page, "Eight judges")
    page.wait_for_selector("#sources[src]")
    assert max(result_of(page)["sources"], key=lambda source: source["stress1"])["label"] == "Judge 8"

    example(page, "Ranked drinks")
    page.fill("#search", "person 40")
    tip_of(page, "A rater")
    assert b"400 of 400 pairs" in server.client.get(f"/v1/jobs/{job_of(page)}/plots/shepard").content

    example(page, "Plots with variables")
    (tmp_path / "variables.csv").write_bytes(download(page, "Save the data"))
    assert curl_result(page, tmp_path)["variables"] == result_of(page)["variables"]
    page.get_by_label("Find the features").check()
    page.get_by_label("Find how sure").check()
    page.get_by_label("Other options").fill("replicates=5")
    press(page, "Draw the map")
    wait_until(lambda: {"Best-fitting features", "95% region of a position"} <= set(legend_of(page)))


def test_codes_are_coloured_and_tested_as_groups(visit, server):
    points = np.random.default_rng(2).normal(size=(18, 2)) + np.tile([[0, 0], [6, 0], [0, 0.5]], (6, 1))
    variables = [{"name": "diet", "numbers": [1, 2, 3] * 6}]
    request = {"points": points.tolist(), "variables": variables, "include": ["variables"]}
    page = visit(server)
    draw(page, json.dumps(request))
    shown(page)
    page.select_option("#colour", "diet")
    assert legend_of(page) == ["1", "2", "3", "95% of a group"]
    assert not any("PERMANOVA" in text for text in texts(download(page, "SVG")))
    page.get_by_label("As groups").uncheck()
    assert "1.5" in legend_of(page)
    redrawn(page, lambda: press(page, "Test as groups"))
    fits = server.client.post("/v1/embeddings?group_column=diet", json=request).json()["variables"]
    r2 = f"{fits[0]['permanova']['r2']:.3f}"
    assert page.locator("#test-rows td").all_text_contents()[1] == r2
    assert any(f"R² = {r2}" in text for text in texts(download(page, "SVG")))


def test_a_found_node_shows_its_edges_and_neighbours_and_an_edge_outlasts_its_ends(visit, server):
    page = visit(server)
    example(page, "A railway graph")
    page.fill("#search", "centre")
    tip_of(page, "Centre")
    assert page.locator("#neighbours button").all_text_contents() == [f"{line}1" for line in "ABCDEF"]
    picture = picture_of(page)
    edges = np.array([numbers_of(path) for path in picture["path"] if path.get("stroke") == "#d55e00"])
    assert len(edges) == 6
    left, top, width, height = page.locator("#tip").evaluate(
        "tip => [tip.offsetLeft, tip.offsetTop, tip.offsetWidth, tip.offsetHeight]"
    )
    ends = edges.reshape(-1, 2)
    assert ((ends.max(axis=0) < [left, top]) | (ends.min(axis=0) > [left + width, top + height])).any()

    redrawn(page, lambda: draw(page, "from,to\na,b\n"))
    for _ in range(3):
        press(page, "Zoom in")
    picture = picture_of(page)
    assert (len(picture["circle"]), sum(path.get("d").count("L") for path in picture["path"])) == (0, 1)


def test_three_dimensions_turn_about_the_marked_object_at_the_scale_of_the_shown_axes(visit, server):
    page = visit(server)
    page.fill("[name=dimensions]", "3")
    points = np.random.default_rng(4).normal(size=(12, 3)) * [50, 2, 1]
    draw(page, json.dumps({"points": points.tolist()}))
    shown(page)
    page.fill("#search", "Object 7")
    before = tip_of(page, "Object 7")
    for _ in range(4):
        press(page, "Zoom in")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowUp"):
        page.press("#map", key)
    assert any(text.startswith("Turned") for text in texts(download(page, "SVG")))
    assert tip_of(page, "Object 7") == pytest.approx(before, abs=1)

    page.get_by_label("Across").select_option("3")
    box = page.locator("#map").bounding_box()
    spans = np.ptp(dots_of(picture_of(page)), axis=0) / [box["width"], box["height"]]
    assert spans.max() == pytest.approx(0.84, abs=0.01)


def test_plain_letters_find_a_name_and_every_match_is_listed(visit, server):
    labels = ["Łódź", "Tromsø", "Gießen", *(f"Site {number}" for number in range(150))]
    page = visit(server)
    points = np.random.default_rng(5).normal(size=(len(labels), 2))
    draw(page, json.dumps({"points": points.tolist(), "labels": labels}))
    shown(page)
    for typed, name in zip(["lodz", "tromso", "giessen"], labels, strict=False):
        page.fill("#search", typed)
        assert page.locator("#matches button").all_text_contents() == [name]
    page.fill("#search", "site")
    press(page, "Show more (50 left)")
    assert page.locator("#matches button").all_text_contents() == labels[3:]


def test_judges_are_ranked_and_a_small_plot_enlarges_downloads_or_says_why_not(visit, server):
    page = visit(server, has_plots=True)
    page.route("**/plots/trace?*", lambda route: route.fulfill(status=413, json={"detail": "Too large."}))
    example(page, "Eight judges")
    worst = sorted(result_of(page)["sources"], key=lambda source: -source["stress1"])
    assert page.locator("#judges li").all_text_contents() == [
        f"{s['label']}{s['stress1']:.3f}" for s in worst
    ]
    page.wait_for_selector("figure:has(#trace) :text('This plot cannot be drawn. Too large.')")
    assert "Judge 8" in texts(download(page, "SVG: sources plot"))
    small = page.locator("#sources").bounding_box()["width"]
    press(page, "Enlarge: sources plot")
    assert page.wait_for_selector("#large-plot").bounding_box()["width"] > 2 * small


def test_on_a_phone_cancel_fits_its_button_and_the_tests_show_that_they_scroll(visit, server):
    page = visit(server, viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True)
    example(page, "Plots with variables")
    box = page.locator("#tests .scrolls")

    def right_edge():
        return np.median(np.asarray(Image.open(io.BytesIO(box.screenshot())).convert("L"))[:, -2])

    assert right_edge() < 220
    box.evaluate("box => box.scrollTo(1000, 0)")
    assert right_edge() > 250
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.get_by_label("Other options").fill(ENDLESS)
    press(page, "Draw the map")
    page.wait_for_selector("#phase:has-text('Solving')")
    is_within = page.locator("#cancel").evaluate("button => button.scrollWidth <= button.clientWidth")
    path = f"/v1/jobs/{job_of(page)}"
    press(page, "Cancel")
    wait_until(lambda: server.client.get(path).status_code == 404)
    assert is_within
