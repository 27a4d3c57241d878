"""Clients that offer HTTP/2 without TLS are answered in HTTP/1.1, with their body read."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from tests.service.tools import lacking, program, run

OFFER = {
    "Connection": "Upgrade, HTTP2-Settings",
    "Upgrade": "h2c",
    "HTTP2-Settings": "AAMAAABkAAQCAAAAAAIAAAAA",
}


def assert_maps(reply, distances):
    np.testing.assert_allclose(pdist(reply["coordinates"]), distances, atol=1e-6)


@pytest.mark.parametrize("size", [3, 500])
@pytest.mark.parametrize("chunked", [False, True])
def test_the_body_is_read_and_nothing_is_logged_as_a_warning(server, size, chunked):
    distances = pdist(np.random.default_rng(0).random((size, 2)))
    body = json.dumps({"distances": squareform(distances).tolist()}).encode()
    content = iter([body[:9], body[9:]]) if chunked else body
    assert_maps(server.client.post("/v1/embeddings", content=content, headers=OFFER).json(), distances)
    assert "upgrade" not in server.log().lower()
    assert "websocket" not in server.log().lower()


def test_curl(server, tmp_path):
    body, url = '{"condensed": [3, 5, 4]}', f"{server.url}/v1/embeddings"
    assert_maps(json.loads(run(program("curl"), "-s", "--http2", "-d", body, url, cwd=tmp_path)), [3, 5, 4])


def test_javas_default_client(server):
    # A bare runtime cannot run a source file, and macOS has a `javac` that only tells how to install one.
    if subprocess.run([program("javac"), "-version"], capture_output=True).returncode:
        lacking("a Java development kit")
    first, second = run(program("java"), "UseClient.java", server.url, cwd=Path(__file__).parent).splitlines()
    for reply in (first, second):
        assert_maps(json.loads(reply), [3, 5, 4])
