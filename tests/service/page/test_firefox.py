"""The main path in Firefox, through WebDriver BiDi. Playwright needs a build of its own."""

import json
import subprocess
from contextlib import ExitStack, closing, suppress

import pytest

from tests.service.live import free_port, wait_until
from tests.service.tools import package, program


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

    # So that it calls none of its maker's services.
    (tmp_path / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
    )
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
