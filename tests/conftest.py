import compileall
import json
import os
import re
from importlib import import_module
from pathlib import Path

import pytest

import proximap
from proximap.runtime.machine import usable_cores
from tests.service.tools import package

ROOT = Path(__file__).parent.parent
MOST_PROCESSES = 8


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Run one process more than there are cores, since many tests wait for a service or a timeout."""
    return min(usable_cores() + 1, MOST_PROCESSES)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Fill the caches before the test processes start, or each of them would."""
    proximap.warm_up()
    import_module("matplotlib.font_manager")  # It lists the machine's fonts.
    # Under PYTHONDONTWRITEBYTECODE, every service that a test starts would compile our modules anew.
    for folder in ("core", "service"):
        compileall.compile_dir(ROOT / folder, quiet=2)


def pytest_make_parametrize_id(val, argname):
    """Keep binary files out of test names, which all processes must agree on. An archive holds the time."""
    return argname if isinstance(val, bytes) and b"\0" in val else None


def pytest_collection_modifyitems(items):
    """Run the service's tests first. Some take long, and the core's then keep every process busy."""
    items.sort(key=lambda item: item.path.is_relative_to(ROOT / "tests" / "core"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Treat a package that `pytest.importorskip` misses as any other lacking tool, which CI requires."""
    try:
        return (yield)
    except pytest.skip.Exception as skipped:
        if missing := re.match("could not import '(.*?)'", skipped.msg):
            package(missing[1])
        raise


@pytest.fixture(scope="session")
def shared():
    """The folder of public reference data, which is kept outside the repository for its licences."""
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        if os.environ.get("PROXIMAP_TEST_REQUIRE_SHARED"):
            pytest.fail(f"The reference data is missing from {folder}.")
        pytest.skip("The reference data (../shared) is not beside this checkout.")
    return folder


@pytest.fixture
def cities():
    return json.loads((ROOT / "examples" / "cities.json").read_text())
