import json

import numpy as np
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def reference(shared):
    """Loads a public data set with the answers that R gives for it."""

    def load(name):
        case = json.loads((shared / "reference" / f"{name}.json").read_text())
        return case | {"distances": np.array(case["distances"], float)}

    return load
