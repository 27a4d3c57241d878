"""`proximap inspect`."""

import json

from click.testing import CliRunner

from proximap_service.cli.commands import main

TABLE = "name,kind,x,y\nOslo,north,1.5,2\nRome,south,0,0\nLima,south,0.25,7\n"
FLAGS = "- --input points --group-column kind --metric braycurtis"


def run(line, text=TABLE):
    return CliRunner().invoke(main, line, text, catch_exceptions=False)


def test_it_prints_an_account_and_warns_on_standard_error():
    result = run(f"inspect {FLAGS}")
    assert result.stdout.startswith("Data       points, of 3 objects\nFile       ")
    assert "Variables  groups: categories, 2 distinct, 0 missing\n" in result.stdout
    assert result.stdout.endswith(
        "\nlabel  group     x  y\nOslo   north   1.5  2\nRome   south     0  0\nLima   south  0.25  7\n"
    )
    assert result.stderr.startswith("Warning: All counts are zero")


def test_its_json_is_that_of_the_route(client, tmp_path):
    reply = client.post("/v1/readings?input=points&group_column=kind&metric=braycurtis", content=TABLE)
    run(f"inspect {FLAGS} -o {tmp_path / 'reading.json'}")
    assert (tmp_path / "reading.json").read_text() == run(f"inspect {FLAGS} --format json").stdout
    assert json.loads((tmp_path / "reading.json").read_text()) == reply.json()


def test_it_refuses_as_embed_does():
    dry, real = (run(f"{name} -", ",a,b\na,0,-1\nb,-1,0\n") for name in ("inspect", "embed"))
    assert (dry.exit_code, dry.stdout, dry.stderr) == (1, "", real.stderr)


def test_a_label_cannot_steer_the_terminal():
    body = {"condensed": [3, 4, 5], "labels": ["a\x1b[2J", "b\nc", "d"]}
    lines = run("inspect -", json.dumps(body)).stdout.splitlines()
    assert lines[-4].split() == ["label", r"a\x1b[2J", r"b\nc", "d"]
