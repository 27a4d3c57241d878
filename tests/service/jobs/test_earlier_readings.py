"""Jobs that were made from files before a `reading` had its delimiter, decimal mark and skipped numbers."""

import io
import json
import shutil
from pathlib import Path

import httpx
import pytest

from proximap import Reading
from proximap.operations.embed import EMBED
from proximap_service.calls import read_call
from proximap_service.cli.environment import job_limits
from proximap_service.jobs.contents import fingerprint, read_request, read_result, view_result

JOB = "bf0292979bca289429d23d84946c8b8b"
EARLIER = {
    "format": "points",
    "encoding": "ascii",
    "objects": 4,
    "label_column": "name",
    "ignored_columns": ["note"],
    "skipped_lines": [1],
}
MATRIX = ",a,b,c\na,0,3,4\nb,3,0,5\nc,4,5,0\n"
TABLE = "name,x,y\na,1.5,2\nb,3,1\nc,0.5,7\n"
VARIABLES = "id,pH,soil\na,7,clay\nb,5.5,sand\nc,6,clay\n"


def test_such_a_job_opens_and_can_be_reused(start_server, tmp_path):
    store = shutil.copytree(Path(__file__).with_name("store_v2"), tmp_path / "data")
    folder, whole = store / "jobs" / JOB, Reading(**EARLIER)
    for name in ("request.json", "result/summary.json", "result/embedding.json"):
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | {"reading": EARLIER}))
    assert read_request(folder).data.reading == whole
    assert read_result(folder / "result").reading == view_result(folder / "result").reading == whole

    client = start_server(data_dir=store).client
    result = client.get(f"/v1/jobs/{JOB}/result").json()
    assert result["reading"] == EARLIER
    for path in ("result?format=csv", "result?format=ordination", "plots/map"):
        assert client.get(f"/v1/jobs/{JOB}/{path}").status_code == 200
    for route in ("embeddings", "readings"):
        assert client.post(f"/v1/{route}", json={"from_job": JOB}).json()["reading"] == vars(whole)
    assert client.post("/v1/projections", json={"embedding": result, "distances": [[1, 2, 2, 1]]}).is_success


@pytest.mark.parametrize(
    ("files", "query", "digest"),
    [
        ({"data": MATRIX}, [], "1292bc199d158653"),
        ({"data": TABLE}, [("input", "points")], "3036e6c27dbda4f0"),
        ({"data": MATRIX, "weights": MATRIX, "initial": TABLE}, [], "b8bf8fd76d1bf888"),
        ({"data": MATRIX, "variables": VARIABLES}, [], "58aaae671b106911"),
    ],
)
def test_files_keep_the_fingerprint_that_their_idempotency_key_was_stored_with(files, query, digest):
    sent = httpx.Request("POST", "/", files=files)
    call = read_call(EMBED, io.BytesIO(sent.read()), sent.headers["content-type"], query, job_limits())
    assert fingerprint(call.data, call.options, None, call.unresolved)[:16] == digest
