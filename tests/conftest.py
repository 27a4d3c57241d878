import json
import os
from pathlib import Path

import pytest

import proximap
from proximap.runtime.machine import usable_cores

ROOT = Path(__file__).parent.parent
MOST_PROCESSES = 8


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Run one process more than there are cores, since many tests wait for a service or a timeout."""
    return min(usable_cores() + 1, MOST_PROCESSES)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Compile the kernels before the test processes start, or each of them would."""
    proximap.warm_up()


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
