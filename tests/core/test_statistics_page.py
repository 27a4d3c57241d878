"""The examples of docs/statistics.md run, one after the other."""

from tests.pages import examples_of


def test_the_examples_find_the_gradient_that_they_simulate():
    exec("\n".join(examples_of("docs/statistics.md", "python")), found := {})
    assert [fit.permanova.p < 0.01 for fit in found["result"].variables] == [True, False]
    assert found["match"].p == 0.001
