"""A new data field, input format or result format is one file and one line in a table.

The tests make those changes to a copy of the source, and run it as users do.
"""

import io
import json
import os
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

import proximap
import proximap_service
from proximap.inputs.fields import Shape
from proximap_service.http.schemas import JSON_TYPES
from proximap_service.requests.json.body import READERS
from tests.copying import copy_of
from tests.service.live import COMMAND, Server, environment, problem

# The fields report what reached them in a warning, which every result carries.
NEW_FILES = {
    "proximap/inputs/throwaway.py": """
from proximap.inputs.problem import read_coordinates
from proximap.results import Notice

def read_heights(given, problem):
    heights = read_coordinates(given, "heights", problem)
    problem.notices.append(Notice("sampled", f"heights {heights.ravel().tolist()}"))
    return heights

def read_colours(given, problem):
    problem.notices.append(Notice("sampled", f"colours {list(given)}"))

def halves_as_pairs(given):
    return {"pairs": type(given)(given.first, given.second, 2 * given.distance)}
""",
    "proximap_service/formats/throwaway.py": """
import numpy as np
from proximap import Data
from proximap_service.formats.result import FileData

def read_raw(file, options, budget, charset):
    return FileData(Data(condensed=np.frombuffer(file.read()[4:])), "raw")

def write_shape(result, names=None):
    return [repr(result.coordinates.shape).encode()]
""",
}
# In each file: the line before which the new ones go, what they import, and the lines.
NEW_LINES = {
    "proximap/inputs/data.py": (
        "    reading: Reading | None",
        "from proximap.inputs.throwaway import *",
        """    heights: Any = data_field("table", "How high.", read=read_heights)
    colours: Any = data_field("strings", "Which colour.", read=read_colours)
    halves: Any = source_field("pairs", "Half of each distance.", None, restate=halves_as_pairs)
    forgotten: Any = data_field("vector", "Nothing reads it.")
""",
    ),
    "proximap_service/formats/reader.py": (
        "    InputFormat((NPY",
        "from proximap_service.formats.throwaway import *",
        '    InputFormat((b"RAW1",), "application/x-raw", read_raw),\n',
    ),
    "proximap_service/formats/writers/__init__.py": (
        '    "csv": ',
        "from proximap_service.formats.throwaway import *",
        '    "shape": ResultFormat("text/x-shape", write_shape, needs=("coordinates",)),\n',
    ),
}
BODY = {"condensed": [3, 4, 5], "heights": [[1], [2], [3]], "colours": ["r", "g", "b"], "method": "classical"}
ECHO = ["heights [1.0, 2.0, 3.0]", "colours ['r', 'g', 'b']"]


