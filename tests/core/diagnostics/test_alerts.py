"""Routine data gets no warning, so that a caller can raise an alert on each."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist, squareform

from proximap import Pairs, embed
from tests.core.plain import METHODS, codes, distances_of, symmetric, with_gaps


def counts_along_gradients(random, sites=40, species=60):
    return random.poisson(20 * np.exp(-8 * cdist(random.random((sites, 2)), random.random((species, 2)))))


@pytest.mark.parametrize("method", METHODS)
def test_noise_is_a_poor_fit(random, method):
    assert "poor_fit" in codes(embed(symmetric(random, 80), method=method))


def test_noise_is_a_poor_fit_in_every_kind_of_data(random):
    for data in (
        {"distances": symmetric(random, 60), "transform": "ordinal"},
        {"sources": [symmetric(random, 40) for _ in range(3)]},
        {"preferences": random.random((60, 30)), "transform": "ordinal"},
        {"points": random.normal(size=(300, 300)), "method": "classical"},
    ):
        assert "poor_fit" in codes(embed(**data))


def test_a_map_that_runs_against_the_data_is_told(random):
    points = random.random((20, 2))
    found = embed(squareform(2 - squareform(distances_of(points))), fixed=points, similarity="none")
    assert "run against" in next(notice.message for notice in found.warnings if notice.code == "poor_fit")


def test_structure_is_no_poor_fit(random):
    sparse_counts = random.poisson(30 * np.exp(-np.square(np.arange(60)[:, None] - np.arange(60)) / 2))
    for data in (
        {"points": random.normal(size=(200, 10))},
        {"points": counts_along_gradients(random), "metric": "braycurtis", "method": "classical"},
        {"points": sparse_counts, "metric": "braycurtis", "transform": "ordinal"},  # Most pairs tie at 1.
        {"edges": nx.balanced_tree(3, 4).edges},
        {"distances": 1 - np.eye(12)},
    ):
        assert "poor_fit" not in codes(embed(**data))


def test_a_routine_pcoa_is_left_alone(random):
    data = {"points": counts_along_gradients(random), "metric": "braycurtis", "method": "classical"}
    found = embed(**data, include="spectrum")
    assert -found.spectrum.eigenvalues[-1] > 0.01 * found.eigenvalues[0]
    assert codes(found) == []
    sound = np.count_nonzero(found.spectrum.eigenvalues > -found.spectrum.eigenvalues[-1])
    (warning,) = embed(**data, dimensions=30).warnings
    assert (warning.code, f"read only those {sound}" in warning.message) == ("non_euclidean", True)


def test_gaps_are_told_only_where_they_surprise(random):
    square = distances_of(random.random((20, 2)))
    first, second = np.triu_indices(20, 1)
    values, most = square[first, second], random.random(190) < 0.7
    gappy, blank = with_gaps(random, square, 0.2), np.where(np.arange(190) == 7, np.nan, values)
    for data in (
        {"distances": gappy},
        {"distances": gappy, "weights": symmetric(random, 20)},
        {"sources": [square, gappy]},
        {"pairs": Pairs(first[1:], second[1:], values[1:])},
        {"pairs": Pairs(first, second, blank)},
    ):
        assert "missing_pairs" in codes(embed(**data))
    for data in (
        {"pairs": Pairs(first[most], second[most], values[most])},
        {"pairs": Pairs(first, second, values), "weights": np.arange(190) != 7},
        {"distances": np.nan_to_num(gappy, nan=-1), "missing_values": [-1]},
        {"distances": gappy, "weights": ~np.isnan(gappy)},
        {"distances": gappy, "shortest_paths": True},
        {"distances": square, "neighbours": 12},
    ):
        assert "missing_pairs" not in codes(embed(**data))
