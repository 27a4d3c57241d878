"""Each download holds what the screen shows."""

import csv
import io
import json
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.service.page.using import (
    dots_of,
    download,
    draw,
    example,
    picture_of,
    press,
    result_of,
    shown,
    tip_of,
)
from tests.service.plots.pictures import texts
from tests.service.tools import program

POINTS = [[0, 0], [9, 1], [4, 8], [2, 5], [7, 4]]
BLUE = [0, 114, 178]


def blue_centre(content, scale):
    """The mean place and the spread of a picture's dots, in the page's pixels."""
    pixels = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"), int)
    places = np.argwhere(np.abs(pixels - BLUE).sum(axis=2) < 30)[:, ::-1] / scale
    return places.mean(axis=0), places.std(axis=0)


@pytest.fixture
def page(visit, server):
    page = visit(server)
    draw(page, json.dumps({"points": POINTS}))
    shown(page)
    return page


@pytest.mark.parametrize("zooms", [0, 1])
def test_the_pictures_have_the_dots_where_the_screen_has_them(page, zooms):
    for _ in range(zooms):
        press(page, "Zoom in")
    dots = dots_of(picture_of(page))
    centre, spread = blue_centre(page.locator("#map").screenshot(), 1)
    assert centre == pytest.approx(dots.mean(axis=0), abs=6)
    assert blue_centre(download(page, "PNG"), 2)[1] == pytest.approx(spread, abs=4)


def test_the_axes_of_a_picture_give_the_coordinates(page):
    picture, coordinates = picture_of(page), np.array(result_of(page)["coordinates"])
    ticks = [float(path.get("d")[1:].split()[0]) for path in picture["path"] if path.get("d").endswith("v4")]
    below = [
        text
        for text in picture["text"]
        if float(text.get("y")) == page.locator("#map").bounding_box()["height"] + 18
    ]
    line = np.polyfit(ticks, [float(text.text) for text in below], 1)
    assert np.sort(np.polyval(line, dots_of(picture)[:, 0])) == pytest.approx(
        np.sort(coordinates[:, 0]), abs=0.01
    )


def test_a_click_that_slips_keeps_the_whole_picture_with_names_axes_and_caption(page):
    before = dots_of(picture_of(page))
    x, y = before[0]
    page.locator("#map").hover(position={"x": x, "y": y})
    box = page.locator("#map").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + x + 1, box["y"] + y + 1)
    page.mouse.up()
    tip_of(page, "Object")
    assert (dots_of(picture_of(page)) == before).all()
    names = {f"Object {number}" for number in range(1, 6)}
    assert names | {"Dimension 1", "Dimension 2", "5 objects"} <= set(texts(download(page, "SVG")))
    pdf = subprocess.run(
        [program("pdftotext"), "-", "-"], input=download(page, "PDF"), capture_output=True, check=True
    )
    assert names <= set(pdf.stdout.decode().splitlines())


def test_a_found_object_is_marked_and_named_in_a_crowd_and_the_legend_names_its_variable(visit, server):
    page = visit(server)
    example(page, "700 in clusters")
    page.fill("#search", "C333")
    press(page, "Zoom in")
    picture = picture_of(page)
    assert {"C333", "cluster:"} <= {text.text for text in picture["text"]}
    assert sum(path.get("stroke-width") == "2" and "a" in path.get("d") for path in picture["path"]) == 1
    with page.expect_request("**/plots/map?*mark=332*"):
        assert download(page, "PDF of the whole").startswith(b"%PDF")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({}, ["1", "2", "3", "4", "rater 1", "rater 2", "rater 3"]),
        ({"rater_labels": ["7", "8", "9"]}, ["1", "2", "3", "4", "7", "8", "9"]),
        ({"labels": ["10", "20", "30", "40"]}, ["10", "20", "30", "40", "rater 1", "rater 2", "rater 3"]),
    ],
)
def test_the_coordinates_of_rankings_have_the_raters_as_the_page_numbers_them(visit, server, names, expected):
    page = visit(server)
    draw(page, json.dumps({"preferences": [[1, 2, 3, 4], [4, 3, 1, 2], [2, 1, 4, 3]], **names}))
    shown(page)
    rows, result = (
        list(csv.reader(download(page, "Coordinates").decode("utf-8-sig").splitlines()))[1:],
        result_of(page),
    )
    assert [row[0] for row in rows] == expected
    assert [list(map(float, row[1:3])) for row in rows] == result["coordinates"] + result["raters"][
        "coordinates"
    ]
