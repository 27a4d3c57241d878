"""The percentages on a classical map's axes."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap
from proximap import Data
from proximap_service.errors import TooLargeError
from proximap_service.plots import shares
from proximap_service.plots.details import details_of
from proximap_service.plots.drawing import draw
from proximap_service.plots.options import MapOptions
from proximap_service.plots.shares import known_shares, with_spectrum
from tests.service.plots.pictures import texts

COUNTS = np.random.default_rng(0).poisson(1.5, (25, 8)).astype(float)
DATA = Data(points=COUNTS)


def eigenvalues(metric):
    centring = np.eye(25) - 1 / 25
    return np.linalg.eigvalsh(-0.5 * centring @ squareform(pdist(COUNTS, metric) ** 2) @ centring)[::-1]


def classical(**options):
    return proximap.embed(points=COUNTS, method="classical", dimensions=3, **options)


def axis_names(embedding, **options):
    svg = draw(embedding, "map", MapOptions(**options), details_of(embedding, DATA, []))
    return [text for text in texts(svg) if text.startswith("PCoA") and text[5].isdigit()]


@pytest.mark.parametrize(
    "options", [{"metric": "braycurtis", "include": "spectrum"}, {"metric": "euclidean"}]
)
def test_the_plotted_axes_carry_their_shares_of_the_positive_eigenvalues(options):
    values = eigenvalues(options["metric"])
    first, _, third = values[:3] / values.clip(0).sum()
    assert axis_names(classical(**options), x=3) == [f"PCoA 3 ({third:.2%})", f"PCoA 1 ({first:.2%})"]


def test_without_a_spectrum_the_share_is_computed_or_else_called_what_it_is(monkeypatch):
    embedding, values = classical(metric="braycurtis"), eigenvalues("braycurtis")
    assert axis_names(embedding)[0] == f"PCoA 1 ({values[0] / values.sum():.2%} of the trace)"
    computed = known_shares(with_spectrum(embedding, DATA), DATA)
    assert computed.values == pytest.approx(values[:3] / values.clip(0).sum())
    assert not computed.of_trace

    def refuse(size):
        raise TooLargeError("No memory.")

    assert with_spectrum(embedding, DATA, reserve=refuse).spectrum is None
    assert with_spectrum(embedding, DATA, seconds=-1).spectrum is None
    monkeypatch.setattr(shares, "SPECTRUM", 24)
    assert with_spectrum(embedding, DATA).spectrum is None


@pytest.mark.parametrize(
    "options", [{"correction": "cailliez", "metric": "braycurtis"}, {"neighbours": 6, "shortest_paths": True}]
)
def test_a_share_passes_for_that_of_the_spectrum_only_if_it_is(options):
    known = known_shares(classical(**options), DATA)
    is_equal = np.allclose(known.values, classical(**options, include="spectrum").spectrum.explained)
    assert is_equal != known.of_trace


def test_axes_about_an_object_have_no_share():
    assert axis_names(classical(origin=0)) == ["PCoA 1", "PCoA 2"]
