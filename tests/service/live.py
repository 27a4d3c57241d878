"""A real `proximap serve` process, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

COMMAND = str(Path(sys.executable).with_name("proximap"))


def environment(**settings):
    """The caller's environment, with these settings in place of any it has."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PROXIMAP_")}
    return inherited | {f"PROXIMAP_{name.upper()}": str(value) for name, value in settings.items()}


def free_port():
    """A port that the system will give to no other test process while a server starts on it.

    A closed connection holds it in TIME_WAIT, which does not stop a server that sets SO_REUSEADDR.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()  # The side that closes first is the one that waits.
        return probe.getsockname()[1]


def wait_until(condition, timeout=30):
    start = time.monotonic()
    while not (outcome := condition()):
        waited = time.monotonic() - start
        assert waited < timeout, "The condition did not come true in time."
        time.sleep(min(0.02 + waited / 10, 0.15))  # Frequent requests would slow what is awaited.
    return outcome


def problem(response, status):
    """The response's problem document, checked for its form."""
    assert response.status_code == status, response.text[:500]
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 4000
    document = response.json()
    assert document["status"] == status
    assert document["type"].startswith("urn:proximap:problem:")
    assert document["title"]
    assert document["detail"]
    if status in (429, 503):
        assert int(response.headers["retry-after"]) > 0
    return document


class Server:
    def __init__(self, folder, **settings):
        self.settings = {"data_dir": Path(folder, "data"), "workers": 0} | settings
        self.data_dir = Path(self.settings["data_dir"])
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.log_path = Path(folder, "server.log")
        self.process = None

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [COMMAND, "serve", "--port", str(self.port)],
                env=environment(**self.settings),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self._is_ready, timeout=300)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log()
        with suppress(httpx.TransportError):
            return self.client.get("/readyz").status_code == 200

    def log(self):
        return self.log_path.read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.client.close()
        self.kill()
