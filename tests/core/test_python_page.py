"""The examples of docs/python.md run, one after the other."""

import re

import numpy as np

from tests.conftest import ROOT


def test_the_examples_run_and_match_groups_by_label():
    found, groups = {}, []
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.S):
        exec(example, found)
        groups += found["result"].groups or []
    assert groups == np.where(found["points"][:, 0] > 0, "east", "west").tolist()
    assert found["placed"].coordinates.shape == (3, 2)
