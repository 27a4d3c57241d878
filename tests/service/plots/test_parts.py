import numpy as np
import pytest
from scipy.spatial.distance import pdist

import proximap
from proximap import Data
from proximap.inputs import limits
from proximap.inputs.labelled import Labelled
from proximap_service.plots.parts import NotApplicableError, completed

POINTS = np.random.default_rng(0).random((120, 4))
DISTANCES = pdist(POINTS, "cityblock")
GAPPED = np.where(np.arange(len(DISTANCES)) % 9, DISTANCES, np.nan)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ({"condensed": GAPPED}, {"transform": "ordinal"}),
        (
            {"condensed": 4 - DISTANCES},
            {"similarity": "complement", "similarity_max": 4, "weighting": "sammon"},
        ),
        ({"points": POINTS}, {"method": "classical", "metric": "cosine", "standardize": True}),
        ({"points": np.random.default_rng(0).random((6000, 3))}, {"method": "classical"}),
    ],
)
def test_a_later_shepard_diagram_is_the_one_that_include_gives(data, options):
    included = proximap.embed(**data, **options, include=["shepard"]).shepard
    later = completed(proximap.embed(**data, **options), "shepard", lambda: Data(**data)).shepard
    np.testing.assert_equal(vars(later), vars(included))


def test_a_spectrum_follows_the_job_s_metric_and_correction():
    options = {"method": "classical", "metric": "manhattan", "correction": "lingoes"}
    embedding = completed(proximap.embed(points=POINTS, **options), "scree", lambda: Data(points=POINTS))
    assert embedding.spectrum.eigenvalues[:2] == pytest.approx(embedding.eigenvalues)
    assert embedding.spectrum.eigenvalues.min() > -1e-8


def test_past_the_spectrum_s_limit_only_a_classical_map_has_eigenvalues_to_show(monkeypatch):
    monkeypatch.setattr(limits, "SPECTRUM", 100)
    data = Data(condensed=DISTANCES)
    classical = proximap.embed(condensed=DISTANCES, method="classical")
    assert completed(classical, "scree", lambda: data) is classical
    with pytest.raises(NotApplicableError, match="at most 100 objects"):
        completed(proximap.embed(condensed=DISTANCES), "scree", lambda: data)


def test_labels_that_other_fields_are_matched_by_still_serve_a_later_shepard_diagram():
    labels = [f"site {number}" for number in range(len(POINTS))]
    data = {"points": POINTS, "labels": labels, "fixed": Labelled(np.eye(2), ["site 7", "site 3"], None)}
    included = proximap.embed(**data, include=["shepard"]).shepard
    later = completed(proximap.embed(**data), "shepard", lambda: Data(**data)).shepard
    np.testing.assert_equal(vars(later), vars(included))