@pytest.fixture(scope="module", autouse=True)
def changed_source(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    for package in (proximap, proximap_service):
        copy_of(package, root)
    for name, text in NEW_FILES.items():
        (root / name).write_text(text)
    for name, (following, imports, lines) in NEW_LINES.items():
        text = (root / name).read_text()
        assert text.count(following) == 1
        (root / name).write_text(f"{imports}\n{text.replace(following, lines + following)}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(root), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def changed(tmp_path_factory, changed_source):
    with Server(tmp_path_factory.mktemp("server"), workers=1) as server:
        yield server.client


def echo(result):
    return [notice["message"] for notice in result["warnings"] if notice["code"] == "sampled"]


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def run(*command):
    return subprocess.run(command, env=environment(), capture_output=True, text=True)


def solved_as_job(client, body):
    url = client.post("/v1/jobs", json=body).headers["location"]
    job = client.get(url, headers={"Prefer": "wait=60"}).json()
    return job["id"], client.get(f"{url}/result").json()


def test_python_takes_the_fields_and_refuses_others():
    script = (
        f"import proximap; print(proximap.embed(**{BODY}).warnings); proximap.embed(condensed=[1], %s=[1])"
    )
    unknown, unread = (run(sys.executable, "-c", script % name) for name in ("widths", "forgotten"))
    assert all(message in unknown.stdout for message in ECHO)
    assert "Unknown option 'widths'" in unknown.stderr
    assert "`forgotten` is declared without a function that reads it" in unread.stderr


def test_json_and_npz_carry_the_fields(changed):
    assert echo(changed.post("/v1/embeddings", json=BODY).json()) == ECHO
    arrays = npz(**{name: BODY[name] for name in ("condensed", "heights", "colours")})
    assert echo(changed.post("/v1/embeddings", content=arrays).json()) == ECHO
    scored = {"condensed": [3, 4, 5], "coordinates": np.eye(3).tolist(), "heights": [[1]]}
    assert problem(changed.post("/v1/evaluations", json=scored), 422)["field"] == "heights"


def test_unregistered_names_are_refused(changed):
    for body in (json.dumps(BODY | {"widths": [1]}), npz(condensed=[3, 4, 5], widths=[1])):
        assert "'widths'" in problem(changed.post("/v1/embeddings", content=body), 422)["detail"]


def test_a_job_stores_the_fields_and_from_job_reuses_them(changed):
    job_id, result = solved_as_job(changed, BODY)
    assert echo(result) == ECHO
    assert echo(changed.post("/v1/embeddings", json={"from_job": job_id}).json()) == ECHO
    again = changed.post("/v1/embeddings", json={"from_job": job_id, "heights": [[7], [8], [9]]})
    assert echo(again.json()) == ["heights [7.0, 8.0, 9.0]", ECHO[1]]


def test_the_fields_are_in_the_fingerprint(changed):
    def submit(**other):
        return changed.post("/v1/jobs", json=BODY | other, headers={"Idempotency-Key": "once"})

    assert submit().json()["id"] == submit().json()["id"]
    for other in ({"heights": [[1], [2], [4]]}, {"colours": ["r", "g", "g"]}, {"colours": None}):
        assert "Idempotency-Key" in submit(**other).json()["detail"]


def test_a_new_form_of_the_dissimilarities(changed):
    halves = {"from": ["a", "a", "b"], "to": ["b", "c", "c"], "distance": [1.5, 2, 2.5]}
    wanted = changed.post("/v1/embeddings", json={"pairs": halves | {"distance": [3, 4, 5]}}).json()
    arrays = npz(**{f"halves.{name}": column for name, column in halves.items()})
    job_id, stored = solved_as_job(changed, {"halves": halves})
    bodies = (json.dumps({"halves": halves}), arrays, json.dumps({"from_job": job_id}))
    for result in (stored, *(changed.post("/v1/embeddings", content=body).json() for body in bodies)):
        np.testing.assert_allclose(result["coordinates"], wanted["coordinates"], atol=1e-6)
    problem(changed.post("/v1/embeddings", json={"halves": halves, "condensed": [3, 4, 5]}), 422)


def test_openapi_describes_the_fields(changed):
    schemas = changed.get("/openapi.json").json()["components"]["schemas"]
    for request in ("EmbeddingRequest", "EvaluationRequest"):
        assert schemas[request]["properties"]["heights"]["description"] == "How high."
    assert "`halves`" in schemas["EmbeddingRequest"]["description"]


def test_the_service_reads_and_writes_the_formats(changed):
    raw, headers = b"RAW1" + np.array([3.0, 4, 5]).tobytes(), {"Content-Type": "application/x-raw"}
    assert changed.post("/v1/embeddings", content=raw, headers=headers).json()["reading"]["format"] == "raw"
    assert changed.post("/v1/embeddings", json=BODY, headers={"Accept": "text/x-shape"}).text == "(3, 2)"


def test_the_command_has_the_field_and_the_formats(tmp_path):
    (data := tmp_path / "data").write_bytes(b"RAW1" + np.array([3.0, 4, 5]).tobytes())
    (heights := tmp_path / "heights.csv").write_text("height\n1\n2\n3\n")
    done = run(COMMAND, "embed", data, "--heights", heights, "--format", "shape")
    assert done.stdout == "(3, 2)"
    assert ECHO[0] in done.stderr


def test_every_shape_can_be_read_and_described():
    assert set(READERS) == set(JSON_TYPES) == set(get_args(Shape))
