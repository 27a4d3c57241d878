"""The examples of docs/statistics.md run, one after the other."""

import re

from tests.conftest import ROOT


def test_the_examples_find_the_gradient_that_they_simulate():
    page, found = (ROOT / "docs" / "statistics.md").read_text("utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), found)
    assert [fit.permanova.p < 0.01 for fit in found["result"].variables] == [True, False]
    assert found["match"].p == 0.001
