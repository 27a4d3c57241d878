"""What the map shows. A picture of the view is SVG, so it tells what was drawn and where."""

import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist
from scipy.stats import chi2

from tests.service.live import wait_until
from tests.service.page.using import (
    choose,
    curl_result,
    download,
    draw,
    example,
    job_of,
    press,
    result_of,
    shown,
    tip_of,
)
from tests.service.plots.pictures import texts


def view_of(page):
    """The drawn elements by tag, from a step further out so that all are in view."""
    press(page, "Zoom out")
    root = ElementTree.fromstring(download(page, "SVG"))
    return {tag: root.findall(f"{{*}}{tag}") for tag in ("circle", "path", "text")}


def dots_of(view):
    return np.array([[float(dot.get("cx")), float(dot.get("cy"))] for dot in view["circle"]])


def numbers_of(path):
    return [float(number) for number in re.findall(r"-?[\d.]+(?:e-?\d+)?", path.get("d"))]


def legend_of(page):
    return page.locator("#legend li").all_text_contents()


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
    assert Image.open(io.BytesIO(download(page, "PNG"))).width == 2 * width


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
    assert "pH" in texts(download(page, "SVG"))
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
    page = visit(server)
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
