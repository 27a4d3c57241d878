import json
import shutil
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from proximap_service.jobs.folder import Folder, FolderError
from tests.service.jobs.support import listed, result, submit
from tests.service.live import COMMAND, environment, free_port

# Written by release 0.1.0. Never make it anew: a later format gets a folder of its own beside it.
VERSION_1 = Path(__file__).with_name("store_v1")
RECTANGLE = [3, 5, 4, 4, 5, 3]


def test_a_store_of_version_1_opens(start_server, tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "data")
    client = start_server(data_dir=folder, workers=1).client
    queued, finished = (job["id"] for job in listed(client))
    shown = [(job["name"], job["objects"], job["options"]["method"]) for job in listed(client)]
    assert shown == [(None, 4, "auto"), (None, 4, "classical")]
    assert json.loads((folder / "format.json").read_text()) == {"version": 2}

    stored = (VERSION_1 / "jobs" / finished / "result" / "embedding.json").read_bytes()
    assert client.get(f"/v1/jobs/{finished}/result").content == stored
    table = client.get(f"/v1/jobs/{finished}/result", headers={"Accept": "text/csv"}).text
    assert [line.split(",")[0] for line in table.splitlines()[1:]] == ["a", "b", "c", "Köln"]
    assert "PCoA 1 (64.00%)" in client.get(f"/v1/jobs/{finished}/plots/map").text
    for job_id in (finished, queued, submit(client, {"from_job": finished})):
        np.testing.assert_allclose(pdist(result(client, job_id)["coordinates"]), RECTANGLE, rtol=1e-4)
    request = {
        "distances": [[3], [5, 4], [4, 5, 3]],
        "labels": ["a", "b", "c", "Köln"],
        "method": "classical",
    }
    assert submit(client, request, **{"Idempotency-Key": "first"}) == finished


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_a_newer_format_is_refused_and_left_alone(tmp_path, command):
    (tmp_path / "format.json").write_text('{"version": 3}')
    arguments = [COMMAND, command, *(["--port", str(free_port())] if command == "serve" else [])]
    run = subprocess.run(
        arguments, env=environment(data_dir=tmp_path), capture_output=True, text=True, timeout=60
    )
    assert run.returncode == 1
    assert "format version 3" in run.stderr
    assert "Traceback" not in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["format.json"]


def test_a_new_folder_is_private_and_records_its_version(tmp_path):
    Folder(tmp_path / "new").open()
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700
    assert json.loads((tmp_path / "new" / "format.json").read_text()) == {"version": 2}


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"version": "one"}'])
def test_a_damaged_version_is_refused(tmp_path, content):
    (tmp_path / "format.json").write_text(content)
    with pytest.raises(FolderError, match="damaged"):
        Folder(tmp_path).open()


def test_a_change_counts_as_abandoned_only_once_it_is_let_go(tmp_path):
    folder = Folder(tmp_path)
    folder.open()
    change = folder.begin("abc")
    assert list(folder.abandoned()) == []
    change.close(settled=False)
    assert [found.job_id for found in folder.abandoned()] == ["abc"]
