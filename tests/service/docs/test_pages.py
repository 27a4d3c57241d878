"""Each page's examples run one after the other, as they are printed, and its links lead somewhere."""

import json
import re
import sys
from typing import get_args

import pytest

from proximap.results import WarningCode
from tests.conftest import ROOT
from tests.pages import FENCED, PAGES, examples_of, text_of
from tests.service.docs.samples import samples
from tests.service.live import problem
from tests.service.tools import package, program, run

# These install something, or start a service. tests/service/clients and deployment cover most of that.
SETTING_UP = re.compile(r"\b(docker|kubectl|make|npm|pip|openapi-generator-cli|proximap serve)\b")
# Any refusal or failure ends the script.
STRICTLY = 'set -euo pipefail; curl() { command curl --fail-with-body --silent --show-error "$@"; }\n'
# Other tests run these pages' Python and check its answers: tests/core/test_*_page.py and test_generated.py.
RUN_ELSEWHERE = {"docs/clients.md", "docs/python.md", "docs/statistics.md"}
OPERATIONS = "docs/operations.md"


def commands_of(page, url=None):
    return [example for example in examples_of(page, "sh", url) if not SETTING_UP.search(example)]


@pytest.fixture
def folder(tmp_path, cities):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for name, content in samples(cities).items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def run_commands(page, server, folder, *further):
    script = "\n".join([*commands_of(page, server.url), *further])
    for name in re.findall(r"\b(?:curl|jq|openssl|sqlite3)\b", script):
        program(name)
    return run(program("bash"), "-c", STRICTLY + script, cwd=folder, PROXIMAP_DATA_DIR=str(server.data_dir))


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page) and page != OPERATIONS])
def test_the_commands_succeed(page, server, folder):
    assert not re.search(r'"status": ?"failed"', run_commands(page, server, folder))


def test_the_operators_commands_give_valid_settings_and_a_backup(start_server, folder, cities):
    server = start_server()
    job = server.client.post("/v1/jobs", json=cities).json()["id"]
    # The command checks the settings that the page exports.
    run_commands(OPERATIONS, server, folder, "proximap embed examples/cities.json")
    restored = start_server(data_dir=folder / "backup", workers=1).client
    assert restored.get(f"/v1/jobs/{job}", headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples_of(page, "python") and page not in RUN_ELSEWHERE]
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    if "skbio" in (code := "\n".join(examples_of(page, "python"))):
        package("skbio")
    monkeypatch.chdir(tmp_path)
    exec(code, {})


def test_the_request_and_the_error_on_the_api_s_page_are_real_ones(client):
    request, error = map(json.loads, examples_of("docs/api.md", "json"))
    assert client.post("/v1/embeddings", json=request).json()["labels"] == ["a", "b", "c"]
    assert client.post("/v1/embeddings", json=request | {"dimensions": 0}).json() == error


@pytest.mark.parametrize("page", ["options", "results"])
def test_the_reference_is_that_of_the_declarations(page):
    derived = run(sys.executable, ROOT / "scripts" / "reference.py", page, cwd=ROOT)
    assert derived.strip() == text_of(f"docs/{page}.md").strip(), "Run `make derived`."


def test_every_warning_is_explained():
    section = text_of("docs/api.md").partition("## Warnings")[2].partition("## Errors")[0]
    first_cells = "".join(re.findall(r"^\|[^|]+", section, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(get_args(WarningCode))


def test_the_ambiguous_file_can_be_read_in_both_ways(client):
    def send(**options):
        return client.post("/v1/embeddings", content=examples_of("docs/files.md", "text")[0], params=options)

    assert "row_labels" in problem(send(), 422)["detail"]
    assert [len(send(row_labels=each).json()["coordinates"]) for each in (True, False)] == [3, 4]


def test_the_table_of_variables_is_matched_by_label(client):
    data = json.dumps({"condensed": [3, 5, 4], "labels": ["L2S155", "other", "L1S8"]})
    files = {"data": data.encode(), "variables": examples_of("docs/files.md", "text")[1].encode()}
    reply = client.post("/v1/embeddings?group_column=body-site", files=files).json()
    assert reply["groups"][::2] == ["left palm", "gut"]


def anchors_of(path):
    """As GitHub names the headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", path.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"
