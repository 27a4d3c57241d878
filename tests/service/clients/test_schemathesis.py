"""Seeded random requests: none causes a 500, and every reply matches the document."""

import re

from tests.service.tools import package, run

# A schema cannot say that a matrix is symmetric, so many requests that match it rightly get a 422.
FLAGS = (
    "--seed 1 --generation-database none --checks all --exclude-checks positive_data_acceptance --no-color"
)
# A batch answers 200 and gives a bad request its error. Its requests' fields are covered as embeddings.
BATCHES = """
[[operations]]
include-path = "/v1/batches"
checks.negative_data_rejection.enabled = false
phases.coverage.enabled = false
"""


def test_no_reply_departs_from_the_document(start_server, cities, tmp_path):
    package("schemathesis")
    server = start_server(workers=1, api_keys="ann:secret", max_time_limit=0.2)
    key = {"Authorization": "Bearer secret"}
    job = server.client.post("/v1/jobs", json=cities, headers=key).json()["id"]
    assert server.client.get(f"/v1/jobs/{job}", headers=key | {"Prefer": "wait=60"}).json()["finished_at"]
    # What reads a job gets one that has succeeded. Random ids would meet only 404s.
    (tmp_path / "schemathesis.toml").write_text(
        f'[[operations]]\ninclude-method = "GET"\nparameters = {{ "path.id" = "{job}" }}\n{BATCHES}'
    )
    arguments = [
        "run",
        f"{server.url}/openapi.json",
        "--header",
        "Authorization: Bearer secret",
        *FLAGS.split(),
    ]
    phases = ["--phases", "examples,coverage,fuzzing", "--max-examples", "15"]
    printed = run("schemathesis", *arguments, *phases, cwd=tmp_path)
    assert int(re.search(r"(\d+) generated", printed)[1]) > 300
    assert '"route":"/v1/jobs/{id}/plots/map","status":200' in server.log().replace(" ", "")
    assert '"status":500' not in server.log().replace(" ", "")
