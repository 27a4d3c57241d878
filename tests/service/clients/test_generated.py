"""Clients, generated from the committed document, against the live service."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from scipy.spatial.distance import pdist

from tests.pages import examples_of
from tests.service.tools import lacking, package, program, run

HERE = Path(__file__).parent
DOCUMENT = HERE.parents[2] / "openapi" / "openapi.json"


def check(printed):
    seen = json.loads(printed)
    assert pdist(seen.pop("solved")) == pytest.approx([3, 5, 4])
    assert pdist(seen.pop("result")) == pytest.approx([3, 5, 4])
    assert [pdist(placed) for placed in seen.pop("placed")] == [pytest.approx([3, 5, 4])] * 2
    error = ["urn:proximap:problem:invalid-input", "dimensions"]
    assert seen == {"status": "succeeded", "error": error, "plot": "PNG", "batch": ["smacof", "dimensions"]}


def test_a_typescript_client(server, tmp_path):
    node, modules = program("node"), HERE / "node_modules"
    if not modules.is_dir():
        lacking("`npm ci --prefix tests/service/clients`")
    (tmp_path / "node_modules").symlink_to(modules)
    for name in ("package.json", "use_client.ts"):
        shutil.copy(HERE / name, tmp_path)
    run(modules / ".bin/openapi-typescript", DOCUMENT, "--output", "schema.d.ts", cwd=tmp_path)
    flags = ["--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext"]
    (tmp_path / "documented.ts").write_text(*examples_of("docs/clients.md", "ts", server.url))
    run(modules / ".bin/tsc", *flags, "use_client.ts", "documented.ts", cwd=tmp_path)
    assert pdist(json.loads(run(node, "documented.js", cwd=tmp_path))) == pytest.approx([3, 5, 4])
    check(run(node, "use_client.js", server.url, cwd=tmp_path))


def test_a_python_client(server, tmp_path):
    package("openapi_python_client")
    flags = ["--meta", "none", "--fail-on-warning"]
    run("openapi-python-client", "generate", "--path", DOCUMENT, *flags, cwd=tmp_path)
    check(run(sys.executable, HERE / "use_client.py", server.url, cwd=tmp_path, PYTHONPATH="."))
    printed = run(sys.executable, "-c", *examples_of("docs/clients.md", "python", server.url), cwd=tmp_path)
    assert pdist(json.loads(printed)) == pytest.approx([3, 5, 4])
