import gzip
import json
import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from proximap_service.cli.commands import main
from tests.service.live import COMMAND, environment
from tests.service.plots.pictures import texts

CITIES = Path(__file__).parents[3] / "examples" / "cities.json"
TABLE = "name;kind;note;a;b\nw;x;?;1,5;2\nv;x;?;4;0\nu;y;?;9;3,5\nt;y;?;2;8\n"


def embed(*arguments, status=0, **given):
    result = CliRunner().invoke(main, ["embed", *map(str, arguments)], catch_exceptions=False, **given)
    assert result.exit_code == status, result.output
    return result


def test_a_file_and_flags_give_what_the_service_gives(client):
    query = "input=points&group_column=kind&ignore_columns=note&standardize=true&metric=minkowski&p=3&seed=4"
    flags = "--input points --group-column kind --ignore-columns note --standardize --metric minkowski --p 3"
    served = client.post(f"/v1/embeddings?{query}&time_limit=9", content=TABLE).json()
    result = json.loads(embed("-", *flags.split(), "--seed=4", "--time-limit=9", input=TABLE).stdout)
    assert result.keys() == served.keys()
    for part in ("coordinates", "labels", "groups", "stress", "options"):
        assert result[part] == served[part]


def test_flags_override_a_json_body_s_options():
    body = json.dumps({"condensed": [3, 5, 4], "dimensions": 3, "method": "smacof"})
    options = json.loads(embed("-", "--dimensions", 1, input=body).stdout)["options"]
    assert (options["dimensions"], options["method"], options["time_limit"]) == (1, "smacof", None)


def test_the_names_of_the_outputs_choose_their_formats(client, tmp_path):
    printed = embed(CITIES, "-o", tmp_path / "map.csv", "--plot", tmp_path / "map.svg")
    served = client.post("/v1/embeddings", content=CITIES.read_bytes(), headers={"Accept": "text/csv"})
    assert printed.output == ""
    assert (tmp_path / "map.csv").read_bytes() == served.content
    assert "Athens" in texts((tmp_path / "map.svg").read_bytes())
    embed(CITIES, "--plot", tmp_path / "fit.PNG", "--plot-kind", "shepard")
    assert (tmp_path / "fit.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("flag", "value"), [("--plot-kind", "shepard"), ("--plot-colour", "kind")])
def test_a_plot_s_flag_is_refused_without_a_file_to_draw_into(flag, value):
    assert f"{flag} needs --plot" in embed(CITIES, flag, value, status=2).stderr


def test_warnings_stay_out_of_the_result():
    printed = embed("-", "--format", "csv", input='{"condensed": [3, 5, 4, 4, null, 3]}')
    assert len(printed.stdout.splitlines()) == 5
    assert "Warning: 1 of 6 pairs" in printed.stderr


@pytest.mark.parametrize(
    ("content", "flags", "told"),
    [
        (b"", [], "empty"),
        (b"0,3,5\n3,0,-4\n5,-4,0\n", [], "line"),
        (b'{"condensed": [3, 5', [], "JSON"),
        (b'{"from_job": "x"}', [], "running service"),
        (b"{}", [], "exactly one"),
        (gzip.compress(b"0,3\n3,0\n")[:-6], [], "gzip"),
        (b"0,3\n3,0\n", ["--dimensions", "two"], "`dimensions` must be a whole number"),
        (b"0,3\n3,0\n", ["--steps", "2"], "does not apply"),
        (b'{"condensed": [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}', [], "PROXIMAP_JOB_MAX_OBJECTS"),
    ],
)
def test_bad_input_is_told_in_a_sentence_and_spares_an_earlier_result(tmp_path, content, flags, told):
    (output := tmp_path / "map.json").write_text("earlier")
    printed = embed("-", "-o", output, *flags, input=content, status=1, env={"PROXIMAP_JOB_MAX_OBJECTS": "4"})
    assert told.lower() in printed.stderr.lower()
    assert output.read_text() == "earlier"


def test_targets_are_checked_before_the_solve(tmp_path):
    (source := tmp_path / "data.csv").write_text("0,3\n3,0\n")
    os.link(source, tmp_path / "link.csv")
    for same in (source, tmp_path / "link.csv"):
        assert "different files" in embed(source, "-o", same, status=2).stderr
    assert ".svg, .png or .pdf" in embed(source, "--plot", tmp_path / "map.gif", status=2).stderr
    assert "no folder" in embed(source, "-o", tmp_path / "absent" / "map.csv", status=2).stderr
    assert source.read_text() == "0,3\n3,0\n"


def test_a_terminal_shows_progress_while_gzip_comes_through_a_pipe(tmp_path):
    terminal, other_end = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    done = subprocess.run(
        [COMMAND, "embed", "-"],
        input=gzip.compress(CITIES.read_bytes()),
        stdout=subprocess.PIPE,
        stderr=other_end,
        env=environment() | {"NUMBA_CACHE_DIR": str(tmp_path)},
        check=True,
    )
    os.close(other_end)
    shown = b""
    with suppress(OSError), open(terminal, "rb", buffering=0) as screen:  # noqa: PTH123
        while more := screen.read(4096):
            shown += more
    assert len(json.loads(done.stdout)["coordinates"]) == 8
    assert b"0%" in shown
    assert shown.count(b"Compiling") == 1
    assert b"Mapped 8 objects" in shown


@pytest.mark.parametrize(("module", "heavy"), [("cli", "numpy"), ("http.app", "matplotlib")])
def test_heavy_libraries_load_only_when_needed(module, heavy):
    script = f"import sys, proximap_service.{module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
