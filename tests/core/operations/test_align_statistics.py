import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes

from proximap import InputError, align

RANDOM = np.random.default_rng(0)
POINTS, TARGET = RANDOM.normal(size=(2, 9, 2))
LABELS = list("abcdefghi")


@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_the_correlation_is_that_of_protest(shared, name):
    case = json.loads((shared / "reference" / "models" / f"{name}_variables.json").read_text())
    found = align(case["classical_braycurtis"], case["protest"]["target"], permutations=9999)
    assert found.correlation == pytest.approx(case["protest"]["correlation"], abs=1e-10)
    assert found.p == case["protest"]["p"]


def test_rows_without_a_target_have_no_residual_and_do_not_count():
    found = align(POINTS, [None, *TARGET[1:]], scaling=False)
    assert np.isnan(found.residuals[0])
    assert found.residuals[1:] == pytest.approx(np.hypot(*(found.coordinates - TARGET)[1:].T))
    assert found.correlation == pytest.approx(np.sqrt(1 - procrustes(POINTS[1:], TARGET[1:])[2]))
    assert found.p is None
    assert align(POINTS, np.ones((9, 2)), permutations=9).correlation is None


def test_orders_that_fit_as_well_count():
    square = [[0, 0], [0.1, 0], [0.1, 0.1], [0, 0.1]]  # Its symmetries are 8 of the 24 orders.
    assert align(square, square, permutations=9999, seed=2).p == pytest.approx(1 / 3, abs=0.02)


def test_rows_are_matched_by_their_labels():
    expected = align(POINTS, [None, *TARGET[1:]])
    rows, names = [*TARGET[:0:-1], [9, 9]], [*LABELS[:0:-1], "other"]
    for found in (
        align(POINTS, rows, labels=LABELS, target_labels=names),
        align(pd.DataFrame(POINTS, LABELS), rows, target_labels=names),
        align(POINTS, pd.DataFrame(rows, names), labels=LABELS),
    ):
        assert found.labels == LABELS
        np.testing.assert_allclose(found.residuals, expected.residuals)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"target_labels": LABELS}, "Give those too"),
        ({"labels": LABELS, "target_labels": list("rstuvwxyz")}, "No label of `target`"),
        ({"labels": LABELS, "target_labels": LABELS[1:]}, "8 entries for 9"),
        ({"labels": LABELS, "target_labels": list("aabcdefgh")}, "'a' 2 times"),
        ({"labels": ["a"] * 9}, "must be unique"),
        ({"seed": 1}, "only with `permutations`"),
    ],
)
def test_bad_labels_and_options_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        align(POINTS, TARGET, **given)
