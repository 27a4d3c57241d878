"""Programs, packages and fonts that only some tests need. Without one they skip, or in CI fail."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def lacking(what):
    if os.environ.get("PROXIMAP_TEST_REQUIRE_TOOLS") == "1":
        pytest.fail(f"This test needs {what}.")
    pytest.skip(f"This test needs {what}.")


def program(*names):
    """The path of the first that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} on the PATH")


def package(name):
    # For a submodule, find_spec imports the parent, and raises if that is missing.
    name = name.partition(".")[0]
    if importlib.util.find_spec(name) is None:
        lacking(f"{name}, from the `ci` extra")


def font(family):
    from matplotlib.font_manager import fontManager  # Most users of this module draw nothing.

    if family not in fontManager.get_font_names():
        lacking(f"the font {family}")


def run(*command, cwd, **variables):
    """What a command prints. It finds this environment's programs first, and must succeed."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
    return done.stdout
