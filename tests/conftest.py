import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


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
