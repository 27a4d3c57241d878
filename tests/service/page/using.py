"""What a user does on the page."""

import json
from xml.etree import ElementTree

import numpy as np

from tests.service.tools import program, run

ENDLESS = "method=smacof tolerance=0 max_iterations=1000000 starts=10000"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settle(page):
    page.wait_for_function(
        "() => working.hidden && !(result.hidden && error.hidden) && (changed.hidden || !error.hidden)"
    )


def shown(page):
    """Wait for the map of what the form holds."""
    settle(page)
    assert not page.is_visible("#error"), page.text_content("#error")


def refusal(page):
    return page.wait_for_selector("#error").text_content()


def example(page, title):
    if not page.get_by_role("button", name=title, exact=True).is_visible():
        page.click("text=More examples")
    press(page, title)
    page.wait_for_selector(f"#title:text-is('{title}'), #error:visible")
    shown(page)


def draw(page, text):
    page.fill("#text", text)
    press(page, "Draw the map")


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path().read_bytes()


def result_of(page):
    return json.loads(download(page, "JSON"))


def job_of(page):
    return page.evaluate("location.hash").removeprefix("#job=")


def tip_of(page, name):
    """Where the tip that names this object stands."""
    return page.wait_for_selector(f"#tip:has-text('{name}')").evaluate(
        "tip => [tip.offsetLeft, tip.offsetTop]"
    )


def curl_result(page, folder, **variables):
    program("curl")
    return json.loads(run("sh", "-c", page.text_content("#curl"), cwd=folder, **variables))


def choose(page, name, content, button="Choose a file"):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files({"name": name, "mimeType": "application/vnd.ms-excel", "buffer": content})


def paste(page, text, target="body"):
    """Through the real clipboard."""
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.focus("#title" if target == "body" else target)
    page.keyboard.press("Control+V")


def role(page, column):
    """The menu for a column's role."""
    return page.locator(f"#preview label:has(span:text-is('{column}')) select")


def redrawn(page, action):
    """Do something that makes a new map, and wait for that."""
    before = job_of(page)
    action()
    page.wait_for_function("id => location.hash.slice(5) !== id", arg=before)
    shown(page)


def view_of(page):
    """The elements of the picture by tag, from a step further out so that all are in view."""
    press(page, "Zoom out")
    return picture_of(page)


def picture_of(page):
    root = ElementTree.fromstring(download(page, "SVG"))
    return {tag: root.findall(f"{{*}}{tag}") for tag in ("circle", "path", "text")}


def dots_of(view):
    return np.array([[float(dot.get("cx")), float(dot.get("cy"))] for dot in view["circle"]])


def legend_of(page):
    return page.locator("#legend li").all_text_contents()
