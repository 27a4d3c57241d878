"""As under Kubernetes: a user without a name or a home, who can write only to the data and `/tmp`."""

import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from numba.core.caching import UserProvidedCacheLocator

import proximap
import proximap_service
from proximap.kernels import cache
from tests.service import live
from tests.service.jobs.support import result, submit
from tests.service.tools import program, run
from tests.service.watching import SMALL

USER = 54321 if os.getuid() == 0 else os.getuid()
# Prints True if its last line had to compile.
WATCHED = """
import numpy as np, proximap
from proximap.kernels.compiler import before_compiling
from proximap.kernels.lists import scatter_pairs
with before_compiling(lambda: print(True)):
"""
WARM = WATCHED + "    proximap.warm_up()"
# The image lacks this form of the kernel.
COMPILE = WATCHED + "    scatter_pairs(*np.zeros((2, 1), np.int8), np.zeros(1), True, np.zeros((1, 1)))"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """Both packages, and their kernels in a folder apart, as the Dockerfile leaves them."""
    proximap.warm_up()
    root = tmp_path_factory.mktemp("image")
    for package in (proximap, proximap_service):
        source = Path(package.__file__).parent
        shutil.copytree(source, root / source.name, ignore=shutil.ignore_patterns("*.nb?"))
    subfolder = UserProvidedCacheLocator.get_suitable_cache_subpath
    shutil.copytree(
        cache.folder() / subfolder(cache.__file__),
        root / "kernels" / cache.folder().name / subfolder(root / "proximap" / "kernels" / "cache.py"),
    )
    run("chmod", "-R", "a-w", root, cwd=root)
    yield root
    run("chmod", "-R", "u+w", root, cwd=root)


@pytest.fixture
def volumes():
    """Not under pytest's own folder, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def contained(image, volumes):
    """The beginning of a command that runs in the image."""
    for name in ("tmp", "data"):
        (volumes / name).mkdir()
        os.chown(volumes / name, USER, -1)
    variables = {"HOME": image, "XDG_CACHE_HOME": image, "PYTHONPATH": image, "TMPDIR": volumes / "tmp"}
    variables |= {"NUMBA_CACHE_DIR": image / "kernels", "MPLCONFIGDIR": volumes / "tmp" / "matplotlib"}
    command = ["env", *(f"{name}={value}" for name, value in variables.items())]
    if os.getuid() == 0:  # Python itself may be in root's home, so the user keeps the right to read.
        command += [program("setpriv"), f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
        command += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return command


def test_the_service_starts_on_the_image_s_kernels(contained, volumes, monkeypatch):
    assert run(*contained, sys.executable, "-c", WARM, cwd=volumes) == ""
    (script := volumes / "proximap").write_text(
        f'#!/bin/sh\nexec {shlex.join([*contained, live.COMMAND])} "$@"'
    )
    script.chmod(0o755)
    monkeypatch.setattr(live, "COMMAND", str(script))
    with live.Server(volumes, workers=1) as server:
        assert server.client.post("/v1/embeddings", json=SMALL).status_code == 200
        result(server.client, job := submit(server.client, SMALL))
        assert server.client.get(f"/v1/jobs/{job}/plots/map?format=png").status_code == 200
    assert (server.data_dir / "jobs" / job).stat().st_uid == USER
    assert {json.loads(line)["level"] for line in server.log().splitlines()} == {"info"}


def test_what_the_image_lacks_is_compiled_once_and_trusted_only_in_a_private_folder(contained, volumes):
    def compiles():
        return run(*contained, sys.executable, "-c", COMPILE, cwd=volumes) == "True\n"

    assert [compiles(), compiles()] == [True, False]
    (volumes / "tmp" / f"proximap-kernels-{USER}").chmod(0o777)
    assert compiles()
