"""Progress names what the solver is doing."""

import numpy as np
import pytest

import proximap


@pytest.mark.parametrize("method", ["smacof", "geometric"])
def test_iterations_are_reported_under_their_method(method, monkeypatch):
    monkeypatch.setattr("proximap.runtime.run.REPORT_SECONDS", 0)
    points, reports = np.random.default_rng(0).normal(size=(20, 4)), []
    proximap.embed(points=points, method=method, tolerance=0, max_iterations=9, progress=reports.append)
    assert {report.phase for report in reports if 0 < report.iteration < 9} == {method}
