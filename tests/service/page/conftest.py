import re

import pytest

from tests.service.tools import package, program

# Without a graphics card Chromium would emulate one, which takes most of its time.
FLAGS = ["--disable-gpu", "--disable-software-rasterizer"]
SMALL_PLOTS = re.compile("/plots/(shepard|scree|trace|sources)")


@pytest.fixture(scope="module")
def browser():
    package("playwright")
    chromium = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a service's page. It must raise no error, break no rule of its policy and call no other host."""
    faults, contexts = [], []

    def opened(server, address=None, has_plots=False, **device):
        contexts.append(context := browser.new_context(**device))
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda sent: f"{server.url}/" in sent.url or faults.append(sent.url))
        if not has_plots:  # Drawing them takes longer than all else that a test does.
            context.route(SMALL_PLOTS, lambda route: route.fulfill(status=409, json={"detail": "Left out."}))
        page.goto(address or server.url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
