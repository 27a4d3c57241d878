"""The main path in Firefox, through WebDriver BiDi. Playwright needs a build of its own."""

import json
import subprocess
from contextlib import ExitStack, closing, suppress

import pytest

from tests.service.live import free_port, wait_until
from tests.service.page.using import ENDLESS
from tests.service.plots.pictures import texts
from tests.service.tools import package, program

ENTER = "\ue007"


class Tab:
    def __init__(self, connection):
        self.connection, self.faults = connection, []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self.connection.recv()))["type"] == "event":
            self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def evaluate(self, expression):
        target = {"context": self.context}
        reply = self.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return reply["result"]

    def wait_for(self, expression):
        wait_until(lambda: self.evaluate(f"Boolean({expression})")["value"], timeout=60)

    def perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def click(self, selector):
        target = self.evaluate(f"document.querySelector({selector!r})")
        self.evaluate(f"document.querySelector({selector!r}).scrollIntoView({{ block: 'nearest' }})")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": target}}
        self.perform("pointer", [move, *({"type": way, "button": 0} for way in ("pointerDown", "pointerUp"))])

    def type(self, text):
        self.perform("key", [{"type": way, "value": key} for key in text for way in ("keyDown", "keyUp")])


@pytest.fixture
def tab(tmp_path):
    package("websocket")
    from websocket import create_connection

    def connected():
        with suppress(ConnectionRefusedError):
            address = f"ws://127.0.0.1:{port}/session"
            return create_connection(address, timeout=60, suppress_origin=True, http_no_proxy=["127.0.0.1"])

    preferences = {
        "network.dns.disabled": True,  # So that it calls none of its maker's services.
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (tmp_path / "user.js").write_text("".join(lines))
    firefox, port = program("firefox-esr", "firefox"), free_port()
    command = [firefox, "--headless", "--profile", tmp_path, f"--remote-debugging-port={port}"]
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command))
        stack.callback(process.terminate)
        yield Tab(stack.enter_context(closing(wait_until(connected, timeout=60))))


def test_a_map_is_drawn_reloaded_and_searched(tab, server):
    tab.send("browsingContext.navigate", context=tab.context, url=server.url, wait="complete")
    tab.click("#examples + details summary")
    tab.click("#more-examples button")
    tab.wait_for("document.querySelector('#test-rows tr')")
    tab.send("browsingContext.reload", context=tab.context, wait="complete")
    tab.wait_for("legend.textContent.includes('Meadow') && shepard.naturalWidth")
    tab.click("#search")
    tab.type("plot 17")
    tab.wait_for("tip.textContent.startsWith('Plot 17\\nhabitat: Meadow')")
    tab.wait_for("map.getContext('2d').getImageData(0, 0, map.width, map.height).data.some(Boolean)")
    assert tab.faults == []


def test_a_reading_is_corrected_and_a_picture_is_saved_and_another_s_job_is_left(
    tab, server, cities, tmp_path
):
    tab.send("browsingContext.navigate", context=tab.context, url=server.url, wait="complete")
    tab.click("#text")
    tab.type("1\n2,5\n3,6,7".replace("\n", ENTER))
    tab.click("#draw")
    tab.wait_for("!error.hidden && !preview.hidden")
    tab.evaluate("layout.row_labels.focus()")
    tab.type("N")
    tab.wait_for("size.textContent.startsWith('3 objects')")

    tab.click("#zoom-out")
    tab.click("#downloads [value=svg]")
    picture = tmp_path / "map.svg"
    wait_until(lambda: picture.exists() and picture.read_bytes().endswith(b"</svg>"))
    assert {"1", "2", "3", "Dimension 1", "First column: Names"} <= set(texts(picture.read_bytes()))

    path = server.client.post(f"/v1/jobs?{ENDLESS.replace(' ', '&')}", json=cities).headers["Location"]
    try:
        tab.evaluate(f"location.hash = 'job={path.rpartition('/')[2]}'")
        tab.wait_for("cancel.textContent === 'Stop watching' && phase.textContent.startsWith('Solving')")
        tab.click("#cancel")
        tab.wait_for("working.hidden")
        assert server.client.get(path).json()["status"] == "running"
    finally:
        server.client.delete(path)
    assert tab.faults == []
