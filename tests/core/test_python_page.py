"""The examples of docs/python.md run, one after the other."""

import numpy as np

from tests.pages import examples_of


def test_the_examples_run_and_match_groups_by_label():
    found, groups = {}, []
    for example in examples_of("docs/python.md", "python"):
        exec(example, found)
        groups += found["result"].groups or []
    assert groups == np.where(found["points"][:, 0] > 0, "east", "west").tolist()
    assert found["placed"].coordinates.shape == (3, 2)
