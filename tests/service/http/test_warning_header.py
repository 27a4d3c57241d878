"""The header that carries warnings where the reply's format cannot."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from proximap.results import Notice
from proximap_service.cli.commands import main
from proximap_service.warning_header import MOST_BYTES, NAME, header_of

LABELS = ["a", 'Köln 😀"\r\nSet-Cookie: x', "c", "d", "e"]
BODY = {"points": [[1, 2], [0, 0], [3, 1], [2, 2], [5, 1]], "labels": LABELS, "metric": "braycurtis"}
FORMATS = ["csv", "npy", "ordination"]


@pytest.fixture(scope="module")
def job(client):
    path = f"/v1/jobs/{client.post('/v1/jobs', json=BODY).json()['id']}"
    client.get(path, headers={"Prefer": "wait=60"})
    return path


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_has_the_warnings_of_the_json(client, job, name):
    whole = client.get(f"{job}/result")
    assert "Köln" in whole.json()["warnings"][0]["message"]
    assert NAME not in whole.headers
    for reply in (
        client.post(f"/v1/embeddings?format={name}", json=BODY),
        client.get(f"{job}/result?format={name}"),
    ):
        assert json.loads(reply.headers[NAME]) == whole.json()["warnings"]
        assert "set-cookie" not in reply.headers


def test_a_plot_and_an_alignment_have_them(client, job):
    assert json.loads(client.get(f"{job}/plots/trace").headers[NAME])[0]["code"] == "empty_objects"
    line = {"coordinates": [[0, 0], [1, 0], [2, 0]], "target": [[0, 0], [0, 1], [0, 2]]}
    assert "mirror_ambiguous" in client.post("/v1/alignments?format=csv", json=line).headers[NAME]


def test_a_reply_that_travels_as_a_file_has_them(client):
    points = np.random.default_rng(0).random((2000, 3))
    points[0] = 0
    labels = [f"{number:0>900}" for number in range(2000)]
    body = BODY | {"points": points.tolist(), "labels": labels, "method": "classical"}
    reply = client.post("/v1/embeddings?format=csv", json=body)
    assert (len(reply.text.splitlines()), "empty_objects" in reply.headers[NAME]) == (2001, True)


def test_a_result_without_warnings_has_no_header(client):
    assert (
        NAME not in client.post("/v1/embeddings?format=csv", json={"condensed": [3, 5, 4, 4, 5, 3]}).headers
    )


def test_long_messages_are_cut_and_short_ones_and_all_codes_kept():
    warnings = [Notice("skipped_numbers", "😀\r\n\x7f\0" * 5000), Notice("poor_fit", "Short.")]
    header = header_of(warnings)
    assert (header.isascii(), header.isprintable()) == (True, True)
    assert MOST_BYTES - 20 < len(header) <= MOST_BYTES
    cut, short = json.loads(header)
    assert warnings[0].message.startswith(cut["message"].removesuffix("..."))
    assert short == vars(warnings[1])
    assert len(header_of(warnings * 100)) <= MOST_BYTES


@pytest.mark.parametrize("name", ["json", *FORMATS])
def test_the_command_warns_on_standard_error_in_every_format(name):
    result = CliRunner().invoke(main, ["embed", "-", "--format", name], json.dumps(BODY))
    assert result.stderr.startswith("Warning: All counts are zero")
    assert b"Warning:" not in result.stdout_bytes
